/* What to do when most of a table by function has no names. */
#pragma once

#include "analysis/breakdown.h"

/* NULL unless one module's nameless code among `shown` (struct row) has over half of `total`.
 * For g_free. */
char *naming_hint(const struct breakdown *rows, const GPtrArray *shown, long double total);
