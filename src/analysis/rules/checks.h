/* Whether a result's counts can be believed (docs/validate.md). */
#pragma once

#include "analysis/summary.h"

/* Appends to summary->findings. Our own rules are all about counters, so a result without any
 * is only shown to the user's. */
MUST_CHECK struct error *checks_run(struct summary *summary, const struct summary_options *options);
