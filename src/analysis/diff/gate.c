#include "analysis/diff/gate.h"

#include "analysis/diff/row_changes.h"
#include "analysis/functions.h"
#include "base/suggest.h"
#include "symbols/name_pattern.h"
#include "symbols/stable_name.h"

#include <math.h>

static const char *const side_names[] = { "old", "new" };

struct gate {
    const struct comparison *comparison;
    GHashTable *rows; /* struct row_changes, by "GROUPING QUANTITY" */
};

const char *gate_verdict_name(enum gate_verdict verdict)
{
    return (const char *const[]){ "passed", "failed", "missing", "not comparable" }[verdict];
}

/* Takes over `reason`. */
static void refuse(const struct gate *gate, struct judgement *judgement, enum gate_verdict verdict,
                   char *reason)
{
    judgement->verdict = verdict;
    judgement->reason = g_string_chunk_insert(gate->comparison->strings, reason);
    g_free(reason);
}

static void check_sources(const struct gate *gate, struct judgement *judgement,
                          const struct provenance *old, const struct provenance *new)
{
    if (!provenances_are_comparable(old, new))
        refuse(gate, judgement, GATE_NOT_COMPARABLE,
               g_strdup_printf(
                   "it was %s, and is now %s",
                   old->origin == new->origin ? old->note ?: "native" : origin_name(old->origin),
                   old->origin == new->origin ? new->note ?: "native" : origin_name(new->origin)));
}

/* Returns NULL, and fails the judgement, if either result lacks the quantity. */
static const struct figure_change *find_total(const struct gate *gate, const char *name,
                                              struct judgement *judgement)
{
    const struct comparison *comparison = gate->comparison;
    const struct figure_change *figure = comparison_figure(comparison, name);
    SCOPED(names) struct names known = { 0 };
    for (guint i = 0; !figure && i < comparison->figures->len; i++) {
        const struct figure_change *it =
            &g_array_index(comparison->figures, struct figure_change, i);
        names_add(&known, it->name);
        figure = g_ascii_strcasecmp(it->name, name) == 0 ? it : NULL;
    }
    if (!figure) {
        const char *meant = suggest(name, names_of(known));
        refuse(gate, judgement, GATE_MISSING,
               g_strdup_printf("neither result has '%s'%s%s%s", name,
                               meant ? "; did you mean '" : "", meant ?: "", meant ? "'?" : ""));
        return NULL;
    }
    FOR_EACH_SIDE(side)
    {
        if (isnan(figure->change.values[side]))
            refuse(gate, judgement, GATE_MISSING,
                   g_strdup_printf("%s is unavailable in the %s result: %s", name, side_names[side],
                                   figure->provenances[side].note ?: "it was not counted"));
    }
    return judgement->reason ? NULL : figure;
}

static struct error *rows_for(const struct gate *gate, const char *by, const char *quantity,
                              const struct row_changes **ret)
{
    g_autofree char *key = g_strjoin(" ", by, quantity, NULL);
    struct row_changes *rows = g_hash_table_lookup(gate->rows, key);
    if (!rows) {
        const struct grouping *grouping;
        TRY(grouping_find(by, &grouping));
        TRY(row_changes_create(gate->comparison, grouping, (const char *const[]){ quantity, NULL },
                               &rows));
        g_hash_table_insert(gate->rows, g_steal_pointer(&key), rows);
    }
    *ret = rows;
    return NULL;
}

static bool is_named(const struct gate *gate, const struct row_changes *rows,
                     const struct row_change *row, const struct name_pattern *pattern)
{
    if (g_str_equal(row->identity.name, pattern->text))
        return true;
    FOR_EACH_SIDE(side)
    {
        const struct row *own = row->rows[side];
        if (own && own->key.tag && g_str_equal(rows->grouping->name, "function") &&
            name_pattern_matches(pattern, own->key.tag))
            return true;
        if (own && g_str_equal(rows->grouping->name, "module") && own->key.owner &&
            g_str_equal(
                result_module(gate->comparison->summaries[side]->result, own->key.owner)->name,
                pattern->text))
            return true;
    }
    return false;
}

static bool fits_wildcards(const struct gate *gate, const struct row_changes *rows,
                           const struct row_change *row, const struct name_pattern *pattern)
{
    enum side side = row->rows[NEW] ? NEW : OLD;
    const struct row_key *key = &row->rows[side]->key;
    g_autofree char *function =
        key->tag && g_str_equal(rows->grouping->name, "function")
            ? function_key_name(gate->comparison->summaries[side]->result, key, DEMANGLE_NAME)
            : NULL;
    g_autofree char *name = stable_name(function ?: row->identity.name);
    return key->owner && g_pattern_match_simple(pattern->text, name);
}

/* Adds up the rows that the name fits, as overloads do. Counts them for each side. */
static struct change sum_named(const struct gate *gate, const struct row_changes *rows,
                               const char *name, __typeof__(is_named) *fits, unsigned counts[SIDES])
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, name);
    struct change sum = { 0 };
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row_change *row = rows->rows->pdata[i];
        if (!fits(gate, rows, row, &pattern))
            continue;
        sum.noise = hypotl(sum.noise, row->changes[0].noise);
        FOR_EACH_SIDE(side)
        {
            counts[side] += row->rows[side] != NULL;
            sum.values[side] += row->rows[side] ? row->changes[0].values[side] : 0;
        }
    }
    name_pattern_clear(&pattern);
    return sum;
}

static bool has_region(const struct comparison *comparison, const char *name)
{
    FOR_EACH_SIDE(side)
    {
        const struct result *result = comparison->summaries[side]->result;
        for (guint number = 1; number < result->labels->len; number++) {
            const struct label *label = result_label(result, number);
            if (label->kind == LABEL_REGION && g_strcmp0(label->name, name) == 0)
                return true;
        }
    }
    return false;
}

/* "; it was inlined into ...", or the like; for g_free. */
static char *hint_for_function(const struct gate *gate, enum side side, const char *name)
{
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct row_key));
    g_autoptr(error_value) error =
        functions_find(gate->comparison->summaries[side]->result, name, keys);
    return error && error->remedy ? g_strconcat("; ", error->remedy, NULL) : NULL;
}

static struct error *find_place(const struct gate *gate, struct judgement *judgement)
{
    const struct limit *limit = judgement->limit;
    const char *by = limit->grouping
                         ?: has_region(gate->comparison, limit->place) ? "region"
                                                                       : "function";
    g_autofree char *lower = g_ascii_strdown(limit->quantity, -1);
    const char *name =
        comparison_figure(gate->comparison, limit->quantity) ? limit->quantity : lower;
    const struct row_changes *rows;
    g_autoptr(error_value) error = rows_for(gate, by, name, &rows);
    if (error || !rows->columns->len) {
        refuse(gate, judgement, GATE_MISSING,
               error ? g_strjoin("; ", error->cause, error->remedy, NULL)
                     : g_strdup_printf("the results do not both have %s by %s", name, by));
        return NULL;
    }
    const struct shared_column *column = row_changes_column(rows, 0);
    unsigned counts[SIDES] = { 0 };
    judgement->change = sum_named(gate, rows, limit->place, is_named, counts);
    /* A star is a wildcard only if nothing has it in its name, as operator* does. */
    if (!counts[OLD] && !counts[NEW] && strpbrk(limit->place, "*?"))
        judgement->change = sum_named(gate, rows, limit->place, fits_wildcards, counts);
    judgement->unit = column->of[NEW]->definition->unit;
    if (MAX(counts[OLD], counts[NEW]) > 1 && column->of[NEW]->formula &&
        !column->of[NEW]->is_additive)
        return error_create(
            g_str_equal(by, "function") ? "give its whole name, with the types of its arguments"
                                        : "name only one",
            "'%s' fits several rows by %s, whose %s cannot be added", limit->place, by, name);
    check_sources(gate, judgement, &column->of[OLD]->provenance, &column->of[NEW]->provenance);
    FOR_EACH_SIDE(side)
    {
        if (counts[side] && !isnan(judgement->change.values[side]))
            continue;
        judgement->change.values[side] = NAN;
        const char *where = counts[OLD] || counts[NEW] ? side_names[side] : "old or the new";
        g_autofree char *hint = !counts[side] && g_str_equal(by, "function")
                                    ? hint_for_function(gate, side, limit->place)
                                    : NULL;
        refuse(gate, judgement, GATE_MISSING,
               counts[side] ? g_strdup_printf("%s '%s' has no %s in the %s result", by,
                                              limit->place, name, where)
                            : g_strdup_printf("there is no %s '%s' in the %s result%s", by,
                                              limit->place, where, hint ?: ""));
    }
    return NULL;
}

static bool exceeds(const struct limit *limit, const struct change *change)
{
    long double found = limit->kind == LIMIT_PERCENT  ? change_percent(change)
                        : limit->kind == LIMIT_CHANGE ? change_difference(change)
                                                      : change->values[NEW];
    /* Rounding must not fail a change that is exactly at the limit. */
    long double slack = fabsl(limit->amount) * 1e-15L;
    return limit->is_upper ? found > limit->amount + slack : found < limit->amount - slack;
}

static struct error *judge(const struct gate *gate, struct judgement *judgement)
{
    const struct limit *limit = judgement->limit;
    const struct figure_change *total = NULL;
    if (limit->place)
        TRY(find_place(gate, judgement));
    else
        total = find_total(gate, limit->quantity, judgement);
    if (total) {
        judgement->change = total->change;
        judgement->unit = total->unit;
        check_sources(gate, judgement, &total->provenances[OLD], &total->provenances[NEW]);
    }
    if (judgement->reason)
        return NULL;
    if (limit->unit && g_strcmp0(judgement->unit, limit->unit) != 0)
        return error_create("leave out the unit", "'%s' is a %s, but %s is not", limit->text,
                            g_str_equal(limit->unit, "bytes") ? "size" : "time", limit->quantity);
    /* Whoever writes 2m means minutes or milliseconds. As millions, it could never fail. */
    if (limit->has_prefix && g_strcmp0(judgement->unit, "seconds") == 0)
        return error_create("write a time in s, ms, us or ns", "'%s' is a count, but %s is a time",
                            limit->text, limit->quantity);
    if (!gate->comparison->is_comparable)
        refuse(gate, judgement, GATE_NOT_COMPARABLE, g_strdup("the runs cannot be compared"));
    else if (exceeds(limit, &judgement->change))
        judgement->verdict = GATE_EXCEEDED;
    return NULL;
}

static void destroy_rows(void *rows)
{
    row_changes_destroy(rows);
}

struct error *gate_judge(const struct comparison *comparison, const GArray *limits, GArray **ret)
{
    g_autoptr(GArray) judgements = g_array_new(false, false, sizeof(struct judgement));
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_rows);
    for (guint i = 0; i < limits->len; i++) {
        struct judgement judgement = { &g_array_index(limits, struct limit, i),
                                       .change = { { NAN, NAN }, NAN } };
        TRY(judge(&(struct gate){ comparison, rows }, &judgement));
        g_array_append_val(judgements, judgement);
    }
    *ret = g_steal_pointer(&judgements);
    return NULL;
}

guint gate_count_failures(const GArray *judgements)
{
    guint count = 0;
    for (guint i = 0; i < judgements->len; i++)
        count += g_array_index(judgements, struct judgement, i).verdict != GATE_PASSED;
    return count;
}
