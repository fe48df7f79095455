/* The order of a report's rows, and where they are cut off. */
#pragma once

#include "analysis/breakdown.h"

/* All zero leaves rows as they are. */
struct arrangement {
    const char *sort; /* the column that goes first, or NULL */
    bool by_name, is_reversed, is_cumulative;
    double min_share; /* percent of the total that a row must have */
    double up_to;     /* percent that the largest rows are to reach together; 0 for all */
};

/* What is left out is counted in rows->left_out. */
MUST_CHECK struct error *arrange_rows(const struct arrangement *arrangement,
                                      struct breakdown *rows);

/* What a column's rows are shares of, or NAN if they are no shares of anything. */
long double column_total(const struct breakdown *rows, const struct column *column);
long double rows_total(const struct breakdown *rows); /* that of the first */

typedef bool row_test(struct breakdown *rows, const struct row *row, void *context);
void rows_keep(struct breakdown *rows, row_test *test, void *context); /* in their order */

/* Whether it has no value but 0. */
bool row_is_empty(const struct breakdown *rows, const struct row *row);

/* Adds the row to `sum`, and returns that as a share of `total`. */
long double cumulative_percent(long double *sum, const struct row *row, long double total);
