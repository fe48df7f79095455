/* What turns misses into time, whichever source counted them. */
#pragma once

#include "sources/source.h"

/* Stores the penalties and roofs that are wanted, measuring them if need be, so call it when the
 * program has ended. `native` is a run at full speed, or NULL if there was none. */
void costs_store(const struct request *request, const struct outcome *native, struct store *store);
