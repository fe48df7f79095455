#include "analysis/diff/comparison.h"

#include "analysis/diff/mismatches.h"
#include "analysis/spread.h"
#include "base/numeral.h"

#include <math.h>

long double change_percent(const struct change *change)
{
    long double difference = change_difference(change);
    return difference == 0 ? 0 : percentage(difference, fabsl(change->values[OLD]));
}

bool change_is_noise(const struct change *change)
{
    return fabsl(change_difference(change)) <= change->noise;
}

bool provenances_are_comparable(const struct provenance *a, const struct provenance *b)
{
    enum origin first = a->origin == ORIGIN_SCALED ? ORIGIN_HARDWARE : a->origin;
    enum origin second = b->origin == ORIGIN_SCALED ? ORIGIN_HARDWARE : b->origin;
    if (first == ORIGIN_UNAVAILABLE || second == ORIGIN_UNAVAILABLE)
        return true;
    /* The kernel's figures have a caveat where they include the cost of measuring. */
    return first == second && (first != ORIGIN_OS || !a->note == !b->note);
}

struct estimate {
    long double value;
    struct spread spread;
    struct provenance provenance;
};

static struct estimate estimate_of(long double total, bool is_sum, struct spread spread,
                                   struct provenance provenance, unsigned repeats)
{
    if (spread.runs != repeats)
        spread = (struct spread){ 0 };
    long double value = spread.runs > 1 && !isnan(total) ? spread.mean
                        : is_sum                         ? total / repeats
                                                         : total;
    return (struct estimate){ value, spread, provenance };
}

static struct estimate estimate_named(const struct comparison *comparison, enum side side,
                                      const char *name, bool is_event)
{
    const struct summary *summary = comparison->summaries[side];
    const struct figure *figure = is_event ? NULL : summary_figure(summary, name);
    unsigned repeats = figure ? summary_repeats_of(summary, figure->definition) : summary->repeats;
    if (figure && figure->definition->kind == DEFINITION_METRIC)
        return estimate_of(figure->value, definition_is_sum(figure->definition),
                           repeats > 1 ? spread_of_metric(summary, figure) : (struct spread){ 0 },
                           figure->provenance, repeats);
    if (figure)
        return estimate_of(figure->value, definition_is_sum(figure->definition),
                           spread_of_figure(summary->result, figure), figure->provenance, repeats);
    const GArray *events = summary->result->events;
    for (guint i = 0; is_event && i < events->len; i++) {
        const struct event_count *event = &g_array_index(events, struct event_count, i);
        if (g_str_equal(event->name, name))
            return estimate_of(event->value, true, spread_of_event(summary->result, name),
                               event->provenance, repeats);
    }
    return (struct estimate){ NAN, .provenance.note = "this run did not measure it" };
}

static long double noise_between(const struct estimate *old, const struct estimate *new)
{
    if (old->spread.runs > 1 && new->spread.runs > 1)
        return spread_margin_between(old->spread, new->spread);
    if (old->provenance.origin != ORIGIN_SAMPLED || new->provenance.origin != ORIGIN_SAMPLED)
        return NAN;
    return NORMAL_95 * sqrtl(old->value * old->value / old->provenance.samples +
                             new->value *new->value / new->provenance.samples);
}

const struct figure_change *comparison_figure(const struct comparison *comparison, const char *name)
{
    for (guint i = 0; i < comparison->figures->len; i++) {
        const struct figure_change *it =
            &g_array_index(comparison->figures, struct figure_change, i);
        if (g_str_equal(it->name, name))
            return it;
    }
    return NULL;
}

/* An event has no definition. */
static void add_figure(struct comparison *comparison, const char *name,
                       const struct definition *definition)
{
    if (comparison_figure(comparison, name))
        return;
    struct estimate old = estimate_named(comparison, OLD, name, !definition);
    struct estimate new = estimate_named(comparison, NEW, name, !definition);
    struct figure_change figure = {
        name,
        definition ? definition->unit : NULL,
        { { old.value, new.value }, noise_between(&old, &new) },
        { old.provenance, new.provenance },
        .is_metric = definition && definition->kind == DEFINITION_METRIC,
        .is_event = !definition,
        .is_comparable = provenances_are_comparable(&old.provenance, &new.provenance),
    };
    g_array_append_val(comparison->figures, figure);
}

struct comparison *comparison_create(struct summary *old, struct summary *new,
                                     const char *const *ignored)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){ { old, new },
                                       { old->repeats, new->repeats },
                                       matching_create(old->result, new->result),
                                       g_array_new(false, false, sizeof(struct figure_change)),
                                       g_array_new(false, false, sizeof(struct finding)),
                                       .strings = g_string_chunk_new(1024) };
    FOR_EACH_SIDE(side)
    {
        const GPtrArray *figures = (side == OLD ? new : old)->figures;
        for (guint i = 0; i < figures->len; i++) {
            const struct figure *figure = figures->pdata[i];
            add_figure(comparison, figure->name, figure->definition);
        }
    }
    FOR_EACH_SIDE(side)
    {
        const GArray *events = comparison->summaries[side]->result->events;
        for (guint i = 0; i < events->len; i++)
            add_figure(comparison, g_array_index(events, struct event_count, i).name, NULL);
    }
    mismatches_find(comparison, ignored);
    return comparison;
}

void comparison_destroy(struct comparison *comparison)
{
    if (!comparison)
        return;
    matching_destroy(comparison->matching);
    g_array_unref(comparison->figures);
    g_array_unref(comparison->findings);
    g_string_chunk_free(comparison->strings);
    g_free(comparison);
}
