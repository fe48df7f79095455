#include "analysis/diff/row_changes.h"

#include "analysis/diff/row_noise.h"
#include "base/order.h"

#include <math.h>

static void share_columns(struct row_changes *changes)
{
    for (guint new = 0; new < changes->sides[NEW]->columns->len; new ++) {
        for (guint old = 0; old < changes->sides[OLD]->columns->len; old++) {
            struct shared_column column = { { breakdown_column(changes->sides[OLD], old),
                                              breakdown_column(changes->sides[NEW], new) },
                                            { old, new } };
            if (g_str_equal(column.of[OLD]->definition->name, column.of[NEW]->definition->name))
                g_array_append_val(changes->columns, column);
        }
    }
}

static void add_side(struct row_changes *changes, const struct comparison *comparison,
                     enum side side, GHashTable *known)
{
    const struct breakdown *rows = changes->sides[side];
    guint count = changes->columns->len;
    g_autofree unsigned *repeats = g_new(unsigned, count);
    for (guint j = 0; j < count; j++)
        repeats[j] = summary_repeats_of(comparison->summaries[side],
                                        row_changes_column(changes, j)->of[side]->definition);
    for (guint i = 0; count && i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        struct match_of_row *match = row_matcher_find(changes->matchers[side], rows, row);
        struct row_change *it = g_hash_table_lookup(known, &match->identity);
        if (!it) {
            it = g_malloc0(sizeof(*it) + count * sizeof(it->changes[0]));
            it->identity = match->identity;
            for (guint j = 0; j < count; j++) {
                long double absent =
                    column_is_sum(row_changes_column(changes, j)->of[NEW]) ? 0 : NAN;
                it->changes[j] = (struct change){ { absent, absent }, NAN };
            }
            g_hash_table_add(known, it);
            g_ptr_array_add(changes->rows, it);
        }
        if (!it->rows[side] || row->rank > it->rows[side]->rank)
            it->rows[side] = row;
        for (guint j = 0; j < count; j++) {
            const struct shared_column *column = row_changes_column(changes, j);
            long double value = breakdown_value(rows, row, column->indexes[side]);
            long double *kept = &it->changes[j].values[side];
            if (column_is_sum(column->of[side]))
                *kept += value / repeats[j];
            else if (row == it->rows[side])
                *kept = value;
        }
        match->change = it;
    }
}

static int by_change(const void *first, const void *second, void *column_count)
{
    const struct row_change *a = *(void *const *)first, *b = *(void *const *)second;
    for (guint i = 0; i < GPOINTER_TO_UINT(column_count); i++) {
        long double x = fabsl(change_difference(&a->changes[i]));
        long double y = fabsl(change_difference(&b->changes[i]));
        x = isnan(x) ? 0 : x;
        y = isnan(y) ? 0 : y;
        if (x != y)
            return x < y ? 1 : -1;
    }
    return identity_compare(&a->identity, &b->identity);
}

static int by_urgency(const void *first, const void *second)
{
    const struct row_change *a = *(void *const *)first, *b = *(void *const *)second;
    return ORDER(urgency_of(change_difference(&b->changes[0]), change_difference(&b->changes[1])),
                 urgency_of(change_difference(&a->changes[0]), change_difference(&a->changes[1])));
}

struct error *row_changes_create(const struct comparison *comparison,
                                 const struct grouping *grouping, const char *const *names,
                                 struct row_changes **ret)
{
    SCOPED(row_changes) struct row_changes *changes = g_new(struct row_changes, 1);
    *changes =
        (struct row_changes){ grouping,
                              .columns = g_array_new(false, false, sizeof(struct shared_column)),
                              .rows = g_ptr_array_new_with_free_func(g_free) };
    SCOPED(names) struct names shared = { 0 };
    FOR_EACH_NAME (name, names) {
        /* The old result may predate a user's own metric. */
        const struct summary *old = comparison->summaries[OLD];
        if (!summary_figure(comparison->summaries[NEW], name) || summary_figure(old, name) ||
            definitions_find(old->definitions, DEFINITION_FIGURE, name))
            names_add(&shared, name);
    }
    FOR_EACH_SIDE(side)
    {
        changes->matchers[side] = row_matcher_create(comparison->matching, side, grouping);
        TRY(row_matcher_sum(changes->matchers[side], comparison->summaries[side], names_of(shared),
                            NULL, &changes->sides[side]));
    }
    share_columns(changes);
    g_autoptr(GHashTable) known = g_hash_table_new(identity_hash, identity_equal);
    FOR_EACH_SIDE(side)
    add_side(changes, comparison, side, known);
    TRY(row_noise_estimate(changes, comparison));
    g_ptr_array_sort_with_data(changes->rows, by_change, GUINT_TO_POINTER(changes->columns->len));
    if (changes->columns->len > 1 &&
        row_changes_column(changes, 1)->of[NEW]->definition->traits & TRAIT_URGENT)
        g_ptr_array_sort(changes->rows, by_urgency);
    *ret = g_steal_pointer(&changes);
    return NULL;
}

void row_changes_destroy(struct row_changes *changes)
{
    if (!changes)
        return;
    FOR_EACH_SIDE(side)
    {
        breakdown_destroy(changes->sides[side]);
        row_matcher_destroy(changes->matchers[side]);
    }
    g_array_unref(changes->columns);
    g_ptr_array_unref(changes->rows);
    g_free(changes);
}

bool row_has_changed(const struct row_changes *changes, const struct row_change *row)
{
    for (guint i = 0; i < changes->columns->len; i++) {
        if (fabsl(change_difference(&row->changes[i])) > 0)
            return true;
    }
    return false;
}
