/* From a thread's registers and stack memory to its frames: through .eh_frame, and by frame
 * pointers where code has no rules, as generated code has not. */
#pragma once

#include "base/scoped.h"
#include "store/model.h"
#include "unwind/registers.h"

#include <glib.h>

struct binary;

enum {
    MAX_STACK_DEPTH = 1 << 14 /* a deeper stack is cut */
};

struct unwind_target {
    /* False unless `pc` is in executable memory. Sets the place as the store wants it, and the
     * module's binary or NULL. A binary must stay open as long as the unwinder is used. */
    bool (*locate)(void *context, uint64_t pc, struct stack_frame *frame, struct binary **binary);

    /* A copy of the memory at `stack_start`; it may be empty. */
    const uint8_t *stack;
    uint64_t stack_start;
    size_t stack_size;
    /* Reads what is outside that copy, at most 8 bytes at a time. May be NULL. */
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);

    void *context;
    /* May be NULL. Gets a uint64_t for each frame: where in memory the call left its return
     * address, or 0 if that is not known or there was no call. */
    GArray *return_slots;
};

enum stack_end {
    STACK_WHOLE,         /* it reaches the entry point of the program or thread */
    STACK_OUT_OF_MEMORY, /* it goes on in memory that could not be read */
    STACK_LOST,          /* no rule, frame pointer or known register leads further */
};

/* Holds the rules of every address that it has seen. One thread at a time may use it. */
struct unwinder *unwinder_create(void);
void unwinder_destroy(struct unwinder *unwinder); /* accepts NULL */
DEFINE_SCOPED(unwinder, unwinder_destroy)

/* Appends to `frames` (struct stack_frame), innermost first, as store_stack takes them. There is at
 * least one. A caller's address is that of the last byte of its call. Registers other than pc and
 * sp may be unknown, as they are for a thread that is seen through /proc. */
enum stack_end unwind(struct unwinder *unwinder, const struct unwind_target *target,
                      const struct registers *registers, GArray *frames);
