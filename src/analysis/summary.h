/* A result with the definitions that give it meaning: its totals, metrics and findings. */
#pragma once

#include "analysis/filter.h"
#include "plan/formula.h"
#include "store/result.h"

/* A quantity's total, or a metric over totals. */
struct figure {
    const char *name;
    const struct definition *definition; /* a blank one, if only the result knows the name */
    long double value;                   /* in the definition's unit; NAN if unavailable */
    struct provenance provenance;
    bool is_lower_bound; /* a rate over a time that is longer than the program's own */
};

struct summary {
    struct result *result;
    unsigned repeats;      /* how many runs of the program its sums are of; see repeats.h */
    struct filter *filter; /* owned; narrows every breakdown. Usually NULL */
    struct digest *digest; /* owned; what the last breakdown by function has left, or NULL */
    struct definitions *definitions;
    const struct definition *measurement; /* made up, if the result's is not known */
    struct calculator *calculator;
    struct names shown; /* what the measurement names, with the quantities behind that */
    GPtrArray *figures; /* those, and then the other quantities that the result has */
    GArray *findings;   /* struct finding, gravest first */
    GHashTable *figures_by_name;
    unsigned checked_events, checked_rules; /* how many the checks had */
    const char *checked_cpu;                /* what they took the CPU to be, or NULL */
};

/* `definition_paths` are files to read besides those stored in the result. */
MUST_CHECK struct error *summary_open(const char *path, const char *const *definition_paths,
                                      struct summary **ret);

struct summary_options {
    const char *const *definition_paths;
    const char *cpu;  /* for the checks, or NULL to take the result's */
    const char *name; /* of the file in commands that findings suggest, or NULL for its path */
};

MUST_CHECK struct error *summary_open_with(const char *path, const struct summary_options *options,
                                           struct summary **ret);
void summary_close(struct summary *summary); /* accepts NULL */
DEFINE_SCOPED(summary, summary_close)

/* NULL unless `name` is among summary->figures. */
const struct figure *summary_figure(const struct summary *summary, const char *name);

/* Stands for the definition of a name that only a result knows. */
extern const struct definition blank_quantity;

/* Whether a stored quantity belongs to the rows of regions or marks alone (store/model.h). */
bool quantity_is_own_figure(const char *name);

/* What a stored whole number is divided by, to be in the quantity's unit. */
long double quantity_divisor(const struct definition *quantity);

/* The provenance of a value that is computed from two others. */
struct provenance provenance_weakest(struct provenance a, struct provenance b);

const char *origin_name(enum origin origin);
const char *severity_name(enum severity severity);

/* Whether a figure includes the cost of the engine. */
bool figure_is_inflated(const struct figure *figure);
