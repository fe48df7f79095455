/* The frames of stacks that no thread is on, under LEDGER_CALLS. Any thread may go on with one, and
 * a runtime such as Go's may have moved it meanwhile. The caller does not hold the lock. */
#pragma once

#include "engine/model/call_frames.h"

struct fibre {
    struct call_frame *top; /* NULL if there is no fibre */
    uintptr_t base;
};

/* Returns one that the caller must drop, or none: the oldest of many in the same state has ended.
 */
struct fibre fibres_park(struct fibre left);

/* Takes the fibre whose top frame returns with this rsp, or has just. */
struct fibre fibres_take_in_place(uintptr_t rsp);

/* The same, or one that has been moved so that its top frame returns to `target` through `slot`. */
struct fibre fibres_take_resumed(uintptr_t rsp, uintptr_t slot, uintptr_t target);

/* Takes the fibre that has rsp between its frames. Slow. */
struct fibre fibres_take_holding(uintptr_t rsp);
