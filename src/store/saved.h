/* The results that a directory holds. */
#pragma once

#include "store/output.h"

/* The paths of a directory's results, newest first, for g_ptr_array_unref. Fails if it has none. */
MUST_CHECK struct error *saved_results_list(const char *directory, GPtrArray **ret);

/* The newest result in RESULT_DIRECTORY, for g_free. */
MUST_CHECK struct error *saved_results_newest(char **ret);
