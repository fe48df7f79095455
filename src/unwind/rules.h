/* The unwind rules of one address, in a form that is quick to apply, and a cache of them. */
#pragma once

#include "unwind/walk.h"

enum saving {
    SAVED_AT_OFFSET, /* from the CFA, which is the caller's stack pointer */
    SAVED_IN_REGISTER,
    SAVED_BY_EXPRESSION,
    SAVED_AS_OFFSET, /* the value is the CFA plus the offset */
};

struct saved_register {
    uint8_t number;
    uint8_t how;      /* enum saving */
    int32_t argument; /* the offset, the register, or the count of operations */
    const Dwarf_Op *operations;
};

struct rules {
    const struct binary *binary;
    uint64_t address;
    bool exist, is_outermost, is_signal_frame;
    bool lacks_frame_pointer; /* set only where no rules exist */
    uint8_t return_column;
    uint8_t cfa_register; /* with cfa_offset, unless there is cfa_expression */
    uint8_t saved_count;
    int32_t cfa_offset;
    struct rule_expression cfa_expression;
    struct saved_register saved[];
};

const struct rules *rules_find(struct unwinder *unwinder, const struct machine *machine,
                               struct binary *binary, uint64_t address);

/* Whether their function can return, and so cannot be where a stack begins. */
bool rules_expect_caller(struct unwinder *unwinder, const struct rules *rules,
                         struct binary *binary);
