/* From a place, which may be deep in a library, to the programmer's own line that led there. */
#pragma once

#include "analysis/focus.h"
#include "analysis/originals.h"

/* What is not known is NULL or 0. */
struct location {
    char *function;
    char *holder; /* the function that `function` is inlined in */
    char *module, *file;
    uint32_t line;
    char *data;        /* a variable, allocation or lock */
    bool is_own;       /* it is outside the system's libraries and headers */
    bool is_allocated; /* `data` is named after the call that made it */
};

void release_location(struct location *location);

struct locator {
    struct result *result;
    struct originals originals;
    GStrv system_files, system_symbols;
    bool *is_system, *is_spinning, *is_kernel; /* by module */
    const struct grouping *by_function;
    struct foci *entries; /* calls by function, if the result has a call graph without paths */
};

/* Opens the result's lines. */
MUST_CHECK struct error *locator_create(struct result *result, enum line_sources sources,
                                        struct locator **ret);
void locator_destroy(struct locator *locator); /* accepts NULL */
DEFINE_SCOPED(locator, locator_destroy)

/* The line and the data with the most weight. */
struct location locator_locate(struct locator *locator, const struct focus *focus);

/* Rows by the programmer's function that calls one of some functions, directly or through
 * libraries. In a result without stacks, all those functions together are one row. */
struct caller_grouping {
    struct grouping grouping;
    struct locator *locator;
    GStrv patterns;
    GHashTable *verdicts; /* by symbol */
    bool is_counted;      /* the stacks are those of a call graph */
    uint8_t *module_verdicts;
};

/* `patterns` are of symbols, and spaces or commas separate them. */
struct caller_grouping *caller_grouping_create(struct locator *locator, const char *patterns);
void caller_grouping_destroy(struct caller_grouping *grouping); /* accepts NULL */
DEFINE_SCOPED(caller_grouping, caller_grouping_destroy)

/* The name of the one of those functions that a place is in or below; for g_free. */
char *caller_grouping_callee(const struct caller_grouping *grouping, struct place place);
