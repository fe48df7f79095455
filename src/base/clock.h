/* Times, as nanoseconds. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_usec * INT64_C(1000);
}

/* -1 for the clock of a process that has gone. */
static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) ? -1 : timespec_ns(time);
}

static inline int64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}
