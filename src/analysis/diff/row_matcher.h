/* One result's rows, by their identities. Each is worked out once, since that takes longer than
 * the sums. */
#pragma once

#include "analysis/diff/matching.h"

struct row_matcher;

struct row_matcher *row_matcher_create(const struct matching *matching, enum side side,
                                       const struct grouping *grouping);
void row_matcher_destroy(struct row_matcher *matcher); /* accepts NULL */
DEFINE_SCOPED(row_matcher, row_matcher_destroy)

/* Like breakdown_create_unranked, but rows with one identity, such as a function and its clones,
 * are one. Where adding them up gives the same, that is left to the caller. */
MUST_CHECK struct error *row_matcher_sum(struct row_matcher *matcher, struct summary *summary,
                                         const char *const *names, const uint32_t *slice_of_run,
                                         struct breakdown **ret);

struct match_of_row {
    struct identity identity;
    struct row_change *change; /* the caller's, and NULL at first */
};

/* `rows` are from row_matcher_sum. Lasts as long as the matcher. */
struct match_of_row *row_matcher_find(struct row_matcher *matcher, const struct breakdown *rows,
                                      const struct row *row);
