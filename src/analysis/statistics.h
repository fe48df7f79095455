/* How a column varies over a result's intervals. */
#pragma once

#include "analysis/breakdown.h"

/* Intervals in which a metric has no value are left out. With none, the figures are NAN. */
struct statistics {
    guint count;
    long double mean, deviation, minimum, maximum; /* the deviation is the sample's; 0 of one */
};

/* `rows` are by interval. */
struct statistics statistics_of(const struct breakdown *rows, guint column);

/* Divides the intervals into at most `count` runs, and gives each one's mean, or NAN. Returns how
 * many there are. */
guint statistics_outline(const struct breakdown *rows, guint column, guint count, long double *ret);
