#include "report/arrangement.h"

#include "base/order.h"
#include "base/text.h"

#include <math.h>

long double column_total(const struct breakdown *rows, const struct column *column)
{
    g_autofree char *name = text_without_suffix(column->definition->name, INCLUSIVE_SUFFIX);
    bool is_inclusive = g_str_has_suffix(column->definition->name, INCLUSIVE_SUFFIX);
    const struct figure *total = summary_figure(rows->summary, name);
    return total && (column->is_additive || is_inclusive) ? total->value : NAN;
}

long double rows_total(const struct breakdown *rows)
{
    return column_total(rows, breakdown_column(rows, 0));
}

bool row_is_empty(const struct breakdown *rows, const struct row *row)
{
    for (guint column = 0; column < rows->columns->len; column++) {
        long double value = breakdown_value(rows, row, column);
        if (value != 0 && !isnan(value))
            return false;
    }
    return true;
}

static int by_rank(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    return ORDER(b->rank, a->rank);
}

static int by_name(const void *first, const void *second, void *names)
{
    return strverscmp(g_hash_table_lookup(names, *(void *const *)first),
                      g_hash_table_lookup(names, *(void *const *)second));
}

static void sort_by_name(struct breakdown *rows)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < rows->rows->len; i++) {
        SCOPED(description)
        struct description description =
            breakdown_describe(rows, rows->rows->pdata[i], DEMANGLE_SIGNATURE);
        g_hash_table_insert(names, rows->rows->pdata[i],
                            g_strdup(description.fields[0].text ?: ""));
    }
    g_ptr_array_sort_with_data(rows->rows, by_name, names);
}

/* The smallest value among the largest rows that together reach `wanted`. */
static long double smallest_needed(const struct breakdown *rows, long double wanted)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, rows->rows, NULL, NULL);
    g_ptr_array_sort(sorted, by_rank);
    for (guint i = 0; i < sorted->len; i++) {
        const struct row *row = sorted->pdata[i];
        wanted -= row->rank;
        if (wanted <= 0)
            return row->rank;
    }
    return -INFINITY;
}

void rows_keep(struct breakdown *rows, row_test *test, void *context)
{
    guint kept = 0;
    for (guint i = 0; i < rows->rows->len; i++) {
        struct row *row = rows->rows->pdata[i];
        if (test(rows, row, context)) {
            rows->rows->pdata[i] = rows->rows->pdata[kept];
            rows->rows->pdata[kept++] = row;
        }
    }
    g_ptr_array_set_size(rows->rows, (int)kept);
}

/* Counts those that are not. */
static bool is_large_enough(struct breakdown *rows, const struct row *row, void *least)
{
    if (row->rank >= *(long double *)least)
        return true;
    if (isfinite(row->rank) && row->rank != 0) {
        rows->left_out++;
        rows->left_out_sum += row->rank;
    }
    return false;
}

static void cut_off(const struct arrangement *arrangement, struct breakdown *rows)
{
    long double total = rows_total(rows);
    long double least = arrangement->min_share ? total * arrangement->min_share / 100 : -INFINITY;
    if (arrangement->up_to)
        least = fmaxl(least, smallest_needed(rows, total * arrangement->up_to / 100));
    rows_keep(rows, is_large_enough, &least);
}

struct error *arrange_rows(const struct arrangement *arrangement, struct breakdown *rows)
{
    const struct column *first = rows->columns->len ? breakdown_column(rows, 0) : NULL;
    if (arrangement->sort && !(first && g_str_equal(first->definition->name, arrangement->sort)))
        return error_create("sort by another column, or by name", "this result has no '%s' by %s",
                            arrangement->sort, rows->grouping->name);
    if (!first)
        return NULL;
    if (((arrangement->is_cumulative || arrangement->up_to) && !first->is_additive) ||
        (arrangement->min_share && isnan(rows_total(rows))))
        return error_create("sort by a count or a time", "the rows of %s do not add up to a total",
                            first->definition->name);
    if (arrangement->min_share || arrangement->up_to)
        cut_off(arrangement, rows);
    if (arrangement->sort)
        g_ptr_array_sort(rows->rows, by_rank);
    if (arrangement->by_name)
        sort_by_name(rows);
    for (guint i = 0, count = rows->rows->len; arrangement->is_reversed && i < count / 2; i++) {
        void *row = rows->rows->pdata[i];
        rows->rows->pdata[i] = rows->rows->pdata[count - 1 - i];
        rows->rows->pdata[count - 1 - i] = row;
    }
    return NULL;
}

long double cumulative_percent(long double *sum, const struct row *row, long double total)
{
    *sum += isfinite(row->rank) ? row->rank : 0;
    /* Seconds do not add up exactly. */
    return total && fabsl(*sum - total) < total * 1e-15L ? 100 : 100 * *sum / total;
}
