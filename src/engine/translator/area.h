/* What translated code finds through its GS base. Code is shared by all threads; this is not.
 *
 *   below the slab   the model, if there is one
 *   below the area   the slab of counters
 *   below the base   struct gs_area
 *   above the base   the window: 4 GiB in which each slot of the guest's stack has a twin at
 *                    gs:[esp], holding the host address that a return there should go to
 *
 * Assembly includes this file too. */
#pragma once

#define GS_AREA_SIZE 4096
#define GS_THREAD (-GS_AREA_SIZE)
#define GS_EXIT_RSP (-GS_AREA_SIZE + 8)
#define GS_STACK_TOP (-GS_AREA_SIZE + 24)
#define GS_MODELS (-GS_AREA_SIZE + 32)
#define GS_RESUME (-GS_AREA_SIZE + 16)

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

#include "engine/model/call_frames.h"
#include "engine/support/sys.h"

#define FIRST_STOLEN R9
#define WINDOW_SIZE (4 * GIB + PAGE) /* a misaligned slot may cross the end */

struct gs_area {
    struct thread *thread;
    uint64_t exit_rsp, resume, stack_top;
    struct models *models;
    const char *probe_routine;
    const char *event_routines[6];    /* by enum call_event_kind */
    uint32_t exit_offset, exit_arena; /* which struct exit was taken */

    /* Spills. They never go to the guest's stack, whose red zone is in use. */
    uint64_t lookup_rax, lookup_rcx; /* while an indirect branch looks for its target */
    uint64_t flags_rax;              /* while rax holds the flags */
    uint64_t borrowed;               /* while a register holds an address */
    uint64_t scratch;                /* for a few instructions that cannot fault */
    uint64_t units;                  /* rcx or a mask, from before an instruction */

    uint64_t clock;           /* while its register is lent to the guest */
    struct probe *repeats[2]; /* of the rep that is running, by tier */

    /* The rest follows the thread from one area to another. */
    struct thread_calls calls;
    struct gs_guest {
        uint64_t stolen[3];    /* from FIRST_STOLEN on; see stolen.h */
        uint64_t scope_wanted; /* not 0 outside the scope of --only */
        uint64_t scope_rsp;    /* the slot of the return address that ends the scope */
        uint64_t gs_base;
        uint64_t *rseq_cs;     /* the guest's own field, or no_rseq_cs */
        uint64_t hidden_masks; /* MXCSR exception masks that the guest set and we cleared */
        uint64_t revealed;     /* not 0 while MXCSR is as the guest set it */
    } guest;
};

_Static_assert(offsetof(struct gs_area, thread) == GS_THREAD + GS_AREA_SIZE, "layout");
_Static_assert(offsetof(struct gs_area, exit_rsp) == GS_EXIT_RSP + GS_AREA_SIZE, "layout");
_Static_assert(offsetof(struct gs_area, resume) == GS_RESUME + GS_AREA_SIZE, "layout");
_Static_assert(offsetof(struct gs_area, stack_top) == GS_STACK_TOP + GS_AREA_SIZE, "layout");
_Static_assert(offsetof(struct gs_area, models) == GS_MODELS + GS_AREA_SIZE, "layout");

#define GS_OFFSET(field) ((int64_t)offsetof(struct gs_area, field) - GS_AREA_SIZE)

/* Fixed at start-up. */
extern size_t slab_size, model_size;
extern uint16_t stolen_registers;
extern bool predict_returns; /* whether there are windows */

/* Set under the lock, at most once: from then on every landing keeps the flags. */
extern bool returns_carry_flags;

static inline int64_t gs_counter_offset(uint32_t counter)
{
    return (int64_t)(counter * sizeof(uint64_t)) - (int64_t)slab_size - GS_AREA_SIZE;
}

static inline int64_t gs_model_offset(void)
{
    return gs_counter_offset(0) - (int64_t)model_size;
}
#endif
