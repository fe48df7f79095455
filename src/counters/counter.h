/* Opens and reads groups of counters. This folder is the only caller of perf_event_open. It needs
 * libc alone and never prints; a function that can fail returns a negative errno value, which
 * obstacle.h explains. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What to watch. A thread, with attr.inherit, includes the threads and processes that it starts
 * later. The whole system is one target for each CPU. */
struct counter_target {
    pid_t thread; /* 0 for the caller, -1 for all */
    int cpu;      /* -1 for any */
};

/* Returns a descriptor that is closed on exec. `leader` is a descriptor or -1. What this kernel or
 * PMU lacks and can be done without is taken out of `attr`: levels of precise_ip, PERF_FORMAT_LOST,
 * build_id and exclude_guest. The process's last few descriptors are never taken. */
int counter_open(struct perf_event_attr *attr, struct counter_target target, int leader);

/* From now on only the kernel's own events open, as on a machine without a PMU. */
void counter_hide_pmu(void);
bool counter_is_hidden(const struct perf_event_attr *attr);

enum {
    COUNTER_GROUP_MAX = 32
};

/* Its members count at the same times, and are read at once. All zero is an empty group. */
struct counter_group {
    unsigned count;
    int descriptors[COUNTER_GROUP_MAX];
};

/* The first member leads, and only its `disabled`, `enable_on_exec` and `pinned` apply. A failure
 * leaves the group as it was. */
int counter_group_add(struct counter_group *group, const struct perf_event_attr *attr,
                      struct counter_target target);
int counter_group_enable(const struct counter_group *group, bool enabled);
void counter_group_close(struct counter_group *group);

/* Laid out as the kernel writes it. */
struct counter_reading {
    uint64_t count;
    uint64_t enabled_ns, running_ns; /* nothing was counted if running_ns is 0 */
    uint64_t values[COUNTER_GROUP_MAX];
};

int counter_group_read(const struct counter_group *group, struct counter_reading *ret);

/* The estimate for the whole of `enabled_ns`; NAN if the counter never ran but should have. */
long double counter_scale(uint64_t value, uint64_t enabled_ns, uint64_t running_ns);
