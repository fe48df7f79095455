/* LEDGER_CALLS: follows each thread's frames, for the arcs of ledger_events.h. The model's clock is
 * then the number of instructions that the thread has run. Otherwise none of this does anything. */
#pragma once

#include "engine/runtime/thread.h"
#include "engine/translator/call_events.h"

void calls_setup(void);

/* What switch_events calls. */
void calls_serve_call(uintptr_t rsp, uint64_t clock, struct call_event *event, uintptr_t rax);
void calls_serve_tail_call(uintptr_t rsp, uint64_t clock, struct call_event *event, uintptr_t rax);
void calls_serve_return(uintptr_t rsp, uint64_t clock);
void calls_serve_far_call(uintptr_t rsp, uint64_t clock);
void calls_serve_far_jump(uintptr_t rsp, uint64_t clock, struct call_event *event, uintptr_t rax);
void calls_serve_far_return(uintptr_t rsp, uint64_t clock);

/* A thread starts at its rip; `entered` says that this counts as a call. */
void calls_start(struct thread *thread, bool entered);
void calls_end(struct thread *thread);

/* Closes every open frame in the counters, and opens them again: around a tally. */
void calls_suspend(struct thread *thread);
void calls_resume(struct thread *thread);

/* The child of a fork has its parent's frames, and has run nothing. */
void calls_restart(struct thread *thread);

/* The guest's registers are now those at the start of a handler, or after its end. */
void calls_enter_handler(struct thread *thread);
void calls_leave_handler(struct thread *thread);

/* The thread may just have started or stopped counting. */
void calls_note_counting(struct thread *thread);
