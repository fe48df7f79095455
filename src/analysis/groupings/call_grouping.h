/* The grouping by call: a row for each caller and callee of a counted call graph. */
#pragma once

#include "analysis/grouping.h"

#define CALL_FIELDS "caller", "callee", "module"

uint64_t locate_call(const struct site *at, struct row_key *ret);
void describe_call(const struct site *at, struct description *ret);
