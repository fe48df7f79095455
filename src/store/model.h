/* What a result is made of: the types that its writer and its reader share.
 *
 * Things refer to each other by small numbers, which start at 1 in order of addition. 0 always
 * means "none", so a designated initialiser names only what applies. The values of these
 * enumerations are stored in result files: append only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/wait.h>

/* Where a value comes from. */
enum origin {
    ORIGIN_UNAVAILABLE,
    ORIGIN_EXACT,
    ORIGIN_HARDWARE,
    ORIGIN_OS,
    ORIGIN_SCALED,
    ORIGIN_SAMPLED,
    ORIGIN_MODELLED,
    ORIGIN_COUNT,
};

/* How far a value can be trusted. */
struct provenance {
    enum origin origin;
    /* Unavailable: the reason and the remedy. Modelled: the model's name. Otherwise a caveat, such
     * as "includes the engine's cost", or NULL. */
    const char *note;
    double running_percent; /* scaled: the share of time for which the counter ran */
    uint64_t samples;       /* sampled: how many */
};

/* One execution of a command. A merged result has several. */
struct run {
    const char *measurement;
    const char *const *command; /* ends in NULL */
    const char *source;         /* the name of the source that ran it */
    const char *host, *processor;
    int64_t started; /* seconds since 1970 */
    int32_t rank;    /* in an MPI job, else -1 */
    int32_t exit_status;
    bool cut_short;
};

enum process_state {
    PROCESS_UNKNOWN, /* it ended, but nobody saw how */
    PROCESS_ENDED,   /* wait_status says how */
    PROCESS_RUNNING, /* it outlived the run */
};

struct process {
    uint32_t parent;
    int32_t pid;
    const char *name;           /* the base name of the last program that it ran */
    const char *const *command; /* that program's arguments, ending in NULL; may be NULL */
    enum process_state state;
    int32_t wait_status;    /* as waitpid gives it */
    const char *unmeasured; /* why all or part of it has no counts, or NULL */
    uint32_t run;           /* filled in by the store */
};

/* As a shell gives it: 128 more than a signal's number. */
static inline int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

struct thread {
    uint32_t process;
    int32_t tid;
    const char *name; /* or NULL */
};

struct module {
    const char *path;     /* or a name in brackets if it has no file: [vdso], [generated] */
    const char *build_id; /* lower-case hexadecimal, or NULL */
};

/* Whatever else a value can be charged to. A new kind is also a row in analysis/grouping.c. */
enum label_kind {
    LABEL_REGION,
    LABEL_INTERVAL,
    LABEL_DATA,
    LABEL_LOCK,
    LABEL_SHARED_LINE,
    LABEL_SYSCALL,
    LABEL_SIGNAL,
    LABEL_MARK,
    LABEL_KIND_COUNT,
};

/* A quantity named NAME and this suffix is NAME for the rows of that kind of label, and is in no
 * total and no other table. It holds what would count twice there, such as a region's time. */
static inline const char *own_figure_suffix(enum label_kind kind)
{
    return kind == LABEL_REGION ? "@region" : "@mark";
}

/* After the NAME of such a figure: without the cost of measuring it. */
#define CORRECTED_SUFFIX ".corrected"

struct label {
    enum label_kind kind;
    uint32_t parent;
    const char *name; /* or NULL, to be named after the code at `module` and `address` */
    uint32_t module;
    uint64_t address;
    uint64_t size;            /* bytes of a data object, nanoseconds of an interval */
    const char *const *facts; /* a name and a value by turns, ending in NULL; may be NULL */
};

/* A place in the code that is on a stack. Module 0 is code of which nothing is known. */
struct stack_frame {
    uint32_t module;
    uint64_t address;
};

/* A stack is its innermost frame, and the stack of its caller. */
struct stack_node {
    uint32_t caller, module;
    uint64_t address;
};

enum {
    CUT_STACK_ADDRESS = 1 /* in module 0: stands for the frames that a cut stack lacks */
};

enum phase {
    PHASE_PROGRAM,
    PHASE_STARTUP, /* the loader and constructors */
};

/* All that is known of a value but its place in the code. */
struct scope {
    uint32_t thread;
    enum phase phase;
    uint32_t labels[LABEL_KIND_COUNT];
};

/* What one execution of an instruction adds to a quantity. */
struct weight {
    uint32_t quantity;
    uint32_t amount;
};

enum severity {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* Stands before the command with which a finding's text may end. */
#define FINDING_NEXT " Next: "

struct finding {
    const char *id; /* stable, for scripts: "denormals-hidden" */
    enum severity severity;
    const char *text; /* whole sentences: what is seen, why, and what to do */
};

/* Quantities with these names serve others. NAME.gaps has a value in each scope where NAME was not
 * measured, and event:NAME holds the rows of a raw counter. */
#define GAPS_SUFFIX ".gaps"
#define EVENT_COLUMN_PREFIX "event:"

/* The settings that leave part of a run out. Results that differ in one cannot be read as one. */
#define NARROWING_SETTINGS "only", "process", "skip_process"

/* A counted call graph has these on its stacks, outside all totals. NAME@callee is what ran in and
 * below the innermost frame, unless its function was further out too. NAME@path is what ran in that
 * frame alone; without it, each stack is only one call and the function that it enters. */
#define CALLEE_SUFFIX "@callee"
#define PATH_SUFFIX "@path"

/* A raw counter, under the name that the user or an imported file gave it. */
struct event_count {
    const char *name;
    long double value; /* NAN if it was not counted */
    struct provenance provenance;
};
