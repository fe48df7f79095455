#include "procfs/charge.h"

#include <unistd.h>

static uint64_t ticks_ns(uint64_t ticks)
{
    return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

struct charge charge_so_far(const struct proc_thread *thread)
{
    return (struct charge){ thread->times.running_ns, ticks_ns(thread->system_ticks) };
}

/* A thread that waits for a processor looks as if it ran, and mostly waits where a system call
 * returns. If it waits much, its calls get no more than the kernel's accounts allow, which are
 * coarse and rounded down. The rest is left for the next glimpse of the thread's own code. */
uint64_t charge_glimpse(struct charge *charge, const struct proc_thread *thread,
                        const struct glimpse *glimpse)
{
    uint64_t ns = MAX(thread->times.running_ns, charge->running_ns) - charge->running_ns;
    if (glimpse->syscall != NO_SYSCALL) {
        uint64_t allowed_ns = ticks_ns(thread->system_ticks + 1);
        if (thread->times.runnable_ns > thread->times.running_ns / 2)
            ns = MIN(ns, MAX(allowed_ns, charge->system_ns) - charge->system_ns);
        charge->system_ns += ns;
    }
    charge->running_ns += ns;
    return ns;
}
