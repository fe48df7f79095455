/* What is said of a data object, and of a line that threads share, from the facts of its label. */
#pragma once

#include "analysis/grouping.h"

#define DATA_FIELDS "kind", "size", "blocks", "function", "module", "file", "line_number", "via"
#define SHARING_FIELDS "kind", "data", "offset", "address", "threads", "writers"

void describe_data(const struct site *at, struct description *ret);
void describe_sharing(const struct site *at, struct description *ret);
