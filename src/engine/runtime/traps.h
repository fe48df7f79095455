/* Counts system calls and signals for LEDGER_WATCH_TRAPS; otherwise these do nothing. */
#pragma once

#include "engine/model/faults.h"
#include "engine/runtime/thread.h"

struct syscall_watch {
    uint64_t *counters; /* NULL if it is not watched */
    uint64_t started, ended;
    struct usage usage;
    bool moves_bytes;
};

/* The first counts the call, which may never return. */
struct syscall_watch traps_before_syscall(struct thread *thread, long number);

/* Around the kernel's part of a call on which the engine spends time of its own. */
void traps_start_clock(struct syscall_watch *watch);
void traps_stop_clock(struct syscall_watch *watch);

/* `buffer` is what the kernel's faults are charged to; 0 if they are the engine's own. */
void traps_after_syscall(const struct thread *thread, const struct syscall_watch *watch,
                         long result, bool restarts, uintptr_t buffer);

void traps_note_signal(const struct thread *thread, int number);
