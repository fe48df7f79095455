/* Turns a measurement into a request, and chooses the source that will serve it here. */
#pragma once

#include "plan/definitions.h"
#include "plan/wishes.h"

struct plan {
    const struct definitions *definitions;
    const struct definition *measurement;
    /* The caller fills in the command and the options; plan_prepare does the rest. */
    struct request request;
    const char *forced_source; /* a source's name, or NULL to choose */
    bool timed;
    int repeats; /* 0 for one run */

    const struct source *source;
    struct names quantities;
    struct wishes wishes;
    char **attached_command;
};

/* A plan with no option set. */
struct plan plan_create(const struct definitions *definitions, const struct definition *measurement,
                        const char *const *command);

/* Checks all that can be checked before the program starts. */
MUST_CHECK struct error *plan_prepare(struct plan *plan);
void release_plan(struct plan *plan);

/* Runs the program and fills the store. `ret` is the status with which assay should exit. */
MUST_CHECK struct error *plan_execute(struct plan *plan, struct store *store, int *ret);

/* Whether `source` can give `quantity`. Every run has the kernel's figures. */
bool plan_source_gives(const char *source, const struct definition *quantity);

/* The sources of this build, from the cheapest to the dearest, and ending in NULL. */
extern const struct source *const plan_sources[];

/* Whether `source` can give every quantity that `measurement` requires. */
bool plan_source_suits(const struct definitions *definitions, const char *source,
                       const struct definition *measurement);

/* Whether counters will do where the engine is ruled out: they then need give only the first
 * quantity that `measurement` requires. */
bool plan_counters_will_do(const struct definitions *definitions,
                           const struct definition *measurement);
