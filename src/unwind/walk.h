/* What the parts of the unwinder share. */
#pragma once

#include "unwind/unwind.h"

#include <elfutils/libdw.h>
#include <string.h>

struct walk {
    const struct unwind_target *target;
    struct registers registers; /* of the current frame */
    struct stack_frame frame;
    struct binary *binary;
    uint64_t return_slot;
    bool lacked_memory;
};

static inline bool walk_read(struct walk *walk, uint64_t address, uint64_t *ret)
{
    const struct unwind_target *target = walk->target;
    size_t size = walk->registers.machine->word_size;
    uint64_t offset = address - target->stack_start;
    *ret = 0;
    if (offset < target->stack_size && target->stack_size - offset >= size) {
        if (size == sizeof(uint64_t))
            memcpy(ret, target->stack + offset, sizeof(uint64_t));
        else
            memcpy(ret, target->stack + offset, sizeof(uint32_t));
        return true;
    }
    if (target->read && target->read(target->context, address, ret, size))
        return true;
    walk->lacked_memory |= address >= target->stack_start;
    return false;
}

struct rule_expression {
    const Dwarf_Op *operations;
    size_t count;
};

/* The value of a DWARF expression; or with `is_location`, the value that is where it points. */
bool rule_evaluate(struct walk *walk, struct rule_expression expression, uint64_t cfa,
                   bool is_location, uint64_t *ret);

/* Whether `address` is in a known x86-64 function that has not pointed rbp at a frame of its own.
 */
bool frame_pointer_is_unset(struct binary *binary, uint64_t address);

/* Sets the frame pointer of an x86-64 frame whose rules need it, if the stack bears it out. */
bool frame_pointer_recover(struct walk *walk);
