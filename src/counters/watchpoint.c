#include "counters/watchpoint.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <unistd.h>

int watchpoint_open(pid_t thread, uint64_t address, unsigned size)
{
    struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
                                    .bp_type = HW_BREAKPOINT_W,
                                    .bp_addr = address,
                                    .bp_len = size,
                                    .sample_period = 1,
                                    .disabled = 1,
                                    .pinned = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1 };
    int descriptor = counter_open(&attr, (struct counter_target){ thread, -1 }, -1);
    /* This enables it until its first overflow. */
    if (descriptor < 0 || !ioctl(descriptor, PERF_EVENT_IOC_REFRESH, 1))
        return descriptor;
    int number = errno;
    close(descriptor);
    return -number;
}

bool watchpoint_is_untouched(int descriptor)
{
    uint64_t writes;
    return read(descriptor, &writes, sizeof(writes)) == sizeof(writes) && !writes;
}
