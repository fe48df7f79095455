/* Rows by the programmer's function that calls one of some functions, directly or through
 * libraries. In a result without stacks, all those functions together are one row. */
#pragma once

#include "analysis/rules/locator.h"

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
