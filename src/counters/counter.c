#include "counters/counter.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_pmu_hidden;

void counter_hide_pmu(void)
{
    is_pmu_hidden = true;
}

bool counter_is_hidden(const struct perf_event_attr *attr)
{
    return is_pmu_hidden && attr->type != PERF_TYPE_SOFTWARE &&
           attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT;
}

/* The kernel does not say what it disliked, so give up the newest and least needed first. */
static bool ask_for_less(struct perf_event_attr *attr, int number)
{
    if (number != EINVAL && number != EOPNOTSUPP)
        return false;
    if (number == EINVAL && attr->read_format & PERF_FORMAT_LOST)
        attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
    else if (number == EINVAL && attr->build_id)
        attr->build_id = 0;
    else if (attr->precise_ip)
        attr->precise_ip--;
    else if (attr->exclude_guest)
        attr->exclude_guest = 0;
    else
        return false;
    return true;
}

/* A run can ask for any number of counters, and must still be able to open files. */
static bool is_among_last(long descriptor)
{
    enum {
        KEPT_FREE = 8
    };
    struct rlimit limit;
    return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)descriptor + KEPT_FREE >= limit.rlim_cur;
}

int counter_open(struct perf_event_attr *attr, struct counter_target target, int leader)
{
    if (counter_is_hidden(attr))
        return -ENOENT;
    struct perf_event_attr asked = *attr;
    asked.size = sizeof(asked);
    for (;;) {
        long descriptor = syscall(SYS_perf_event_open, &asked, target.thread, target.cpu, leader,
                                  PERF_FLAG_FD_CLOEXEC);
        if (descriptor >= 0 && is_among_last(descriptor)) {
            close((int)descriptor);
            return -EMFILE;
        }
        if (descriptor >= 0) {
            *attr = asked;
            return (int)descriptor;
        }
        if (!ask_for_less(&asked, errno))
            return -errno;
    }
}

int counter_group_add(struct counter_group *group, const struct perf_event_attr *attr,
                      struct counter_target target)
{
    if (group->count == COUNTER_GROUP_MAX)
        return -ENOSPC;
    struct perf_event_attr member = *attr;
    member.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (group->count)
        member.disabled = member.enable_on_exec = member.pinned = 0;
    int descriptor = counter_open(&member, target, group->count ? group->descriptors[0] : -1);
    if (descriptor < 0)
        return descriptor;
    group->descriptors[group->count++] = descriptor;
    return 0;
}

int counter_group_enable(const struct counter_group *group, bool enabled)
{
    unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    return group->count && ioctl(group->descriptors[0], request, 0) ? -errno : 0;
}

void counter_group_close(struct counter_group *group)
{
    while (group->count)
        close(group->descriptors[--group->count]);
}

int counter_group_read(const struct counter_group *group, struct counter_reading *ret)
{
    enum {
        ATTEMPTS = 100
    };
    if (!group->count)
        return -EBADF;
    /* ECHILD means that a child's copy of the group is being built or taken apart. */
    for (int attempt = 1;; attempt++) {
        ssize_t size = read(group->descriptors[0], ret, sizeof(*ret));
        if (size > 0) /* a group falls apart when its CPU goes offline */
            return ret->count == group->count ? 0 : -ENODEV;
        if (size == 0) /* a pinned group that lost its counters */
            return -EBUSY;
        if ((errno != ECHILD && errno != EINTR) || attempt == ATTEMPTS)
            return -errno;
        usleep(attempt);
    }
}

long double counter_scale(uint64_t value, uint64_t enabled_ns, uint64_t running_ns)
{
    if (running_ns >= enabled_ns)
        return value;
    return running_ns ? (long double)value * enabled_ns / running_ns : NAN;
}
