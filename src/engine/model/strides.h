/* What a miss that repeats its instruction's stride says about the order of traversal. */
#pragma once

#include "engine/model/model.h"

/* For the queued miss at `index`. */
void strides_count(struct hierarchy *own, unsigned index, uint32_t stride, bool hit_second,
                   uint64_t *counters);
