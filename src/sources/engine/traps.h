/* System calls, signals, split locks and page faults, from the ledger into the store. */
#pragma once

#include "sources/engine/misses.h"
#include "sources/engine/objects.h"

/* Whether the engine has to watch for them. */
bool traps_wanted(const struct request *request);
bool traps_need_accesses(const struct request *request);

/* Declares the quantities. NULL unless they were watched. */
struct traps *traps_create(const struct engine_run *run);
void traps_destroy(struct traps *traps); /* accepts NULL */

/* For an edge from LEDGER_SYSCALL on. `scope` is the site's, with the data object of a fault. */
void traps_write(struct traps *traps, struct objects *objects /* or NULL */,
                 const struct miss_site *site, uint32_t scope, const struct edge *edge);
