/* How two runs differ in other things than the program. */
#pragma once

#include "analysis/diff/comparison.h"

/* Fills in comparison->findings and comparison->is_comparable. */
void mismatches_find(struct comparison *comparison, const char *const *ignored);
