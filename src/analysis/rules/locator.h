/* From a place, which may be deep in a library, to the programmer's own line that led there. */
#pragma once

#include "analysis/originals.h"
#include "analysis/rules/focus.h"

enum {
    MAX_FRAMES = 256 /* callers beyond are not followed */
};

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

/* The key of the programmer's function that a place is in or below. */
struct row_key locator_own_function(struct locator *locator, struct place place);

/* Takes the line of `place` instead, which need have no values, if that is the programmer's. */
void locator_move_to_line(struct locator *locator, struct place place, struct location *location);
