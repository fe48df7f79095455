/* lcov 2 refuses a file in which a function that never ran has a line that did, or a line that ran
 * has only branches that did not. Inlining makes both common. For it, such functions and branches
 * move to the nearest line that it accepts, so that the totals stay true. */
#include "export/lcov_record.h"

#include "analysis/grouping.h"
#include "base/numeral.h"
#include "base/text.h"

#include <inttypes.h>

struct line {
    uint64_t number, count; /* that of its most executed instruction */
    const struct item *first, *end;
    bool has_branched;
};

struct function {
    char *name;
    const struct line *line;
    uint64_t count;
};

static struct line *line_at(const GArray *lines, guint index)
{
    return &g_array_index(lines, struct line, index);
}

static GArray *list_lines(const struct item *first, const struct item *end)
{
    GArray *lines = g_array_new(false, false, sizeof(struct line));
    for (const struct item *it = first; it < end;) {
        struct line line = { it->line, .first = it };
        bool is_covered = false;
        for (; it < end && it->line == line.number; line.end = ++it) {
            line.count = MAX(line.count, MAX(it->values[EXECUTIONS], it->values[LINE_REACHED]));
            line.has_branched |= it->values[IS_BRANCH] && it->values[EXECUTIONS];
            is_covered |= it->values[IS_LINE] || it->values[IS_BRANCH] || it->values[IS_FUNCTION];
        }
        if (is_covered)
            g_array_append_val(lines, line);
    }
    return lines;
}

static void write_lines(const GArray *lines, FILE *out)
{
    unsigned hit = 0;
    for (guint i = 0; i < lines->len; i++) {
        fprintf(out, "DA:%" PRIu64 ",%" PRIu64 "\n", line_at(lines, i)->number,
                line_at(lines, i)->count);
        hit += line_at(lines, i)->count > 0;
    }
    fprintf(out, "LF:%u\nLH:%u\n", lines->len, hit);
}

/* For each line, the nearest that `fits`, or NULL if none does. For g_free. */
static const struct line **find_nearest(const GArray *lines, bool (*fits)(const struct line *))
{
    const struct line **nearest = g_new(const struct line *, lines->len), *before = NULL,
                      *after = NULL;
    for (guint i = 0; i < lines->len; i++)
        nearest[i] = before = fits(line_at(lines, i)) ? line_at(lines, i) : before;
    for (guint i = lines->len; i-- > 0;) {
        const struct line *it = line_at(lines, i);
        after = nearest[i] == it ? it : after;
        if (after && (!nearest[i] || after->number - it->number <= it->number - nearest[i]->number))
            nearest[i] = after;
    }
    return nearest;
}

/* ---- Branches. ---- */

static bool may_have_branches(const struct line *line)
{
    return !line->count || line->has_branched;
}

/* Those that have moved are a block of their own, with the number of their true line. */
static void write_branches(const GArray *lines, bool may_move, FILE *out)
{
    g_autofree const struct line **hosts = find_nearest(lines, may_have_branches);
    unsigned found = 0, hit = 0;
    for (guint index = 0; index < lines->len; index++) {
        const struct line *line = line_at(lines, index), *host = may_move ? hosts[index] : line;
        unsigned number = 0;
        for (const struct item *it = line->first; host && it < line->end; it++) {
            uint64_t taken = MIN(it->values[TAKEN], it->values[EXECUTIONS]);
            uint64_t outcomes[] = { it->values[EXECUTIONS] - taken, taken };
            for (int i = 0; it->values[IS_BRANCH] && i < 2; i++) {
                fprintf(out, "BRDA:%" PRIu64 ",%" PRIu64 ",%u,%s\n", host->number,
                        host == line ? 0 : line->number, number++,
                        it->values[EXECUTIONS] ? numeral_plain(outcomes[i]).text : "-");
                found++;
                hit += outcomes[i] > 0;
            }
        }
    }
    fprintf(out, "BRF:%u\nBRH:%u\n", found, hit);
}

/* ---- Functions. ---- */

static void destroy_function(void *function)
{
    g_free(((struct function *)function)->name);
    g_free(function);
}

/* They go by their symbols, as gcov's do; a comma would end one. Copies in several modules are one.
 */
static GPtrArray *list_functions(const struct result *result, const GArray *lines)
{
    GPtrArray *functions = g_ptr_array_new_with_free_func(destroy_function);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = line_at(lines, i);
        for (const struct item *it = line->first; it < line->end; it++) {
            struct span span;
            if (!it->values[IS_FUNCTION] ||
                !result_find_function(result, it->place.module, it->place.address, &span))
                continue;
            g_autofree char *plain =
                function_name(result, it->place.module, it->place.address, DEMANGLE_NAME);
            g_autofree char *name = g_strdelimit(text_printable(span.name ?: plain), ",", ';');
            struct function *function = g_hash_table_lookup(by_name, name);
            if (!function) {
                function = g_new(struct function, 1);
                *function = (struct function){ g_steal_pointer(&name), line };
                g_ptr_array_add(functions, function);
                g_hash_table_insert(by_name, function->name, function);
            }
            if (!function->count && it->values[FUNCTION_REACHED])
                function->line = line;
            function->count += MAX(it->values[EXECUTIONS], it->values[FUNCTION_REACHED]);
        }
    }
    return functions;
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

static bool never_ran(const struct line *line)
{
    return !line->count;
}

/* A function that has nowhere to move gets no line. */
static void write_extents(const GPtrArray *functions, const GArray *lines, GHashTable *last_lines,
                          FILE *out)
{
    g_autofree const struct line **hosts = find_nearest(lines, never_ran);
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++) {
        const struct function *it = functions->pdata[i];
        if (it->count)
            g_hash_table_add(entered, (void *)it->line);
    }
    const struct line *first = line_at(lines, 0), *end = first + lines->len;
    for (guint i = 0; i < functions->len; i++) {
        struct function *it = functions->pdata[i];
        bool has_run = g_hash_table_contains(entered, it->line);
        it->line = has_run ? it->line : hosts[it->line - first];
        if (!it->line)
            continue;
        uint64_t start = it->line->number;
        uint64_t last =
            GPOINTER_TO_SIZE(g_hash_table_lookup(last_lines, GSIZE_TO_POINTER(start))) ?: start;
        for (const struct line *next = it->line + 1; !has_run && next < end && next->number <= last;
             next++)
            last = next->count ? next[-1].number : last;
        fprintf(out, "FN:%" PRIu64 ",%" PRIu64 ",%s\n", start, last, it->name);
    }
}

static void write_entries(const GPtrArray *functions, FILE *out)
{
    unsigned found = 0, hit = 0;
    for (guint i = 0; i < functions->len; i++) {
        const struct function *it = functions->pdata[i];
        if (it->line)
            fprintf(out, "FNDA:%" PRIu64 ",%s\n", it->count, it->name);
        found += it->line != NULL;
        hit += it->count > 0;
    }
    fprintf(out, "FNF:%u\nFNH:%u\n", found, hit);
}

void lcov_write_record(const struct result *result, const struct item *first,
                       const struct item *end, bool is_for_lcov2, FILE *out)
{
    g_autofree char *path = text_printable(first->file);
    g_autoptr(GArray) lines = list_lines(first, end);
    g_autoptr(GPtrArray) functions = list_functions(result, lines);
    fprintf(out, "TN:\nSF:%s\n", path);
    if (is_for_lcov2 && functions->len) {
        g_autoptr(GHashTable) last_lines = find_last_lines(result, first, end);
        write_extents(functions, lines, last_lines, out);
    }
    for (guint i = 0; !is_for_lcov2 && i < functions->len; i++) {
        const struct function *it = functions->pdata[i];
        fprintf(out, "FN:%" PRIu64 ",%s\n", it->line->number, it->name);
    }
    write_entries(functions, out);
    write_branches(lines, is_for_lcov2, out);
    write_lines(lines, out);
    fputs("end_of_record\n", out);
}
