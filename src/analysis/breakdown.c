#include "analysis/breakdown.h"

#include "analysis/breakdown_private.h"
#include "base/order.h"

#include <math.h>

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    return ORDER(b->rank, a->rank) ?: ORDER(a->key.owner, b->key.owner) ?: ORDER(a->key.number, b->key.number);
}

static int compare_keys(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    if (!a->key.owner || !b->key.owner)
        return !a->key.owner - !b->key.owner;
    return ORDER(a->key.number, b->key.number);
}

static int compare_slices(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    return ORDER(a->slice, b->slice);
}

struct error *breakdown_create_unranked(struct summary *summary, const struct grouping *grouping,
                                        const char *const *names, const uint32_t *slice_of_run,
                                        struct breakdown **ret)
{
    SCOPED(breakdown) struct breakdown *breakdown = g_new(struct breakdown, 1);
    *breakdown = (struct breakdown){ summary,
                                     grouping,
                                     g_array_new(false, false, sizeof(struct column)),
                                     g_ptr_array_new_with_free_func(g_free),
                                     numbered_array_create(sizeof(struct slot)),
                                     .slice_of_run = slice_of_run };
    g_array_set_clear_func(breakdown->columns, column_clear);
    for (; grouping->locate && *names; names++)
        TRY(breakdown_add_column(breakdown, *names));
    if (breakdown->columns->len)
        TRY(breakdown_sum(breakdown));
    for (guint i = 0; i < breakdown->rows->len; i++) {
        struct row *row = breakdown->rows->pdata[i];
        long double value = breakdown_value(breakdown, row, 0);
        row->rank = isnan(value) ? -INFINITY : value;
    }
    if (slice_of_run)
        g_ptr_array_sort(breakdown->rows, compare_slices);
    *ret = g_steal_pointer(&breakdown);
    return NULL;
}

static struct error *create_rows(struct summary *summary, const struct grouping *grouping,
                                 const char *const *names, struct breakdown **ret)
{
    TRY(breakdown_create_unranked(summary, grouping, names, NULL, ret));
    g_ptr_array_sort((*ret)->rows, grouping->is_ordered ? compare_keys : compare_rows);
    return NULL;
}

static void link_parts(const struct breakdown *breakdown)
{
    g_autoptr(GHashTable) wholes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < breakdown->rows->len; i++) {
        struct row *row = breakdown->rows->pdata[i];
        g_hash_table_insert(wholes, &row->key.owner, row);
    }
    for (guint i = breakdown->parts->rows->len; i-- > 0;) {
        struct row *part = breakdown->parts->rows->pdata[i];
        struct row *whole = g_hash_table_lookup(wholes, &part->key.owner);
        if (whole && part->key.owner) {
            part->next_part = whole->next_part;
            whole->next_part = part;
        }
    }
}

struct error *breakdown_create(struct summary *summary, const struct grouping *grouping,
                               const char *const *names, struct breakdown **ret)
{
    SCOPED(breakdown) struct breakdown *breakdown = NULL;
    TRY(create_rows(summary, grouping, names, &breakdown));
    if (grouping->parts) {
        TRY(create_rows(summary, grouping->parts, names, &breakdown->parts));
        link_parts(breakdown);
    }
    *ret = g_steal_pointer(&breakdown);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
void breakdown_destroy(struct breakdown *breakdown)
{
    if (!breakdown)
        return;
    breakdown_destroy(breakdown->parts);
    paths_destroy(breakdown->paths);
    g_array_unref(breakdown->columns);
    g_ptr_array_unref(breakdown->rows);
    g_array_unref(breakdown->slots);
    g_free(breakdown);
}

static uint64_t gaps_in(const struct breakdown *breakdown, const struct row *row, unsigned slot)
{
    unsigned gaps = slot_at(breakdown, slot)->gaps;
    return gaps ? row->sums[gaps] : 0;
}

/* A remainder is negative where samples estimate more than a counter saw. */
static long double slot_value(const struct breakdown *breakdown, const struct row *row,
                              unsigned slot)
{
    const struct slot *it = slot_at(breakdown, slot);
    if (it->is_unplaced && row->key.owner)
        return NAN;
    if (it->is_level && !row->key.owner && !row->sums[slot]) /* it leaves no remainder */
        return NAN;
    if (it->is_own && !row->key.owner && it->divisor != 1) /* no clock runs outside regions */
        return NAN;
    if (gaps_in(breakdown, row, slot) && !row->sums[slot])
        return NAN;
    return (isnan(it->constant) ? (int64_t)row->sums[slot] : it->constant) / it->divisor;
}

long double breakdown_value(const struct breakdown *breakdown, const struct row *row, guint column)
{
    const struct column *it = breakdown_column(breakdown, column);
    /* Nameless code is many functions in one row. A stub or a cold part is entered by no call. */
    if (!it->formula && slot_at(breakdown, it->slots[0])->is_counted_inclusive)
        return row->key.tag ? MAX(row->sums[it->slots[0]], row->sums[it->slots[1]])
                            : (long double)NAN;
    if (!it->formula)
        return slot_value(breakdown, row, it->slots[0]);
    unsigned count = names_count(it->formula->inputs);
    double inputs[count + 1];
    uint64_t any = 0;
    for (unsigned i = 0; i < count; i++) {
        inputs[i] = (double)slot_value(breakdown, row, it->slots[i]);
        any |= row->sums[it->slots[i]] | gaps_in(breakdown, row, it->slots[i]) | isnan(inputs[i]);
        if (gaps_in(breakdown, row, it->slots[i]) != gaps_in(breakdown, row, it->slots[0]))
            return NAN; /* its inputs cover different parts of the row */
    }
    return any ? formula_evaluate(it->formula, inputs) : it->of_nothing;
}

struct description breakdown_describe(const struct breakdown *breakdown, const struct row *row,
                                      enum demangle_detail detail)
{
    struct description description = { 0 };
    struct site site = { breakdown->grouping,
                         breakdown->summary->result,
                         row->place,
                         row->key,
                         detail,
                         breakdown->paths,
                         row->label,
                         row->label_count };
    if (row->key.owner)
        breakdown->grouping->describe(&site, &description);
    else
        description.fields[0].text = g_strdup("[unattributed]");
    return description;
}
