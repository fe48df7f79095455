#include "counters/obstacle.h"

#include "counters/host.h"

#include <errno.h>
#include <limits.h>
#include <sys/prctl.h>
#include <unistd.h>

static const struct counter_target self = { 0, -1 };
static const struct perf_event_attr user_clock = {
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_TASK_CLOCK,
    .exclude_kernel = 1,
    .exclude_hv = 1,
};

static long paranoid_level(void)
{
    return host_number("/proc/sys/kernel/perf_event_paranoid", LONG_MIN);
}

static int try_open(struct perf_event_attr attr, struct counter_target target)
{
    attr.disabled = 1;
    int descriptor = counter_open(&attr, target, -1);
    return descriptor < 0 ? descriptor : close(descriptor);
}

static int try_hardware(enum perf_hw_id event)
{
    struct perf_event_attr attr = user_clock;
    attr.type = PERF_TYPE_HARDWARE;
    attr.config = event;
    return try_open(attr, self);
}

/* Nothing can be opened. */
static struct obstacle of_system_call(int status)
{
    bool is_filtered = prctl(PR_GET_SECCOMP) > 0;
    long level = paranoid_level();
    if (status == -EACCES && level > 2)
        return (struct obstacle){ OBSTACLE_PARANOID,
                                  "kernel.perf_event_paranoid is above 2, which keeps "
                                  "perf_event_open for root",
                                  "run: sudo sysctl kernel.perf_event_paranoid=2" };
    if (status == -ENOSYS && (!is_filtered || level == LONG_MIN))
        return (struct obstacle){ OBSTACLE_NO_KERNEL_SUPPORT, "this kernel has no perf_event_open",
                                  "use a kernel built with CONFIG_PERF_EVENTS" };
    if (is_filtered)
        return (struct obstacle){ OBSTACLE_SECCOMP,
                                  "a seccomp filter refuses perf_event_open, as containers do by "
                                  "default",
                                  "start the container with --cap-add PERFMON" };
    return (struct obstacle){ OBSTACLE_SECURITY_POLICY, "a security module refuses perf_event_open",
                              "allow perf_event in the SELinux or AppArmor policy" };
}

static struct obstacle of_permission(int status, const struct perf_event_attr *attr,
                                     struct counter_target target)
{
    if (target.thread == -1 && try_open(user_clock, target))
        return (struct obstacle){ OBSTACLE_PARANOID,
                                  "kernel.perf_event_paranoid is above 0, which keeps the whole "
                                  "system for root",
                                  "run: sudo sysctl kernel.perf_event_paranoid=0" };
    if (try_open(user_clock, target))
        return (struct obstacle){ OBSTACLE_FOREIGN_PROCESS,
                                  "the process belongs to another user or has special rights",
                                  "run assay as that user, or as root" };
    if (!attr->exclude_kernel && paranoid_level() > 1)
        return (struct obstacle){ OBSTACLE_PARANOID,
                                  "kernel.perf_event_paranoid is above 1, which keeps kernel mode "
                                  "for root",
                                  "run: sudo sysctl kernel.perf_event_paranoid=1" };
    /* EPERM is also how some PMUs say that they cannot tell one mode from another. */
    if (status == -EPERM && geteuid() == 0 && (attr->exclude_kernel || attr->exclude_user))
        return (struct obstacle){ OBSTACLE_EVENT, "the event cannot be kept to one mode",
                                  "add --mode both" };
    return (struct obstacle){ OBSTACLE_EVENT, "this event needs more rights", "run assay as root" };
}

static struct obstacle of_event(int status, const struct perf_event_attr *attr)
{
    if (counter_is_hidden(attr))
        return (struct obstacle){ OBSTACLE_NO_PMU, "ASSAY_NO_PMU is set",
                                  "for hardware counters unset it" };
    bool is_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
                   attr->type == PERF_TYPE_RAW;
    if (is_core && try_hardware(PERF_COUNT_HW_INSTRUCTIONS) &&
        try_hardware(PERF_COUNT_HW_CPU_CYCLES))
        return (struct obstacle){ OBSTACLE_NO_PMU, "this machine has no PMU",
                                  "for hardware counters use bare metal, or a virtual machine "
                                  "with its PMU turned on" };
    if (attr->freq && (long)attr->sample_freq >
                          host_number("/proc/sys/kernel/perf_event_max_sample_rate", LONG_MAX))
        return (struct obstacle){ OBSTACLE_EVENT,
                                  "the rate is above kernel.perf_event_max_sample_rate",
                                  "sample less often" };
    if (status == -EBUSY)
        return (struct obstacle){ OBSTACLE_EVENT, "another program holds the counters",
                                  "stop the other profiler" };
    if (status == -E2BIG)
        return (struct obstacle){ OBSTACLE_EVENT, "this kernel is too old for the event",
                                  "leave out its newer settings, or use a later kernel" };
    if (status == -ENOENT || status == -ENODEV)
        return (struct obstacle){ OBSTACLE_EVENT, "this machine does not have the event",
                                  "'assay events' lists those that it has" };
    return (struct obstacle){ OBSTACLE_EVENT, attr->sample_period
                                                  ? "the kernel cannot sample the event this way"
                                                  : "the kernel cannot count the event this way" };
}

struct obstacle obstacle_of_open(int status, const struct perf_event_attr *attr,
                                 struct counter_target target)
{
    if (status >= 0)
        return (struct obstacle){ OBSTACLE_NONE };
    if (status == -EMFILE || status == -ENFILE)
        return (struct obstacle){ OBSTACLE_DESCRIPTORS, "there are too many open files",
                                  "raise 'ulimit -Hn', or ask for fewer events" };
    if (status == -ENOMEM)
        return (struct obstacle){ OBSTACLE_EVENT, "the kernel has no memory for the event",
                                  "free some, or ask for fewer events" };
    if (status == -ESRCH)
        return (struct obstacle){ OBSTACLE_NO_PROCESS, "there is no such process", "check its id" };
    /* ENOENT comes from a PMU, so the call works; and a first event takes milliseconds to open. */
    int plainest = status == -ENOENT ? 0 : try_open(user_clock, self);
    if (plainest)
        return of_system_call(plainest);
    if (status == -EACCES || status == -EPERM)
        return of_permission(status, attr, target);
    return of_event(status, attr);
}

struct obstacle obstacle_of_ring(int status)
{
    if (status == -ENOMEM)
        return (struct obstacle){ OBSTACLE_EVENT, "there is no memory for sample buffers",
                                  "raise 'ulimit -v', or free some" };
    if (status == -EPERM)
        return (struct obstacle){ OBSTACLE_LOCKED_MEMORY,
                                  "the limit on locked memory leaves no room for sample buffers",
                                  "raise 'ulimit -l' or kernel.perf_event_mlock_kb" };
    return (struct obstacle){ OBSTACLE_EVENT, "the kernel gives no sample buffer for the event" };
}

struct obstacle obstacle_to(const struct perf_event_attr *attr, struct counter_target target)
{
    return obstacle_of_open(try_open(*attr, target), attr, target);
}

struct obstacle obstacle_to_software_events(void)
{
    return obstacle_to(&user_clock, self);
}

struct obstacle obstacle_to_hardware_events(void)
{
    const struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE, .exclude_kernel = 1 };
    if (!try_hardware(PERF_COUNT_HW_INSTRUCTIONS))
        return (struct obstacle){ OBSTACLE_NONE };
    return obstacle_to(&cycles, self);
}

struct obstacle obstacle_to_kernel_mode(void)
{
    struct perf_event_attr attr = user_clock;
    attr.exclude_kernel = 0;
    return obstacle_to(&attr, self);
}

struct obstacle obstacle_to_whole_system(void)
{
    return obstacle_to(&user_clock, (struct counter_target){ -1, sched_getcpu() });
}
