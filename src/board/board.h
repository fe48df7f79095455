/* The board: the shared memory through which libassay reports regions to the assay command.
 *
 * The command keeps a sparse memfd named BOARD_NAME at its lowest free descriptor from
 * BOARD_DESCRIPTOR. The library finds it there, through /proc, in its nearest such ancestor, so a
 * program is given no variable and no descriptor. But a launcher that is told to start a user of
 * the library inherits the descriptor, since it may hide the command; the library then closes it.
 * Each thread writes only its own records, and publishes one when it is whole: a crash leaves the
 * same thing to read as an exit. The program can scribble on the board, so the command checks
 * bounds.
 *
 * Records refer to each other by their offsets, and 0 is none. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

#define BOARD_NAME "assay-regions"
#define BOARD_SECTION ".assay.regions"           /* marks a file that has the library in it */
#define BOARD_MAGIC UINT64_C(0x326472616f627361) /* changes with the layout */

enum {
    BOARD_DESCRIPTOR = 40,
    BOARD_MAX_GROUPS = 32,
    BOARD_MAX_COUNTERS = 128,
    BOARD_MAX_DEPTH = 64, /* as under the engine */
    BOARD_NAME_SIZE = 256,
    BOARD_ALIGNMENT = 64,        /* threads share no cache line */
    BOARD_TICK_SHIFT = 12,       /* a timeline has at most one moment in 2^12 ns */
    BOARD_MAX_MOMENTS = 1 << 19, /* so it covers two seconds at least */
};

/* What a call takes on x86-64 without a board: loading the name, the call, and the entry. */
#if defined(__CET__) && __CET__ & 1
#define BOARD_IDLE_INSTRUCTIONS 7
#else
#define BOARD_IDLE_INSTRUCTIONS 6
#endif

/* A node's values: the time, and then for each group these two and its counts. */
enum {
    BOARD_TIME,
    BOARD_FIRST_GROUP,

    BOARD_GROUP_ENABLED = 0,
    BOARD_GROUP_RUNNING,
    BOARD_GROUP_COUNTS,

    BOARD_MAX_VALUES = 1 + BOARD_MAX_GROUPS * BOARD_GROUP_COUNTS + BOARD_MAX_COUNTERS,
};

/* Written by the command before the program starts. */
struct board_settings {
    uint32_t wants_timelines;
    uint32_t group_count;
    uint32_t group_sizes[BOARD_MAX_GROUPS];
    union {
        struct perf_event_attr attr;
        char room[256]; /* the attr grows with the kernel's headers */
    } counters[BOARD_MAX_COUNTERS];
};

struct board {
    uint64_t magic;
    _Atomic uint32_t saw_other_version; /* these two never move */
    _Atomic uint32_t is_full;
    _Atomic uint64_t used;
    _Atomic uint64_t newest_thread;
    uint64_t pid_namespace;   /* the inode of the command's */
    _Atomic uint32_t finders; /* programs that have found it; a fork is none */
    struct board_settings settings;
};

static inline unsigned board_value_count(const struct board_settings *settings)
{
    unsigned count = BOARD_FIRST_GROUP;
    for (unsigned group = 0; group < settings->group_count; group++)
        count += BOARD_GROUP_COUNTS + settings->group_sizes[group];
    return count;
}

static inline uint64_t board_own_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

/* A new one starts at each fork and exec. Times are CLOCK_MONOTONIC, in nanoseconds. */
struct board_process {
    int32_t pid;
    uint32_t has_other_ids; /* it is in another PID namespace than the command */
    uint64_t exited;        /* or 0, if it crashed, executed another program or still runs */
    char program[BOARD_NAME_SIZE];
};

enum board_node_kind {
    BOARD_OUTSIDE,   /* the root: what runs in no region */
    BOARD_REGION,    /* has its own values, without those of the regions inside it */
    BOARD_MARK,      /* has the values since the previous mark, which other nodes have too */
    BOARD_PAUSE,     /* has what was not to be measured */
    BOARD_STRAY_END, /* counts ends that matched no open region */
    BOARD_COST,      /* the root of the regions in which the library measures itself */
};

/* Its name follows its values. */
struct board_node {
    uint16_t kind;
    uint16_t is_inherited; /* it was open at a fork, and the child need not end it */
    uint32_t depth;
    uint64_t parent, older; /* `older` links all the nodes of a thread but its costs */
    uint64_t entries;
    uint64_t unclosed; /* times that the end of an outer region closed it */
    uint64_t retries, marks;
    /* The library's search: `recent` and `children` are below this node, and `siblings` beside it,
     * in a tree that branches on the bits of their hashes. */
    uint64_t recent, children, siblings[2];
    uint64_t values[];
};

/* From `tick` on, the thread was in `node`. */
struct board_moment {
    _Atomic uint64_t tick, node;
};

/* Moment number n is at n % capacity. One that is full is replaced by a larger copy, until it has
 * BOARD_MAX_MOMENTS. */
struct board_timeline {
    uint64_t capacity;
    _Atomic uint64_t count;
    struct board_moment moments[];
};

struct board_thread {
    uint64_t older, process;
    int32_t tid;
    int32_t counter_error; /* errno, if some of its counts are missing */
    uint64_t started;
    _Atomic uint64_t newest_node;
    _Atomic uint64_t timeline;
    /* Nodes with the own values of one empty region, and of one that holds only that. */
    uint64_t empty_region, empty_parent;
    uint64_t too_deep; /* begins past BOARD_MAX_DEPTH */
    uint64_t repeated_pauses, stray_resumes;

    uint64_t innermost;  /* open region, or the root */
    uint64_t charged_to; /* the time up to which nodes have their values */
    uint32_t is_paused, has_ended;
};
