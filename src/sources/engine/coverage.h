/* Sets what ran against all the functions, lines and branches of a file (docs/counting.md). */
#pragma once

#include "sources/engine/modules.h"
#include "sources/engine/run.h"

struct coverage;

/* NULL unless the request wants it. */
struct coverage *coverage_create(const struct engine_run *run);

/* Instructions in [start, end) ran. */
void coverage_note_run(struct coverage *coverage, const struct code_module *module, uint64_t start,
                       uint64_t end);
void coverage_note_branch(struct coverage *coverage, const struct code_module *module,
                          uint64_t address, bool was_taken, bool fell_through);

/* Stores the values, and destroys `coverage`, which may be NULL. */
void coverage_finish(struct coverage *coverage);
