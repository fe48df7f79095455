/* The measurement of a result that has none that is known here, such as an import: it shows every
 * quantity that the result has, and every metric that those give. */
#pragma once

#include "plan/definitions.h"
#include "store/result.h"

/* It belongs to `definitions`. */
MUST_CHECK struct error *improvise_measurement(struct definitions *definitions,
                                               const struct result *result,
                                               const struct definition **ret);

/* A measurement by interval also gets a column for each -e event of the result. */
void improvise_series(struct definitions *definitions, const struct result *result,
                      const struct definition *measurement);
