/* From the engine's objects to the labels of `--by data`. Objects that a user would call one thing,
 * in whichever process, are one datum. */
#pragma once

#include "sources/engine/modules.h"
#include "sources/engine/run.h"

struct objects;

struct objects *objects_create(const struct engine_run *run, struct modules *modules);

/* Completes the labels, and destroys `objects`. */
void objects_finish(struct objects *objects);

/* NULL if the object's record is damaged. */
struct datum *objects_find(struct objects *objects, uint32_t image, const struct flow_graph *graph,
                           uint32_t number);

/* What instruction fetches are charged to. */
struct datum *objects_code(struct objects *objects);

/* The number of `who` with the datum's label added. `plain` is the number of `who` itself. */
uint32_t objects_scope(struct objects *objects, struct datum *datum, const struct scope *who,
                       uint32_t plain);

uint32_t objects_label(struct objects *objects, struct datum *datum);
const char *datum_name(const struct datum *datum);
/* Sets `ret` if `datum`, which may be NULL, is named after a call. */
void datum_find_call(const struct datum *datum, struct stack_frame *ret);

/* Takes in the sizes that an image's stretches gave. */
void objects_end_image(struct objects *objects, uint32_t image, const struct flow_graph *graph);
