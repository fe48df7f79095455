/* What the parts of breakdown.h share. */
#pragma once

#include "analysis/breakdown.h"

/* A quantity that is summed for each row. Slot 0 collects all that no column needs. */
struct slot {
    uint32_t quantity;
    long double divisor;
    long double constant;      /* what every row has; NAN if it is summed */
    unsigned self;             /* for an inclusive value, the slot of its quantity; else 0 */
    unsigned inclusive;        /* the other way round */
    unsigned gaps;             /* the slot that counts where it was not measured, or 0 */
    bool is_counted_inclusive; /* as the source gave it, for a function */
    bool is_level, is_gaps;
    bool is_own;      /* a figure that only this grouping's rows have */
    bool is_unplaced; /* it was counted for other parts of the run than this grouping's labels */
};

static inline const struct slot *slot_at(const struct breakdown *breakdown, unsigned index)
{
    return &g_array_index(breakdown->slots, struct slot, index);
}

/* ---- breakdown_columns.c ---- */

/* Adds nothing if the result has no such values for these rows. */
MUST_CHECK struct error *breakdown_add_column(struct breakdown *breakdown, const char *name);
void column_clear(void *element);

/* 0 unless the grouping's rows have such a figure of their own. */
uint32_t breakdown_own_quantity(const struct breakdown *breakdown, const char *name);
bool breakdown_is_of_run_totals(const struct breakdown *breakdown);

/* ---- breakdown_sums.c ---- */

/* Makes the rows, in no order, in one pass over the result's values. */
MUST_CHECK struct error *breakdown_sum(struct breakdown *breakdown);
