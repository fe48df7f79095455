#include "procfs/stat.h"

#include "base/clock.h"
#include "base/kernel_file.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The name is in brackets, and may hold any character. */
bool proc_stat_parse(const char *text, struct proc_stat *ret)
{
    char *open = strchr(text, '('), *at = strrchr(text, ')');
    if (!open || !at || at < open || strlen(at) < 4)
        return false;
    *ret = (struct proc_stat){ .state = at[2] };
    memcpy(ret->name, open + 1, MIN((size_t)(at - open), sizeof(ret->name)) - 1);
    at += 3;
    for (int i = STAT_PARENT; i < STAT_FIELD_COUNT; i++)
        ret->fields[i] = strtoull(at, &at, 10);
    return true;
}

bool proc_stat_read(pid_t pid, struct proc_stat *ret)
{
    g_autofree char *text = kernel_file_read(NULL, "/proc/%d/stat", pid);
    return text && proc_stat_parse(text, ret);
}

uint64_t proc_ticks_ns(uint64_t ticks)
{
    return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

bool proc_stat_read_timed(pid_t pid, struct proc_stat *ret, uint64_t *ret_own_ns,
                          uint64_t *ret_reaped_ns)
{
    clockid_t clock;
    struct timespec cpu;
    if (!proc_stat_read(pid, ret) || clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &cpu))
        return false;
    *ret_own_ns = timespec_ns(cpu);
    *ret_reaped_ns = proc_ticks_ns(ret->fields[STAT_CHILDREN_USER_TICKS] +
                                   ret->fields[STAT_CHILDREN_SYSTEM_TICKS]);
    return true;
}
