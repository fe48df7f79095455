/* What one x86-64 instruction adds to each quantity. The answer never depends on a displacement or
 * an immediate, so one instruction can stand for all of its shape. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/quantities.h"

enum {
    ISA_MAX_WEIGHTS = 27
};

/* The quantity grows by executions * per_execution + units * per_unit (see isa/scaling.h). */
struct isa_weight {
    uint16_t quantity; /* enum isa_quantity; at most once in an instruction */
    uint16_t per_execution, per_unit;
};

struct isa_instruction {
    uint8_t length;
    bool is_conditional_branch;
    uint8_t weight_count;
    struct isa_weight weights[ISA_MAX_WEIGHTS];
};

/* Classifies the instruction that starts at `bytes`. One that cannot be decoded is unclassified,
 * and its length is taken to be `size`, up to 15. Any thread may call this.
 *
 * ISA_CALLS is given to the call instruction, since the bytes do not name the function entered. */
void isa_classify(const uint8_t *bytes, size_t size, struct isa_instruction *ret);
