/* lcov's tracefile, from a result of `assay coverage`. */
#include "export/export.h"

#include "base/order.h"
#include "export/lcov_record.h"

static const char *const columns[COLUMN_COUNT + 1] = {
    "instructions",  "functions.total", "functions.reached", "lines.total",
    "lines.reached", "branches.total",  "branches.taken",
};

static int by_place(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    return strcmp(a->file, b->file) ?: ORDER(a->line, b->line)
               ?: ORDER(a->place.module, b->place.module)
               ?: ORDER(a->place.address, b->place.address);
}

/* The instructions of the covered modules that have a line, in the order of the source. */
static GArray *list_items(const struct breakdown *rows)
{
    const struct result *result = rows->summary->result;
    g_autofree bool *is_covered = g_new0(bool, result->modules->len);
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        is_covered[row->place.module] |= breakdown_value(rows, row, IS_LINE) > 0;
    }
    GArray *items = g_array_new(false, false, sizeof(struct item));
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        struct span line;
        if (!row->key.owner || !is_covered[row->place.module] ||
            !result_find_line(result, row->place.module, row->place.address, &line) || !line.number)
            continue;
        struct item item = { line.name, line.number, row->place, line.inlined != NULL };
        for (guint column = 0; column < COLUMN_COUNT; column++) {
            long double value = breakdown_value(rows, row, column);
            item.values[column] = value > 0 ? (uint64_t)value : 0;
        }
        g_array_append_val(items, item);
    }
    g_array_sort(items, by_place);
    return items;
}

static struct error *write_tracefile(const struct report *report, bool is_for_lcov2, FILE *out)
{
    const struct result *result = report->summary->result;
    const struct figure *lines = summary_figure(report->summary, columns[IS_LINE]);
    if (!lines)
        return error_create("measure with: assay coverage -- PROGRAM",
                            "this result does not say which lines never ran");
    if (lines->provenance.origin == ORIGIN_UNAVAILABLE)
        return error_create(lines->provenance.note, "this result has no coverage of lines");
    if (*report->columns || *report->filter.threads)
        return error_create("leave those out", "lcov takes neither --columns nor --thread");
    const struct grouping *grouping;
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(grouping_find("instruction", &grouping));
    TRY(breakdown_create(report->summary, grouping, columns, &rows));
    if (rows->columns->len != COLUMN_COUNT)
        return error_create("measure with: assay coverage -- PROGRAM",
                            "this result lacks counts that lcov needs");
    g_autoptr(GArray) items = list_items(rows);
    if (!items->len)
        return error_create("choose other code, or install its debug package",
                            "none of the covered code has source lines here");
    const struct item *all = (const struct item *)items->data;
    for (guint first = 0, end; first < items->len && !ferror(out); first = end) {
        for (end = first; end < items->len && g_str_equal(all[end].file, all[first].file);)
            end++;
        lcov_write_record(result, all + first, all + end, is_for_lcov2, out);
    }
    return NULL;
}

struct error *export_lcov(const struct report *report, FILE *out)
{
    return write_tracefile(report, false, out);
}

/* lcov 2 wants each function's last line, which lcov 1 would take for its name. */
struct error *export_lcov2(const struct report *report, FILE *out)
{
    return write_tracefile(report, true, out);
}
