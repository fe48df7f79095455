#include "analysis/annotate/annotation.h"

#include "analysis/annotate/annotation_parts.h"
#include "analysis/functions.h"
#include "base/order.h"

#include <math.h>

static void clear_line(void *line)
{
    g_free(((struct annotated_line *)line)->values.of_column);
}

static void clear_instruction(void *element)
{
    struct annotated_instruction *instruction = element;
    g_free(instruction->text);
    g_free(instruction->values.of_column);
}

static struct annotation *annotation_create(const struct result *result, struct row_key key)
{
    struct annotation *it = g_new(struct annotation, 1);
    *it = (struct annotation){ key, function_key_name(result, &key, DEMANGLE_SIGNATURE),
                               result_module(result, key.owner)->name,
                               .lines = g_array_new(false, false, sizeof(struct annotated_line)),
                               .instructions = g_array_new(false, false,
                                                           sizeof(struct annotated_instruction)) };
    g_array_set_clear_func(it->lines, clear_line);
    g_array_set_clear_func(it->instructions, clear_instruction);
    return it;
}

static void annotation_destroy(void *element)
{
    struct annotation *it = element;
    g_free(it->name);
    g_free(it->values.of_column);
    g_array_unref(it->lines);
    g_array_unref(it->instructions);
    release_names(&it->notices);
    g_free(it);
}

/* ---- Values. ---- */

enum detail {
    BY_FUNCTION,
    BY_LINE,
    BY_INSTRUCTION,
};

/* A grouping within the chosen functions. A key's owner is the function's number. */
struct within {
    struct grouping grouping;
    GHashTable *numbers; /* by a function's module and entry */
    enum detail detail;
};

static uint64_t locate_within(const struct site *at, struct row_key *ret)
{
    const struct within *within = (const struct within *)at->grouping;
    struct place place = at->place;
    struct span function, line = { 0 };
    if (!result_find_function(at->result, place.module, place.address, &function))
        return place.address + 1;
    ret->owner = GPOINTER_TO_UINT(
        g_hash_table_lookup(within->numbers, &(struct row_key){ place.module, function.number }));
    if (!ret->owner || within->detail == BY_FUNCTION)
        return function.end;
    if (within->detail == BY_INSTRUCTION) {
        ret->number = place.address;
        return place.address + 1;
    }
    if (place.level)
        line = result_find_level(at->result, place);
    else
        result_find_line(at->result, place.module, place.address, &line);
    *ret = (struct row_key){ ret->owner, line.number, line.name };
    return place.address + 1;
}

static struct annotated_values values_of(const struct breakdown *rows, const struct row *row,
                                         const struct breakdown *columns)
{
    long double *values = g_new(long double, columns->columns->len);
    for (guint i = 0; i < columns->columns->len; i++) {
        values[i] = NAN;
        for (guint own = 0; own < rows->columns->len; own++) {
            if (g_str_equal(breakdown_column(rows, own)->definition->name,
                            breakdown_column(columns, i)->definition->name))
                values[i] = breakdown_value(rows, row, own);
        }
    }
    return (struct annotated_values){ values };
}

static struct error *collect(struct annotations *all, struct summary *summary,
                             struct within *within, const char *const *names)
{
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(breakdown_create(summary, &within->grouping, names, &rows));
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (!row->key.owner || (within->detail == BY_LINE && !row->key.tag))
            continue;
        struct annotation *it = all->functions->pdata[row->key.owner - 1];
        struct annotated_values values = values_of(rows, row, all->columns ?: rows);
        if (within->detail == BY_FUNCTION)
            it->values = values;
        else if (within->detail == BY_LINE)
            g_array_append_val(it->lines, ((struct annotated_line){ row->key.tag, row->key.number,
                                                                    .values = values }));
        else
            g_array_append_val(it->instructions, ((struct annotated_instruction){
                                                     row->key.number, .values = values }));
    }
    if (!all->columns) {
        g_clear_pointer(&rows->paths, paths_destroy);
        TRY(grouping_find("function", &rows->grouping));
        all->columns = g_steal_pointer(&rows);
    }
    return NULL;
}

static long double first_value(const struct annotated_values *values)
{
    return values->of_column && !isnan(values->of_column[0]) ? values->of_column[0] : 0;
}

static void mark_hot(const struct annotation *it, struct annotated_values *values)
{
    values->is_hot = first_value(values) > 0 &&
                     100 * first_value(values) >= HOT_PERCENT * first_value(&it->values);
}

static int by_first_value(const void *first, const void *second)
{
    long double a = first_value(&(*(struct annotation *const *)first)->values);
    long double b = first_value(&(*(struct annotation *const *)second)->values);
    return ORDER(b, a);
}

struct error *annotations_create(struct summary *summary, const struct annotation_request *request,
                                 struct annotations **ret)
{
    SCOPED(annotations) struct annotations *all = g_new0(struct annotations, 1);
    all->functions = g_ptr_array_new_with_free_func(annotation_destroy);
    all->strings = g_string_chunk_new(256);
    originals_init(&all->originals, summary->result, &request->search);
    g_autoptr(GHashTable) numbers =
        g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    for (guint i = 0; i < request->functions->len; i++) {
        struct row_key key = g_array_index(request->functions, struct row_key, i);
        struct row_key entry = { key.owner, key.number };
        if (!key.owner || g_hash_table_contains(numbers, &entry))
            continue;
        g_ptr_array_add(all->functions, annotation_create(summary->result, key));
        g_hash_table_insert(numbers, g_memdup2(&entry, sizeof(entry)),
                            GUINT_TO_POINTER(all->functions->len));
    }
    for (enum detail detail = BY_FUNCTION; detail <= BY_INSTRUCTION; detail++) {
        struct within within = { { "line", .locate = locate_within, .needs_lines = true,
                                   .may_nest = true, .is_by_code = true },
                                 numbers,
                                 detail };
        TRY(collect(all, summary, &within, request->columns));
    }
    if (!all->columns->columns->len)
        return error_create("measure with count, profile or another that has rows by function",
                            "this result has no values by line or instruction");
    for (guint i = 0; i < all->functions->len; i++) {
        struct annotation *it = all->functions->pdata[i];
        annotation_add_code(all, it);
        annotation_add_source(all, it, request->context);
        for (guint j = 0; j < it->lines->len; j++)
            mark_hot(it, &g_array_index(it->lines, struct annotated_line, j).values);
        for (guint j = 0; j < it->instructions->len; j++)
            mark_hot(it, &g_array_index(it->instructions, struct annotated_instruction, j).values);
    }
    g_ptr_array_sort(all->functions, by_first_value);
    *ret = g_steal_pointer(&all);
    return NULL;
}

void annotations_destroy(struct annotations *annotations)
{
    if (!annotations)
        return;
    breakdown_destroy(annotations->columns);
    g_ptr_array_unref(annotations->functions);
    originals_clear(&annotations->originals);
    g_string_chunk_free(annotations->strings);
    g_free(annotations);
}
