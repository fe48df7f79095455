/* Which results belong together. */
#pragma once

#include "store/result.h"

/* NULL if two results can be read together, or else the way in which they differ. */
const char *results_differ(const struct result *a, const struct result *b);

/* The path of the newest other result in a directory that measured the same command in the same
 * way, of whatever build. For g_free. */
MUST_CHECK struct error *results_find_counterpart(const char *directory, const char *path,
                                                  char **ret);

/* The paths of the newest result in a directory and, for each other way of measuring, of the
 * newest that can be read with it. For g_ptr_array_unref. */
MUST_CHECK struct error *results_find_latest(const char *directory, GPtrArray **ret);
