/* Rows by region: one for each name, or one for each path of nested names. */
#pragma once

#include "analysis/grouping.h"

#define REGION_FIELDS "inside", "depth"

struct row_key fold_by_name(const struct result *result, uint32_t label);
struct row_key fold_by_label(const struct result *result, uint32_t label);

void describe_region(const struct site *at, struct description *ret);
void describe_nesting(const struct site *at, struct description *ret);

/* Makes `names`, which are a measurement's columns, into those of a table that has figures of its
 * own. With `all`, each has its inclusive value too; otherwise only the leading ones have. */
void region_columns(const struct result *result, const struct grouping *grouping, bool all,
                    GStringChunk *strings, struct names *names);
