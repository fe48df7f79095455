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

struct sums {
    long double values, squares;
};

/* Each row's values over the repeats of one side. */
struct survey {
    struct grouping grouping; /* its key is a repeat, and a struct row_change */
    const struct row_changes *changes;
    const struct comparison *comparison;
    enum side side;
    uint32_t *repeat_of_run;          /* from 1 */
    GHashTable *by_identity, *by_key; /* to struct row_change */
    GHashTable *sums;                 /* for each of those an array: by column, and then by side */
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

static void *find_row(const struct survey *survey, const struct description *description)
{
    struct identity identity = matching_identify(survey->comparison->matching, survey->side,
                                                 survey->changes->grouping, description);
    void *row = g_hash_table_lookup(survey->by_identity, &identity);
    g_free(identity.name);
    return row;
}

static uint64_t locate_in_repeat(const struct site *at, struct row_key *ret)
{
    const struct survey *survey = (const struct survey *)at->grouping;
    const struct grouping *plain = survey->changes->grouping;
    struct site site = { plain, at->result, at->place, .detail = DEMANGLE_SIGNATURE };
    uint64_t end = plain->locate(&site, &site.key);
    void *row = NULL;
    if (site.key.owner && !g_hash_table_lookup_extended(survey->by_key, &site.key, NULL, &row)) {
        SCOPED(description) struct description description = { 0 };
        plain->describe(&site, &description);
        row = find_row(survey, &description);
        g_hash_table_insert(survey->by_key, g_memdup2(&site.key, sizeof(site.key)), row);
    }
    uint32_t run = result_process(at->result, result_process_in(at->result, at->place.scope))->run;
    *ret = (struct row_key){ survey->repeat_of_run[run], .tag = row };
    return end;
}

/* Whether all repeats can be told apart in one pass: where a value counts for one row alone. */
static bool is_plain(const struct grouping *by, const struct column *column)
{
    return column->is_additive && !by->fold && !by->steps && !by->is_by_call && !by->key_of_run;
}

/* Returns the indexes of the columns that are sums over repeats, and plain or else not. */
static GArray *choose_columns(const struct survey *survey, bool plain, struct names *names)
{
    GArray *indexes = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < survey->changes->columns->len; i++) {
        const struct column *column = row_changes_column(survey->changes, i)->of[survey->side];
        if (column_is_sum(column) && is_plain(survey->changes->grouping, column) == plain &&
            comparison_repeats(survey->comparison, survey->side, column->definition) > 1) {
            names_add(names, column->definition->name);
            g_array_append_val(indexes, i);
        }
    }
    return indexes;
}

static struct sums *sums_of(const struct survey *survey, const void *row, guint column)
{
    struct sums *of_row = g_hash_table_lookup(survey->sums, row);
    if (!of_row) {
        of_row = g_new0(struct sums, (gsize)survey->changes->columns->len * SIDES);
        g_hash_table_insert(survey->sums, (void *)row, of_row);
    }
    return &of_row[column * SIDES + survey->side];
}

static void add_repeat(struct sums *sums, long double value)
{
    sums->values += value;
    sums->squares += value * value;
}

static struct error *sum_in_one_pass(struct survey *survey)
{
    SCOPED(names) struct names names = { 0 };
    g_autoptr(GArray) indexes = choose_columns(survey, true, &names);
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(breakdown_create(survey->comparison->summaries[survey->side], &survey->grouping,
                         names_of(names), &rows));
    for (guint i = 0; rows->columns->len == indexes->len && i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        for (guint j = 0; row->key.owner && j < indexes->len; j++)
            add_repeat(sums_of(survey, row->key.tag, g_array_index(indexes, guint, j)),
                       breakdown_value(rows, row, j));
    }
    return NULL;
}

/* Several rows, such as the clones of a function, may match as one. */
static void add_rows_of_repeat(const struct survey *survey, const struct breakdown *rows,
                               const GArray *indexes)
{
    g_autoptr(GHashTable) matched = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < rows->rows->len; i++) {
        SCOPED(description)
        struct description description =
            breakdown_describe(rows, rows->rows->pdata[i], DEMANGLE_SIGNATURE);
        void *row = find_row(survey, &description);
        if (!g_hash_table_contains(matched, row))
            g_hash_table_insert(matched, row, g_new0(long double, indexes->len));
        long double *values = g_hash_table_lookup(matched, row);
        for (guint j = 0; j < indexes->len; j++)
            values[j] += breakdown_value(rows, rows->rows->pdata[i], j);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, matched);
    for (void *row, *values; g_hash_table_iter_next(&iterator, &row, &values);) {
        for (guint j = 0; j < indexes->len; j++)
            add_repeat(sums_of(survey, row, g_array_index(indexes, guint, j)),
                       ((long double *)values)[j]);
    }
}

static struct error *sum_repeat_by_repeat(const struct survey *survey)
{
    const struct comparison *comparison = survey->comparison;
    SCOPED(names) struct names names = { 0 };
    g_autoptr(GArray) indexes = choose_columns(survey, false, &names);
    struct summary part = *comparison->summaries[survey->side];
    g_autofree bool *chosen = g_new(bool, part.result->runs->len);
    part.chosen_runs = chosen;
    for (unsigned repeat = 1; indexes->len && repeat <= comparison->repeats[survey->side];
         repeat++) {
        for (guint run = 0; run < part.result->runs->len; run++)
            chosen[run] = survey->repeat_of_run[run] == repeat;
        SCOPED(breakdown) struct breakdown *rows = NULL;
        TRY(matching_rows(comparison->matching, survey->side, &part, survey->changes->grouping,
                          names_of(names), &rows));
        if (rows->columns->len == indexes->len)
            add_rows_of_repeat(survey, rows, indexes);
    }
    return NULL;
}

static struct error *sum_repeats(struct survey survey, enum side side)
{
    g_autofree uint32_t *repeats = number_repeats(survey.comparison->summaries[side]->result);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    survey.side = side;
    survey.repeat_of_run = repeats;
    survey.by_key = by_key;
    TRY(sum_in_one_pass(&survey));
    return sum_repeat_by_repeat(&survey);
}

/* A run in which a row has no value counts as 0. */
static struct spread spread_from(struct sums sums, unsigned runs)
{
    long double squares = sums.squares - sums.values * sums.values / runs;
    bool is_rounding = squares < sums.squares * 1e-18L;
    return (struct spread){ runs, .deviation = is_rounding ? 0 : sqrtl(squares / (runs - 1)) };
}

/* Not if some of the mean is of no known run. */
static bool make_up(struct sums sums, long double mean, unsigned runs)
{
    return fabsl(sums.values - mean * runs) <= 1e-9L * fabsl(sums.values);
}

static struct error *judge_by_runs(struct row_changes *changes, const struct comparison *comparison,
                                   GHashTable *by_identity)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct survey survey = { { "run", .locate = locate_in_repeat, .may_nest = true,
                               .needs_lines = changes->grouping->needs_lines },
                             changes,
                             comparison,
                             .by_identity = by_identity,
                             .sums = sums };
    FOR_EACH_SIDE(side)
    TRY(sum_repeats(survey, side));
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

struct error *row_noise_estimate(struct row_changes *changes, const struct comparison *comparison,
                                 GHashTable *rows)
{
    for (guint i = 0; i < changes->columns->len; i++)
        judge_by_samples(changes, comparison, i);
    const struct grouping *by = changes->grouping;
    if (!by->locate || !has_repeats(by, comparison, OLD) || !has_repeats(by, comparison, NEW))
        return NULL;
    return judge_by_runs(changes, comparison, rows);
}
