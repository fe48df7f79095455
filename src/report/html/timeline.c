/* What each thread did in each interval, for a result that knows when threads waited. */
#include "report/html/parts.h"

static uint64_t locate_cell(const struct site *at, struct row_key *ret)
{
    const struct scope *scope = result_scope(at->result, at->place.scope);
    if (scope->labels[LABEL_INTERVAL] && scope->thread)
        *ret = (struct row_key){ scope->thread, scope->labels[LABEL_INTERVAL] };
    return ANY_ADDRESS;
}

static json_t *json_from_threads(const struct result *result)
{
    json_t *array = json_array();
    for (guint number = 0; number < result->threads->len; number++) {
        g_autofree char *name = number ? thread_title(result, number) : NULL;
        json_array_append_new(array, json_from_text(name));
    }
    return array;
}

struct error *page_write_timeline(const struct page_source *source, FILE *out)
{
    static const char *const names[] = { "time.cpu", "time.runnable", "time.waiting",
                                         "time.waiting_for_locks", NULL };
    static const struct grouping cells = { "cell", .locate = locate_cell, .may_nest = true };
    struct summary *summary = source->report->summary;
    const struct result *result = summary->result;
    if (!result_has_labels(result, LABEL_INTERVAL) ||
        !result_quantity(result, result_find_quantity(result, "time.waiting"))->has_values)
        return NULL;
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(breakdown_create(summary, &cells, names, &rows));
    if (rows->columns->len < G_N_ELEMENTS(names) - 1)
        return NULL;
    cell_name("timeline", out);
    fputs("{\"cells\":[", out);
    for (guint i = 0, count = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        const struct label *interval = result_label(result, row->key.number);
        if (!row->key.owner || !interval->size)
            continue;
        cell_separate(count++, out);
        fprintf(out, "[%u,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT ",", (guint)row->key.owner,
                interval->address, interval->size);
        cell_values(rows, row, out);
        fputc(']', out);
    }
    fputc(']', out);
    cell_member("threads", json_from_threads(result), out);
    fputc('}', out);
    return NULL;
}
