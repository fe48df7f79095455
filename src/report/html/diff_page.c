/* The HTML diff: the JSON diff's totals, and a table for each grouping that both results have. */
#include "analysis/call_graph.h"
#include "base/text.h"
#include "report/diff.h"
#include "report/html/document.h"
#include "report/html/parts.h"

static void write_row(const struct row_changes *rows, const struct row_change *row, FILE *out)
{
    fputs("\n[", out);
    json_write_text(row->identity.name, out);
    fputc(',', out);
    json_write_text(row->identity.module, out);
    fprintf(out, ",\"%s\",[", diff_row_status(rows, row));
    for (guint i = 0; i < rows->columns->len; i++) {
        fputs(i ? ",[" : "[", out);
        FOR_EACH_SIDE(side)
        {
            cell_number(row->changes[i].values[side], out);
            fputc(',', out);
        }
        cell_number(row->changes[i].noise, out);
        fputc(']', out);
    }
    fputs("]]", out);
}

static void write_table(const struct diff *diff, const struct row_changes *rows, FILE *out)
{
    guint count = report_row_count(diff->report, rows->rows->len, DEFAULT_PAGE_ROWS);
    fprintf(out, "{\"by\":\"%s\"", rows->grouping->name);
    cell_member("columns", diff_json_columns(rows), out);
    cell_member("leftOut", json_integer(rows->rows->len - count), out);
    fputs(",\"rows\":[", out);
    for (guint i = 0; i < count; i++) {
        cell_separate(i, out);
        write_row(rows, rows->rows->pdata[i], out);
    }
    fputs("]}", out);
}

/* Lines move when code is edited, and runs and intervals do not correspond. */
static struct names list_groupings(const struct diff *diff)
{
    static const char *const only_if_chosen[] = { "line", "file", "run", "interval", NULL };
    struct names chosen = { 0 };
    SCOPED(names) struct names all = report_groupings(diff->report);
    names_add(&chosen, diff->report->grouping->name);
    FOR_EACH_NAME (by, names_of(all)) {
        if (!g_strv_contains(only_if_chosen, by))
            names_add_once(&chosen, by);
    }
    if (result_has_labels(diff->comparison->summaries[OLD]->result, LABEL_REGION))
        names_add_once(&chosen, "region");
    if (result_has_call_graph(diff->report->summary->result))
        names_add_once(&chosen, "call");
    return chosen;
}

static struct error *write_data(const void *subject, FILE *out)
{
    const struct diff *diff = subject;
    struct report totals = *diff->report;
    TRY(grouping_find("total", &totals.grouping));
    fputs("\"diff\":", out);
    TRY(diff_write_json(&(struct diff){ diff->comparison, &totals, diff->judgements }, out));
    g_autofree char *verdict = diff_verdict(diff);
    cell_member("verdict", json_from_text(verdict), out);
    json_t *commands = json_array();
    FOR_EACH_SIDE(side)
    {
        g_autofree char *command =
            text_command(result_run(diff->comparison->summaries[side]->result, 1)->command);
        json_array_append_new(commands, json_from_text(command));
    }
    cell_member("commands", commands, out);

    SCOPED(names) struct names groupings = list_groupings(diff);
    guint count = 0;
    cell_name("tables", out);
    fputc('[', out);
    FOR_EACH_NAME (by, names_of(groupings)) {
        const struct grouping *grouping;
        SCOPED(row_changes) struct row_changes *rows = NULL;
        TRY(grouping_find(by, &grouping));
        TRY(diff_rows(diff, grouping, false, &rows));
        if (!rows->rows->len)
            continue;
        cell_separate(count++, out);
        write_table(diff, rows, out);
    }
    fputc(']', out);
    return NULL;
}

struct error *diff_write_html(const struct diff *diff, FILE *out)
{
    return document_write(write_data, diff, out);
}
