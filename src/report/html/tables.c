/* A table for each grouping that says something about the result. */
#include "report/html/parts.h"
#include "report/imbalance.h"
#include "report/waiters.h"

struct error *page_rows(const struct report *report, const char *by, struct breakdown **ret)
{
    struct report other = *report;
    TRY(grouping_find(by, &other.grouping));
    if (other.grouping != report->grouping) {
        g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
        SCOPED(names) struct names names = report_columns(&other, false, strings);
        return breakdown_create(report->summary, other.grouping, names_of(names), ret);
    }
    struct arrangement cuts = report->arrangement;
    cuts.by_name = cuts.is_reversed = false;
    TRY(report_rows(report, false, ret));
    return arrange_rows(&cuts, *ret);
}

static int function_of(const struct page_source *source, const struct breakdown *rows,
                       const struct row *row)
{
    const struct grouping *functions = source->functions->grouping;
    struct row_key key = row->key;
    if (rows->grouping != functions) {
        if (!key.owner || rows->parts || !g_strv_contains(rows->grouping->fields, "function"))
            return -1;
        key = (struct row_key){ 0 };
        functions->locate(&(struct site){ functions, rows->summary->result, row->place }, &key);
    }
    return page_function(source, &key);
}

/* All of a row but its details and its closing bracket. */
static void begin_row(const struct page_source *source, const struct breakdown *rows,
                      const struct row *row, FILE *out)
{
    SCOPED(description)
    struct description description = breakdown_describe(rows, row, DEMANGLE_SIGNATURE);
    fprintf(out, "\n[%d,%" G_GUINT64_FORMAT ",[", function_of(source, rows, row), row->key.owner);
    for (guint i = 0; i == 0 || rows->grouping->fields[i - 1]; i++) {
        const struct field *field = &description.fields[i];
        cell_separate(i, out);
        if (field->is_number)
            fputs(field->text, out);
        else
            json_write_text(field->text, out);
    }
    fputs("],", out);
    cell_values(rows, row, out);
}

static void write_row(const struct page_source *source, const struct breakdown *rows,
                      const struct row *row, struct parties *parties, FILE *out)
{
    begin_row(source, rows, row, out);
    if (rows->parts) {
        fputs(",{\"code\":[", out);
        for (const struct row *part = row->next_part; part; part = part->next_part) {
            begin_row(source, rows->parts, part, out);
            fputs(part->next_part ? "]," : "]", out);
        }
        fputs("]}", out);
    } else if (parties && row->key.owner) {
        fputc(',', out);
        json_write(json_pack("{so so}", "waiters",
                             waiters_json(parties, row->key.owner, ROLE_WAITER), "holders",
                             waiters_json(parties, row->key.owner, ROLE_HOLDER)),
                   out);
    }
    fputc(']', out);
}

static struct error *write_table(const struct page_source *source, const struct breakdown *rows,
                                 FILE *out)
{
    const struct grouping *grouping = rows->grouping;
    SCOPED(parties) struct parties *parties = NULL;
    if (grouping->has_waiters)
        TRY(parties_collect(rows->summary->result, false, &parties));
    guint count = report_row_count(source->report, rows->rows->len,
                                   grouping->is_ordered ? 0 : DEFAULT_PAGE_ROWS);
    json_t *fields = json_from_list(grouping->fields);
    json_array_insert_new(fields, 0, json_string(grouping->name));
    fprintf(out, "{\"by\":\"%s\"", grouping->name);
    cell_member("fields", fields, out);
    cell_member("columns", json_from_columns(rows), out);
    cell_member("isOrdered", json_boolean(grouping->is_ordered), out);
    cell_member("leftOut", json_integer(rows->rows->len - count + rows->left_out), out);
    if (grouping->key_of_run) {
        json_t *ranks = NULL;
        TRY(imbalance_json(rows, &ranks));
        cell_member("ranks", ranks, out);
    }
    fputs(",\"rows\":[", out);
    for (guint i = 0; i < count; i++) {
        cell_separate(i, out);
        write_row(source, rows, rows->rows->pdata[i], parties, out);
    }
    fputs("]}", out);
    return NULL;
}

static bool has_value(struct breakdown *rows, const struct row *row, G_GNUC_UNUSED void *context)
{
    return !row_is_empty(rows, row);
}

static bool has_rows(const struct breakdown *rows)
{
    for (guint i = 0; i < rows->rows->len; i++) {
        if (((const struct row *)rows->rows->pdata[i])->key.owner)
            return true;
    }
    return rows->left_out > 0;
}

struct error *page_write_tables(const struct page_source *source, FILE *out)
{
    SCOPED(names) struct names groupings = report_groupings(source->report);
    guint count = 0;
    cell_name("tables", out);
    fputc('[', out);
    FOR_EACH_NAME (by, names_of(groupings)) {
        SCOPED(breakdown) struct breakdown *own = NULL;
        if (!g_str_equal(by, "function"))
            TRY(page_rows(source->report, by, &own));
        if (own && (own->grouping->needs_lines || own->grouping->has_waiters || own->parts))
            rows_keep(own, has_value, NULL);
        const struct breakdown *rows = own ?: source->functions;
        if (rows->grouping->steps || !has_rows(rows)) /* stacks are in the flame graph */
            continue;
        cell_separate(count++, out);
        TRY(write_table(source, rows, out));
    }
    fputc(']', out);
    return NULL;
}
