/* Two results side by side. Where a result has repeated runs, every value is the mean of one. */
#pragma once

#include "analysis/diff/matching.h"
#include "analysis/repeats.h"

struct change {
    long double values[SIDES]; /* NAN if unavailable */
    long double noise; /* a difference up to this may be chance, at 95%; NAN if that is unknown */
};

static inline long double change_difference(const struct change *change)
{
    return change->values[NEW] - change->values[OLD];
}

/* Of the old value; infinite if that is 0 and the new one is not. */
long double change_percent(const struct change *change);
/* False if the noise is not known. */
bool change_is_noise(const struct change *change);

struct figure_change {
    const char *name, *unit;
    struct change change;
    struct provenance provenances[SIDES];
    bool is_metric, is_event;
    bool is_comparable; /* false if the two come from different kinds of source */
};

struct comparison {
    struct summary *summaries[SIDES]; /* borrowed */
    unsigned repeats[SIDES];
    struct matching *matching;
    GArray *figures;  /* struct figure_change: totals and metrics, and then raw events */
    GArray *findings; /* struct finding: how the runs differ, gravest first */
    bool is_comparable;
    GStringChunk *strings;
};

/* `ignored` names the differences between the runs that the user accepts. */
struct comparison *comparison_create(struct summary *old, struct summary *new,
                                     const char *const *ignored);
void comparison_destroy(struct comparison *comparison); /* accepts NULL */
DEFINE_SCOPED(comparison, comparison_destroy)

const struct figure_change *comparison_figure(const struct comparison *comparison,
                                              const char *name); /* or NULL */

/* Whether values from these two sources mean the same. */
bool provenances_are_comparable(const struct provenance *a, const struct provenance *b);
