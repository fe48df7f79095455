/* Opens a file that anyone may have made as a database in which nothing can run, after SQLite's
 * "Defense Against The Dark Arts". Private to the store. */
#pragma once

#include "store/result.h"

/* Sets result->database and result->size. */
MUST_CHECK struct error *admit_result(struct result *result);
