#include "analysis/diff/row_noise.h"

#include "analysis/spread.h"
#include "base/text.h"

#include <math.h>

/* A row's number of samples varies as a Poisson count does. */
static void judge_by_samples(struct row_changes *changes, const struct comparison *comparison,
                             guint index)
{
    const struct shared_column *column = row_changes_column(changes, index);
    g_autofree char *name =
        text_without_suffix(column->of[NEW]->definition->name, INCLUSIVE_SUFFIX);
    const struct figure_change *total = comparison_figure(comparison, name);
    long double per_sample[SIDES];
    FOR_EACH_SIDE(side)
    {
        const struct provenance *provenance = &column->of[side]->provenance;
        if (!total || provenance->origin != ORIGIN_SAMPLED || !column_is_sum(column->of[side]))
            return;
        per_sample[side] = total->change.values[side] / MAX(provenance->samples, 1);
    }
    for (guint i = 0; i < changes->rows->len; i++) {
        struct change *it = &((struct row_change *)changes->rows->pdata[i])->changes[index];
        it->noise = NORMAL_95 * sqrtl(fabsl(it->values[OLD]) * per_sample[OLD] +
                                      fabsl(it->values[NEW]) * per_sample[NEW]);
    }
}

/* Of one row and column, over the repeats of one side. */
struct sums {
    long double values, squares;
    long double latest; /* what `repeat` has so far: several rows may match as one */
    uint32_t repeat;
};

/* The ranks of a parallel job are together one repeat. */
static uint32_t *number_repeats(const struct result *result)
{
    uint32_t *repeats = g_new0(uint32_t, result->runs->len);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint run = 1; run < result->runs->len; run++) {
        void *rank = GINT_TO_POINTER(result_run(result, run)->rank);
        repeats[run] = GPOINTER_TO_UINT(g_hash_table_lookup(counts, rank)) + 1;
        g_hash_table_insert(counts, rank, GUINT_TO_POINTER(repeats[run]));
    }
    return repeats;
}

/* Returns the indexes of the columns that are sums over repeats. */
static GArray *choose_columns(const struct row_changes *changes,
                              const struct comparison *comparison, enum side side,
                              struct names *names)
{
    GArray *indexes = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < changes->columns->len; i++) {
        const struct column *column = row_changes_column(changes, i)->of[side];
        if (column_is_sum(column) &&
            summary_repeats_of(comparison->summaries[side], column->definition) > 1) {
            names_add(names, column->definition->name);
            g_array_append_val(indexes, i);
        }
    }
    return indexes;
}

/* Repeats come in order. */
static void add_value(struct sums *sums, uint32_t repeat, long double value)
{
    if (repeat != sums->repeat) {
        sums->squares += sums->latest * sums->latest;
        sums->latest = 0;
        sums->repeat = repeat;
    }
    sums->latest += value;
    sums->values += value;
}

/* `all` has an array for each struct row_change: by column, and then by side. */
static struct error *sum_repeats(const struct row_changes *changes,
                                 const struct comparison *comparison, enum side side,
                                 GHashTable *all)
{
    struct summary *summary = comparison->summaries[side];
    g_autofree uint32_t *repeat_of_run = number_repeats(summary->result);
    SCOPED(names) struct names names = { 0 };
    g_autoptr(GArray) indexes = choose_columns(changes, comparison, side, &names);
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(row_matcher_sum(changes->matchers[side], summary, names_of(names), repeat_of_run, &rows));
    for (guint i = 0; rows->columns->len == indexes->len && i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        struct row_change *change = row_matcher_find(changes->matchers[side], rows, row)->change;
        if (!change || !row->slice)
            continue;
        struct sums *sums = g_hash_table_lookup(all, change);
        if (!sums)
            g_hash_table_insert(all, change,
                                sums = g_new0(struct sums, (gsize)changes->columns->len * SIDES));
        for (guint j = 0; j < indexes->len; j++)
            add_value(&sums[g_array_index(indexes, guint, j) * SIDES + side], row->slice,
                      breakdown_value(rows, row, j));
    }
    return NULL;
}

/* A run in which a row has no value counts as 0. */
static struct spread spread_from(struct sums sums, unsigned runs)
{
    sums.squares += sums.latest * sums.latest;
    long double squares = sums.squares - sums.values * sums.values / runs;
    bool is_rounding = squares < sums.squares * 1e-18L;
    return (struct spread){ runs, .deviation = is_rounding ? 0 : sqrtl(squares / (runs - 1)) };
}

/* Not if some of the mean is of no known run. */
static bool make_up(struct sums sums, long double mean, unsigned runs)
{
    return fabsl(sums.values - mean * runs) <= 1e-9L * fabsl(sums.values);
}

static struct error *judge_by_runs(struct row_changes *changes, const struct comparison *comparison)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_SIDE(side)
    TRY(sum_repeats(changes, comparison, side, sums));
    const unsigned *repeats = comparison->repeats;
    for (guint i = 0; i < changes->rows->len; i++) {
        struct row_change *row = changes->rows->pdata[i];
        const struct sums *it = g_hash_table_lookup(sums, row);
        for (guint j = 0; it && j < changes->columns->len; j++, it += SIDES) {
            struct change *change = &row->changes[j];
            if (it[OLD].values + it[NEW].values > 0 &&
                make_up(it[OLD], change->values[OLD], repeats[OLD]) &&
                make_up(it[NEW], change->values[NEW], repeats[NEW]))
                change->noise = spread_margin_between(spread_from(it[OLD], repeats[OLD]),
                                                      spread_from(it[NEW], repeats[NEW]));
        }
    }
    return NULL;
}

/* Not where a row is one run, or a stretch of one; nor where some ranks ran more often than others.
 */
static bool has_repeats(const struct grouping *by, const struct comparison *comparison,
                        enum side side)
{
    const struct result *result = comparison->summaries[side]->result;
    g_autofree uint32_t *repeat_of_run = number_repeats(result);
    guint ranks = 0, completed = 0;
    for (guint run = 1; run < result->runs->len; run++) {
        ranks += repeat_of_run[run] == 1;
        completed += repeat_of_run[run] == comparison->repeats[side];
    }
    return comparison->repeats[side] > 1 && completed == ranks &&
           ranks * comparison->repeats[side] == result->runs->len - 1 &&
           (!by->is_ordered || (by->key_of_run && result_run(result, 1)->rank >= 0));
}

struct error *row_noise_estimate(struct row_changes *changes, const struct comparison *comparison)
{
    for (guint i = 0; i < changes->columns->len; i++)
        judge_by_samples(changes, comparison, i);
    const struct grouping *by = changes->grouping;
    if (!by->locate || !has_repeats(by, comparison, OLD) || !has_repeats(by, comparison, NEW))
        return NULL;
    return judge_by_runs(changes, comparison);
}
