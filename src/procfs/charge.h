/* How much CPU time the glimpse of a running thread stands for. */
#pragma once

#include "procfs/glimpse.h"

/* How far one thread's accounts have been shared out among its glimpses. */
struct charge {
    uint64_t running_ns, system_ns;
};

/* What the thread has had so far, for one that ran before the measurement. */
struct charge charge_so_far(const struct proc_thread *thread);

/* Returns the time since the glimpse before, or a part of it, which may be 0. */
uint64_t charge_glimpse(struct charge *charge, const struct proc_thread *thread,
                        const struct glimpse *glimpse);
