/* The runtime's side of the cache, TLB and branch models. Without a model, none of it does
 * anything. */
#pragma once

#include "engine/runtime/thread.h"

/* Between these, thread->guest has the guest's own values of the stolen registers. */
void models_enter_runtime(struct thread *thread);
void models_leave_runtime(struct thread *thread);

/* Brings the counters up to date, before they change hands or the thread may end. */
void models_settle(struct thread *thread);

/* Whether a fault came only from a full log of branches. */
bool models_absorb_fault(const struct thread *thread, uintptr_t address);

/* With LEDGER_MODEL_FAULTS: a rep is about to run. */
void models_begin_repeat(struct thread *thread, uint64_t address_mask);

/* Feeds the model the rounds of the rep that has just ended or been interrupted. */
void models_finish_repeat(struct thread *thread, uint64_t rounds);

enum memory_change {
    MEMORY_MAPPED,
    MEMORY_UNMAPPED,
    MEMORY_EMPTIED,
};

/* Needs the lock. */
void models_forget(struct thread *thread, uintptr_t start, uintptr_t end,
                   enum memory_change change);

/* Before a fork. Needs the lock. */
void models_note_fork(struct thread *thread);
