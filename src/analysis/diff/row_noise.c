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

/* A grouping with a row for each run of each matched row. Its key is the run, and that row. */
struct by_run {
    struct grouping grouping;
    const struct grouping *plain;
    const struct matching *matching;
    enum side side;
    GHashTable *by_identity, *by_key; /* to struct row_change */
};

static uint64_t locate_in_run(const struct site *at, struct row_key *ret)
{
    const struct by_run *by_run = (const struct by_run *)at->grouping;
    struct site site = { by_run->plain, at->result, at->place, .detail = DEMANGLE_SIGNATURE };
    uint64_t end = by_run->plain->locate(&site, &site.key);
    void *row = NULL;
    if (site.key.owner && !g_hash_table_lookup_extended(by_run->by_key, &site.key, NULL, &row)) {
        SCOPED(description) struct description description = { 0 };
        by_run->plain->describe(&site, &description);
        struct identity identity =
            matching_identify(by_run->matching, by_run->side, by_run->plain, &description);
        row = g_hash_table_lookup(by_run->by_identity, &identity);
        g_free(identity.name);
        g_hash_table_insert(by_run->by_key, g_memdup2(&site.key, sizeof(site.key)), row);
    }
    uint32_t run = result_process(at->result, result_process_in(at->result, at->place.scope))->run;
    *ret = (struct row_key){ run, .tag = row };
    return end;
}

struct sums {
    long double values, squares;
};

/* `sums` gets an array for each row: by column, and then by side. */
static struct error *sum_runs(const struct row_changes *changes,
                              const struct comparison *comparison, enum side side,
                              GHashTable *by_identity, GHashTable *sums)
{
    SCOPED(names) struct names names = { 0 };
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < changes->columns->len; i++) {
        const struct column *column = row_changes_column(changes, i)->of[side];
        if (column->is_additive && comparison_repeats(comparison, side, column->definition) > 1) {
            names_add(&names, column->definition->name);
            g_array_append_val(indexes, i);
        }
    }
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    struct by_run by_run = { { "run", .locate = locate_in_run, .may_nest = true,
                               .needs_lines = changes->grouping->needs_lines },
                             changes->grouping,
                             comparison->matching,
                             side,
                             by_identity,
                             by_key };
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(breakdown_create(comparison->summaries[side], &by_run.grouping, names_of(names), &rows));
    for (guint i = 0; rows->columns->len == indexes->len && i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        struct sums *of_row = g_hash_table_lookup(sums, row->key.tag);
        if (!of_row) {
            of_row = g_new0(struct sums, (gsize)changes->columns->len * SIDES);
            g_hash_table_insert(sums, (void *)row->key.tag, of_row);
        }
        for (guint j = 0; j < indexes->len; j++) {
            long double value = breakdown_value(rows, row, j);
            struct sums *it = &of_row[g_array_index(indexes, guint, j) * SIDES + side];
            it->values += row->key.owner || !value ? value : NAN; /* of no known run */
            it->squares += value * value;
        }
    }
    return NULL;
}

/* A run in which a row has no value counts as 0. */
static struct spread spread_from(struct sums sums, unsigned runs)
{
    long double squares = sums.squares - sums.values * sums.values / runs;
    bool is_rounding = squares < sums.squares * 1e-18L;
    return (struct spread){ runs, .deviation = is_rounding ? 0 : sqrtl(squares / (runs - 1)) };
}

static struct error *judge_by_runs(struct row_changes *changes, const struct comparison *comparison,
                                   GHashTable *by_identity)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_SIDE(side)
    TRY(sum_runs(changes, comparison, side, by_identity, sums));
    for (guint i = 0; i < changes->rows->len; i++) {
        struct row_change *row = changes->rows->pdata[i];
        const struct sums *it = g_hash_table_lookup(sums, row);
        for (guint j = 0; it && j < changes->columns->len; j++, it += SIDES) {
            if (it[OLD].values + it[NEW].values > 0)
                row->changes[j].noise =
                    spread_margin_between(spread_from(it[OLD], comparison->repeats[OLD]),
                                          spread_from(it[NEW], comparison->repeats[NEW]));
        }
    }
    return NULL;
}

/* Not where several ranks make one repeat. */
static bool has_a_run_for_each_repeat(const struct comparison *comparison, enum side side)
{
    return comparison->repeats[side] > 1 &&
           comparison->repeats[side] == comparison->summaries[side]->result->runs->len - 1;
}

struct error *row_noise_estimate(struct row_changes *changes, const struct comparison *comparison,
                                 GHashTable *rows)
{
    for (guint i = 0; i < changes->columns->len; i++)
        judge_by_samples(changes, comparison, i);
    const struct grouping *by = changes->grouping;
    if (!by->locate || by->fold || by->steps || by->is_ordered || by->is_by_call ||
        !has_a_run_for_each_repeat(comparison, OLD) || !has_a_run_for_each_repeat(comparison, NEW))
        return NULL;
    return judge_by_runs(changes, comparison, rows);
}
