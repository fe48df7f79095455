/* How far chance can move a row between two results. */
#pragma once

#include "analysis/diff/row_changes.h"

/* Sets the noise of each change for which it can be known: from repeated runs, or else from the
 * number of samples. */
MUST_CHECK struct error *row_noise_estimate(struct row_changes *changes,
                                            const struct comparison *comparison);
