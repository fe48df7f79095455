/* A process, its descendants and their threads, followed through /proc alone. It needs no
 * perf_event_open and no privilege, and misses what starts and ends between two refreshes. */
#pragma once

#include "base/scoped.h"
#include "procfs/mappings.h"
#include "procfs/memory.h"

#include <sys/types.h>

struct proc_process {
    pid_t pid;
    struct proc_process *parent; /* NULL for the root */
    char *path; /* of the last program that it ran, or its name if that is hidden */
    char **command;
    unsigned image; /* goes up at each exec */
    bool is_32_bit;
    unsigned live_threads;
    int64_t first_seen_ns;
    struct proc_mappings mappings; /* as of the last glimpse */

    uint64_t layout;          /* changes at an exec */
    int64_t checked_ns;       /* when the mappings were last read; 0 after an exec */
    unsigned counted_threads; /* by the kernel, when one last ran */
    bool was_threaded;
    int64_t shrunk_ns; /* of the last refresh that found a thread gone */
};

enum {
    LONGEST_TICK_NS = 10000000
};

/* What the scheduler has accounted. A running thread's figures lag by up to a clock tick. */
struct proc_times {
    uint64_t running_ns, runnable_ns, timeslices;
};

enum proc_file {
    PROC_SCHEDSTAT,
    PROC_STAT,
    PROC_SYSCALL,
    PROC_FILE_COUNT
};

struct proc_thread {
    struct proc_process *process;
    pid_t tid;
    char name[16];
    char state; /* R, S, D, T or t, as ps shows it; 0 once it has ended */
    /* False if it has stayed blocked since the refresh before: the last glimpse still holds. */
    bool has_run;
    struct proc_times times;
    uint64_t system_ticks;
    /* On CLOCK_MONOTONIC. It started after `unseen_ns`, which is 0 if it is older than the tree or
     * a successor. */
    int64_t unseen_ns, first_seen_ns, last_seen_ns;
    bool is_successor;  /* it has the leader's number by an exec, and its times from before that */
    size_t stack_limit; /* bytes that a glimpse copies; raise it if a stack was longer */
    void *user;

    int files[PROC_FILE_COUNT];
    bool is_interrupted;
    bool is_spared; /* the last stop was left out, for the sake of another thread */
    pid_t own_tid;  /* in its PID namespace; 0 until it is needed */
};

struct proc_tree {
    GPtrArray *processes, *threads; /* all that were ever seen, in that order; parents first */
    GPtrArray *live;                /* the threads that the last refresh saw */
    int64_t refreshed_ns;
    uint64_t interruptions;
    const char *stop_refusal; /* why some running thread gave no glimpse, or NULL */

    /* If set, glimpse_running calls it with its context while the thread cannot run. Be quick. */
    void (*while_stopped)(void *context, struct proc_thread *thread);

    bool is_patient; /* set it to wait longer for a thread that has no CPU to stop on */

    GHashTable *by_tid;
    GPtrArray *interrupted;
    GByteArray *stack;
    bool must_trace_itself;
    struct deputy *deputy;
    int newest_pid_file, newest_pid, searches_due, descriptor_limit;
};

struct proc_tree *proc_tree_create(pid_t root);
void proc_tree_destroy(struct proc_tree *tree); /* accepts NULL */
DEFINE_SCOPED(proc_tree, proc_tree_destroy)

/* Finds new threads, processes and programs, and updates the state and times of each thread.
 * A thread that has stayed blocked costs one read. */
void proc_tree_refresh(struct proc_tree *tree);

/* The CPU time that assay has used, that of its stops included. */
int64_t proc_tree_own_cpu_ns(const struct proc_tree *tree);

/* Reads the mappings unless they are recent. Most short processes end before any are needed. */
void proc_process_need_mappings(const struct proc_tree *tree, const struct proc_thread *thread);

/* Reads the mappings of the thread's process again, unless they are younger than `patience_ns`.
 * Returns whether its code has changed. */
bool proc_process_look_again(const struct proc_tree *tree, const struct proc_thread *thread,
                             int64_t patience_ns);

/* The live thread that `viewer`, in its PID namespace, knows as `tid`; or NULL. */
struct proc_thread *proc_tree_find(const struct proc_tree *tree, const struct proc_thread *viewer,
                                   pid_t tid);

/* How often it has got a processor by now; 0 if it has ended, or the kernel keeps no statistics. */
uint64_t proc_thread_timeslices(const struct proc_tree *tree, struct proc_thread *thread);

/* Raises its stack_limit, up to the usual size of a stack. */
void proc_thread_deepen(struct proc_thread *thread);

/* Reads one of a thread's files into `text`, with a NUL. False, with errno, if it cannot. */
bool proc_thread_read(const struct proc_tree *tree, struct proc_thread *thread, enum proc_file file,
                      char *text, size_t size);

/* From a thread's status file. If that is gone, `own_tid` is the tid and all else is 0. */
struct proc_status {
    pid_t parent, tracer;
    pid_t own_tid;                              /* in its PID namespace */
    uint64_t pending, blocked, ignored, caught; /* signals, by signal_bit */
};

struct proc_status proc_thread_status(const struct proc_thread *thread);

static inline uint64_t signal_bit(int signal)
{
    return signal ? UINT64_C(1) << (signal - 1) : 0;
}

bool proc_thread_has_children(const struct proc_thread *thread);
