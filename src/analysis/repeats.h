/* A result of --repeat, or of a merge, holds sums. These give what one run has. */
#pragma once

#include "analysis/summary.h"

/* The ranks of a parallel job are together one run of it. */
unsigned result_count_repeats(const struct result *result);
bool run_is_in_first_repeat(const struct result *result, uint32_t run);

/* Whether it is, or is computed from, a quantity that a place has once in however many runs. */
bool definition_has_flags(const struct definitions *definitions,
                          const struct definition *definition);

/* What sums of a figure are divided by. Coverage is that of all runs together. */
unsigned summary_repeats_of(const struct summary *summary, const struct definition *definition);

bool definition_is_sum(const struct definition *definition);

/* The mean of a run, if `value` is a sum. */
long double summary_per_run(const struct summary *summary, const struct definition *definition,
                            long double value);
