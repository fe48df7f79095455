/* Finds the real reason for a refusal: one errno value stands for several. */
#pragma once

#include "counters/counter.h"

enum obstacle_kind {
    OBSTACLE_NONE,
    OBSTACLE_NO_PMU,
    OBSTACLE_NO_KERNEL_SUPPORT,
    OBSTACLE_PARANOID,
    OBSTACLE_SECCOMP,
    OBSTACLE_SECURITY_POLICY,
    OBSTACLE_FOREIGN_PROCESS,
    OBSTACLE_NO_PROCESS,
    OBSTACLE_LOCKED_MEMORY,
    OBSTACLE_DESCRIPTORS,
    OBSTACLE_EVENT, /* this event or these settings, while others may work */
};

struct obstacle {
    enum obstacle_kind kind;
    const char *cause;  /* static; lower case, no full stop */
    const char *remedy; /* static, or NULL */
};

/* Why counter_open gave `status`. It may open other counters to find out. */
struct obstacle obstacle_of_open(int status, const struct perf_event_attr *attr,
                                 struct counter_target target);
/* Why ring_map gave `status`. */
struct obstacle obstacle_of_ring(int status);

/* Tries such an event. */
struct obstacle obstacle_to(const struct perf_event_attr *attr, struct counter_target target);
struct obstacle obstacle_to_software_events(void); /* perf_event_open itself, in user mode */
struct obstacle obstacle_to_hardware_events(void);
struct obstacle obstacle_to_kernel_mode(void);
struct obstacle obstacle_to_whole_system(void);
