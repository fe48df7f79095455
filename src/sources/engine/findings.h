/* What the user must know to trust the counts. */
#pragma once

#include "sources/engine/values.h"

/* The engine's own account of why it gave up, or NULL if it did not. */
MUST_CHECK struct error *findings_engine_failure(const struct ledger *ledger);

void findings_store(const struct engine_run *run, const struct sightings *sightings);
