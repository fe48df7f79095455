/* lcov's tracefile, from a result of `assay coverage`. */
#include "export/export.h"

#include "base/numeral.h"
#include "base/order.h"
#include "base/text.h"

#include <inttypes.h>

/* The columns of the rows by instruction. */
enum {
    EXECUTIONS,
    IS_FUNCTION,
    FUNCTION_REACHED,
    IS_LINE,
    LINE_REACHED,
    IS_BRANCH,
    TAKEN,
    COLUMN_COUNT
};

static const char *const columns[COLUMN_COUNT + 1] = {
    "instructions",  "functions.total", "functions.reached", "lines.total",
    "lines.reached", "branches.total",  "branches.taken",
};

struct item {
    const char *file;
    uint64_t line;
    struct place place;
    bool is_inlined;
    uint64_t values[COLUMN_COUNT];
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

static struct row_key function_of(const struct result *result, const struct item *item)
{
    struct span function = { 0 };
    result_find_function(result, item->place.module, item->place.address, &function);
    return (struct row_key){ item->place.module, function.number };
}

/* From the line on which functions start to the last of their own. lcov takes those that start
 * together, as a template's do, for one function, which must have one end. */
static GHashTable *find_last_lines(const struct result *result, const struct item *first,
                                   const struct item *end)
{
    g_autoptr(GHashTable) starts = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    GHashTable *last_lines = g_hash_table_new(NULL, NULL);
    for (const struct item *it = first; it < end; it++) {
        struct row_key key = function_of(result, it);
        void *line = GSIZE_TO_POINTER(it->line);
        if (it->values[IS_FUNCTION])
            g_hash_table_insert(starts, g_memdup2(&key, sizeof(key)), line);
        if (it->values[IS_FUNCTION] || !it->is_inlined)
            g_hash_table_insert(last_lines, g_hash_table_lookup(starts, &key), line);
    }
    return last_lines;
}

/* Functions go by their symbols, as gcov's do; a comma would end one. */
static void write_functions(const struct result *result, const struct item *first,
                            const struct item *end, bool with_ends, FILE *out)
{
    g_autoptr(GHashTable) last_lines = with_ends ? find_last_lines(result, first, end) : NULL;
    g_autoptr(GString) counts = g_string_new(NULL);
    unsigned found = 0, hit = 0;
    for (const struct item *it = first; it < end; it++) {
        struct span function;
        if (!it->values[IS_FUNCTION] ||
            !result_find_function(result, it->place.module, it->place.address, &function))
            continue;
        g_autofree char *plain =
            function_name(result, it->place.module, it->place.address, DEMANGLE_NAME);
        g_autofree char *name = g_strdelimit(text_printable(function.name ?: plain), ",", ';');
        uint64_t count = MAX(it->values[EXECUTIONS], it->values[FUNCTION_REACHED]);
        fprintf(out, "FN:%" PRIu64 ",", it->line);
        if (with_ends)
            fprintf(out, "%zu,",
                    GPOINTER_TO_SIZE(g_hash_table_lookup(last_lines, GSIZE_TO_POINTER(it->line))));
        fprintf(out, "%s\n", name);
        g_string_append_printf(counts, "FNDA:%" PRIu64 ",%s\n", count, name);
        found++;
        hit += count > 0;
    }
    fprintf(out, "%sFNF:%u\nFNH:%u\n", counts->str, found, hit);
}

static void write_branches(const struct item *first, const struct item *end, FILE *out)
{
    unsigned found = 0, hit = 0, number = 0;
    for (const struct item *it = first; it < end; it++) {
        number = it > first && it->line == it[-1].line ? number : 0;
        uint64_t taken = MIN(it->values[TAKEN], it->values[EXECUTIONS]);
        uint64_t outcomes[] = { it->values[EXECUTIONS] - taken, taken };
        for (int i = 0; it->values[IS_BRANCH] && i < 2; i++) {
            fprintf(out, "BRDA:%" PRIu64 ",0,%u,%s\n", it->line, number++,
                    it->values[EXECUTIONS] ? numeral_plain(outcomes[i]).text : "-");
            found++;
            hit += outcomes[i] > 0;
        }
    }
    fprintf(out, "BRF:%u\nBRH:%u\n", found, hit);
}

/* A line's count is that of its most executed instruction. */
static void write_lines(const struct item *first, const struct item *end, FILE *out)
{
    unsigned found = 0, hit = 0;
    for (const struct item *it = first; it < end;) {
        uint64_t line = it->line, count = 0, is_line = 0;
        for (; it < end && it->line == line; it++) {
            count = MAX(count, MAX(it->values[EXECUTIONS], it->values[LINE_REACHED]));
            is_line |= it->values[IS_LINE];
        }
        if (!is_line)
            continue;
        fprintf(out, "DA:%" PRIu64 ",%" PRIu64 "\n", line, count);
        found++;
        hit += count > 0;
    }
    fprintf(out, "LF:%u\nLH:%u\n", found, hit);
}

static struct error *write_tracefile(const struct report *report, bool with_ends, FILE *out)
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
        g_autofree char *path = text_printable(all[first].file);
        fprintf(out, "TN:\nSF:%s\n", path);
        write_functions(result, all + first, all + end, with_ends, out);
        write_branches(all + first, all + end, out);
        write_lines(all + first, all + end, out);
        fputs("end_of_record\n", out);
    }
    return NULL;
}

struct error *export_lcov(const struct report *report, FILE *out)
{
    return write_tracefile(report, false, out);
}

/* lcov 2 warns of a function without a last line, and lcov 1 would take that for its name. */
struct error *export_lcov2(const struct report *report, FILE *out)
{
    return write_tracefile(report, true, out);
}
