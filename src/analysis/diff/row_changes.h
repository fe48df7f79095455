/* The rows of two results, matched, with the largest change of the first column first. */
#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/diff/row_matcher.h"

struct row_change {
    struct identity identity;
    const struct row *rows[SIDES]; /* the largest with that identity; one may be NULL */
    struct change changes[];       /* for each column */
};

struct shared_column {
    const struct column *of[SIDES];
    guint indexes[SIDES];
};

struct row_changes {
    const struct grouping *grouping;
    struct row_matcher *matchers[SIDES]; /* which own the rows' identities */
    struct breakdown *sides[SIDES];
    GArray *columns; /* struct shared_column: those of `names` that both results have */
    GPtrArray *rows; /* struct row_change */
};

MUST_CHECK struct error *row_changes_create(const struct comparison *comparison,
                                            const struct grouping *grouping,
                                            const char *const *names, struct row_changes **ret);
void row_changes_destroy(struct row_changes *changes); /* accepts NULL */
DEFINE_SCOPED(row_changes, row_changes_destroy)

static inline const struct shared_column *row_changes_column(const struct row_changes *changes,
                                                             guint index)
{
    return &g_array_index(changes->columns, struct shared_column, index);
}

/* As against a ratio or a level. Inclusive values are sums too, though their rows overlap. */
static inline bool column_is_sum(const struct column *column)
{
    return column->is_additive || (!column->formula && !(column->definition->traits & TRAIT_LEVEL));
}

bool row_has_changed(const struct row_changes *changes, const struct row_change *row);
