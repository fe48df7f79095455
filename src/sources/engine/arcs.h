/* Writes the engine's call graph into the store (docs/counting.md). */
#pragma once

#include "sources/engine/modules.h"
#include "sources/engine/playback.h"
#include "sources/engine/run.h"

struct arcs;

/* NULL unless the engine followed calls. */
struct arcs *arcs_create(const struct engine_run *run, struct modules *modules);
void arcs_destroy(struct arcs *arcs); /* accepts NULL */

/* Takes the arcs that the graph has counted. `who` and `instructions` are the stretch's. */
void arcs_end_stretch(struct arcs *arcs, const struct flow_graph *graph, struct scope who,
                      uint64_t instructions);

void arcs_end_image(struct arcs *arcs, uint32_t image, const struct flow_graph *graph);
