/* The frames that a thread has open under LEDGER_CALLS. The runtime keeps them, and translated code
 * opens and closes the plain ones itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct call_frame {
    struct call_frame *outer;
    struct call_frame *inner; /* stays linked when it is popped, for the next call */
    uintptr_t slot;           /* of its return address */
    const struct arc *arc;
    union {
        uintptr_t base;   /* in a bottom frame: the highest rsp of its stack or handler */
        uint64_t *timing; /* in any other: its arc's counters, or `untimed` */
    };
    uint64_t *depth;
};

struct thread_calls {
    struct call_frame *top, *spare; /* `top` is NULL without LEDGER_CALLS */
    uint64_t *slab;
    uint64_t *untimed; /* counters that nobody reads */
    bool counting;
    uint64_t stopped_at; /* the instructions counted, while it is not counting */
    uintptr_t base;      /* the highest rsp of the current stack */
    unsigned handlers;
    uintptr_t rsp_before, rsp_after; /* translated code leaves these when it loads rsp from afar */
};

/* The slot of a frame that stands for the bottom of a stack or of a signal handler. */
#define NEVER_POPPED UINTPTR_MAX

static inline bool frame_is_bottom(const struct call_frame *frame)
{
    return frame->slot == NEVER_POPPED;
}
