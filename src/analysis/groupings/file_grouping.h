/* The groupings by source file and by its directory. */
#pragma once

#include "analysis/grouping.h"

uint64_t locate_file(const struct site *at, struct row_key *ret);
uint64_t locate_directory(const struct site *at, struct row_key *ret);
void describe_file(const struct site *at, struct description *ret); /* for both */
