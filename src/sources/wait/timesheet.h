/* Where each thread was seen, and in the end how its time divides.
 *
 * The scheduler says exactly how long a thread ran and how long it waited for a processor; for the
 * rest of its life it was blocked. Samples only share those times out among stacks and causes. */
#pragma once

#include "procfs/charge.h"
#include "sources/samples/stacks.h"
#include "sources/wait/cause.h"

/* One for all waits on the same thing. */
struct subject {
    struct cause cause;
    const struct tracked_process *process;
    uint32_t label;

    /* For a lock, as of `round`. */
    uint64_t round;
    const struct timesheet *waiter;
    struct timesheet *holder; /* or NULL */
    uint32_t holder_stack;    /* or 0 */
    bool is_confirmed;
};

struct timesheet {
    struct tracked_thread *tracked;
    struct proc_thread *thread; /* NULL if only the sampler has seen it */
    struct proc_times earlier;  /* what it had before the run */
    uint64_t earlier_system_ticks;
    uint64_t queued_ns;       /* how much of its waiting for a processor has been added */
    struct proc_times looked; /* what it had at the last look */
    int64_t unplaced_ns;      /* of brief waits since a look last found it in one */
    struct charge charge;     /* where it is stopped for samples */
    int64_t start_ns;
    bool lacks_kernel; /* its samples are of user mode only */
    GHashTable *entries;
    uint64_t interval_ns; /* of the entries; it doubles as the run grows */
    uint64_t elapsed_ns;  /* since the run's start, at the end of what is added next */
    uint32_t region;      /* of that */
    bool is_paused;       /* then that is only a share of time to leave out */

    /* As last seen. */
    struct subject *subject; /* NULL if it was running */
    uint64_t lock_address;   /* the subject's, as this thread's process has it mapped */
    uint32_t stack;
    bool is_cut;
    uint64_t round;      /* in which it was last asked to stop */
    uint64_t timeslices; /* that it had had when it was seen blocked */
    uint64_t call_pc;
    long call;
};

struct timesheet *timesheet_create(struct tracked_thread *tracked);
void timesheet_destroy(void *timesheet);

/* Adds the wait that it was last seen in, with the lock's present holder. */
void timesheet_add_wait(struct timesheet *sheet, uint64_t weight);
void timesheet_add_running(struct timesheet *sheet, uint32_t stack, bool is_cut, uint64_t weight);

/* Adds the waits for a processor that the scheduler has accounted since the last call. */
void timesheet_add_queueing(struct timesheet *sheet);

struct coverage {
    uint64_t running_samples, blocked_samples;
    uint64_t time_ns, cut_ns;
    uint64_t lock_ns, unheld_ns; /* waits for mutexes and rwlocks; those with no known holder */
};

/* Declares the quantities, stores all sheets, and completes `coverage`. */
void timesheets_store(const GPtrArray *sheets, struct stack_reader *stacks,
                      struct coverage *coverage);

/* Instead, one value for each thread, where it was last seen. */
void timesheets_store_snapshot(const GPtrArray *sheets, struct store *store);
