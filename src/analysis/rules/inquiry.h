/* One rule of advice on one result: the rows worth a look, the facts that only advice has, and what
 * a gain is worth. */
#pragma once

#include "analysis/rules/caller_grouping.h"
#include "analysis/rules/dossier.h"
#include "plan/rules.h"

struct inquiry {
    struct summary *summary;
    const struct dossier *dossier;
    bool wants_all;          /* gains below a rule's `least` too */
    enum line_sources lines; /* for the locator */
    struct locator *locator; /* once a rule has had rows */

    /* Of the rule at hand. */
    const struct rule *rule;
    const struct grouping *grouping;
    struct caller_grouping *callers; /* with `callees` */
    struct foci *foci;               /* with a `weight` */
    struct foci *inclusive;          /* with `callees` in a call graph */
    struct foci *executions;         /* with row.per_execution in `when` */
    struct foci *cpu_times;          /* by thread, with row.working_threads in `when` */
    GHashTable *works;               /* with `foci`: what peers.c has worked out about each */
    const struct grouping *by_thread;
};

void release_inquiry(struct inquiry *inquiry);

/* Forgets the last rule. Returns false if the result lacks this one's weight. */
bool inquiry_begin(struct inquiry *inquiry, const struct rule *rule);

/* Sets inquiry->grouping. `total_gain` is the gain over the totals, or NAN; `ret` is false if no
 * row's part of it can be worth a look. */
MUST_CHECK struct error *inquiry_find_rows(struct inquiry *inquiry, double total_gain, bool *ret);

/* How many repeats of the program a row's sums are of. */
unsigned inquiry_runs_in_row(const struct inquiry *inquiry);

/* Whether a row is among those that the rule is tried on. Of rows that each repeat has for itself,
 * such as threads, only the first repeat's are. */
bool inquiry_admits(const struct inquiry *inquiry, const struct row *row);

struct worth {
    double seconds, percent; /* NAN if not known */
    double profiled_seconds; /* what a profile gives the row's functions, if that bounds it */
    bool is_enough;
};

/* These take NULL for the totals. */
struct worth inquiry_weigh(const struct inquiry *inquiry, const struct row *row, double gain);
struct location inquiry_locate(const struct inquiry *inquiry, const struct row *row);
double inquiry_number(const struct inquiry *inquiry, const struct row *row, enum fact fact);
char *inquiry_text(const struct inquiry *inquiry, const struct row *row, enum fact fact);

/* A rule that asks about chased loads is about those alone. */
struct location inquiry_locate_focus(const struct inquiry *inquiry, const struct focus *focus);

/* A quantity from the other results; or NAN. */
double inquiry_borrow(const struct inquiry *inquiry, const struct breakdown *rows,
                      const struct row *row, const char *quantity);
