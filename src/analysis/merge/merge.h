/* Joins results into one that has all their runs (docs/mpi.md). */
#pragma once

#include "store/store.h"

/* Holds the first result and one other at a time. `store` is empty, and is left to be committed. */
MUST_CHECK struct error *merge_results(const char *const *paths, struct store *store);
