/* Starts a process and waits for it, for every source.
 *
 * The process gets the standard streams, descriptors, signal mask and dispositions that assay was
 * given. Signals that ask assay to stop are passed on to it, and assay lives to write the result.
 * Open all of assay's own descriptors with O_CLOEXEC. */
#pragma once

#include "base/error.h"

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Called once by the command, before any thread exists or any file is opened. */
void launch_prepare(void);
/* Called once the result is safe: from now on, signals act on assay again. */
void launch_finish(void);

/* A signal that has asked assay to stop, during a run or after it, or 0. Ask before a further run.
 */
int launch_stop_signal(void);

struct launch_limits {
    cpu_set_t cpus; /* --pin; empty for any */
    /* --duration, or -1. Then a program of ours gets SIGTERM, and any other is let go. */
    int64_t duration_ns;
};

/* Applies to every later launch. */
void launch_set_limits(const struct launch_limits *limits);

struct launch_spec {
    const char *path;
    const char *const *arguments;
    const char *const *environment; /* NULL for our own */
    /* Runs in the child just before execve, to clear FD_CLOEXEC or redirect a stream: make system
     * calls only. Returns 0 or an errno value. May be NULL. */
    int (*before_exec)(void *context);
    void *context;
};

/* Work that launch_poll and launch_wait do at regular times, and once more at the end. */
struct launch_ticker {
    int64_t period_ns, due_ns;
    void (*tick)(void *context, int64_t now_ns, bool is_last);
    void *context;
};

struct launch {
    pid_t pid;
    int64_t started_ns;
    const char *path;
    int channel; /* to the child, until it has executed the program */
    int interruption;
    bool is_attached; /* it was running already, and `channel` tells its end; pid 0 is no process */
    bool has_expired;
    bool may_miss_threads; /* that started while events were being opened */
    struct family_usage *earlier_usage;
    struct launch_ticker ticker; /* may be set once it has started */
};

struct outcome {
    pid_t pid;
    int wait_status;
    int interruption; /* the signal that asked assay to stop during the run, or 0 */
    int64_t wall_ns;
    int64_t ended_ns;    /* on CLOCK_MONOTONIC */
    struct rusage usage; /* of the process and of the descendants that were waited for */
    bool has_expired;    /* --duration ended the run */
    /* It is not our child: the status is 0, and of `usage` only CPU times and faults are known. */
    bool is_attached;
    bool lacks_usage; /* not even those */
    bool may_miss_threads;
};

/* A failed execve is an error of kind ERROR_PROGRAM_NOT_FOUND or ERROR_PROGRAM_CANNOT_START. */
MUST_CHECK struct error *launch_start(const struct launch_spec *spec, struct launch *ret);

/* launch_start in two steps, for a source that must know the pid before the program starts. Follow
 * launch_hold with one of the other two. spec->path must last until then. */
MUST_CHECK struct error *launch_hold(const struct launch_spec *spec, struct launch *ret);
MUST_CHECK struct error *launch_release(struct launch *launch);
void launch_cancel(struct launch *launch);

/* Has the next launch_hold or launch_attach call `notify`, which may be NULL, before it returns. */
void launch_notify_next(void (*notify)(void *context, struct launch *launch), void *context);

/* In place of launch_hold, watches a running process, or with pid 0 only the time. It never gets a
 * signal, and the launch also ends when the duration has passed or assay is asked to stop. */
MUST_CHECK struct error *launch_attach(pid_t pid, struct launch *ret);

/* Blocks until the process ends. Other threads may serve the program meanwhile. */
MUST_CHECK struct error *launch_wait(struct launch *launch, struct outcome *ret);

/* For a source with work to do meanwhile. Returns when the process has ended (true; launch_wait
 * will not block), or when `descriptor` (-1 for none) is readable or `timeout_ms` (-1 for never)
 * has passed. */
bool launch_poll(struct launch *launch, int descriptor, int timeout_ms);
bool launch_poll_ns(struct launch *launch, int descriptor, int64_t timeout_ns);
