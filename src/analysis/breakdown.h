/* A result's values divided into rows, largest first. */
#pragma once

#include "analysis/paths.h"
#include "analysis/summary.h"

#include <math.h>

#define INCLUSIVE_SUFFIX ".inclusive"

struct column {
    const struct definition *definition;
    struct provenance provenance; /* of the rows, which may be weaker than the total's */
    struct formula *formula;      /* NULL for a quantity */
    bool is_additive;
    double of_nothing;          /* a metric's value where all its sums are 0, as in most rows */
    struct definition *made_up; /* `definition`, for an inclusive value or an event */
    unsigned *slots;            /* where in row.sums its quantity, or each input, is */
};

struct row {
    struct row_key key;
    struct place place;
    long double rank;            /* the first column's value */
    struct row *next_part;       /* in breakdown.parts: this row's largest part, or a part's next */
    uint32_t label, label_count; /* see struct site */
    uint32_t slice;              /* see breakdown_create_unranked; else 0 */
    uint32_t digest_hint;        /* while it is summed */
    uint64_t sums[];
};

struct breakdown {
    struct summary *summary;
    const struct grouping *grouping;
    GArray *columns;
    GPtrArray *rows;
    GArray *slots;
    guint left_out; /* rows that a report has cut off, and their sum in the first column */
    long double left_out_sum;
    struct breakdown *parts;      /* by grouping->parts; or NULL */
    struct paths *paths;          /* for rows by stack, and for inclusive values; or NULL */
    const uint32_t *slice_of_run; /* or NULL */
};

/* Of `names`, those become columns that the result has for rows. The first one sorts.
 * QUANTITY.inclusive counts a value once for each row that is anywhere on its stack. */
MUST_CHECK struct error *breakdown_create(struct summary *summary, const struct grouping *grouping,
                                          const char *const *names, struct breakdown **ret);
/* The same without parts, and in no order. `slice_of_run` is NULL, or puts each run, by its number,
 * in a slice from 0 to the number of runs. A key then has a row in each slice, rows come by slice,
 * and none is added for what only the totals have. */
MUST_CHECK struct error *breakdown_create_unranked(struct summary *summary,
                                                   const struct grouping *grouping,
                                                   const char *const *names,
                                                   const uint32_t *slice_of_run,
                                                   struct breakdown **ret);
void breakdown_destroy(struct breakdown *breakdown); /* accepts NULL */
DEFINE_SCOPED(breakdown, breakdown_destroy)

static inline const struct column *breakdown_column(const struct breakdown *breakdown, guint index)
{
    return &g_array_index(breakdown->columns, struct column, index);
}

/* In the column's unit; NAN where a metric has no value. */
long double breakdown_value(const struct breakdown *breakdown, const struct row *row, guint column);

/* The order of rows whose second column is urgent. Idle threads can wait for as long as they like,
 * so the first counts for little. */
static inline long double urgency_of(long double first, long double second)
{
    return (isnan(first) ? 0 : fabsl(first)) / 100 + (isnan(second) ? 0 : fabsl(second));
}

/* Release with SCOPED(description). */
struct description breakdown_describe(const struct breakdown *breakdown, const struct row *row,
                                      enum demangle_detail detail);
