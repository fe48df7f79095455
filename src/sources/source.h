/* A source runs the program and writes what it measured into the store. plan/plan.c lists them.
 * Sources never print. */
#pragma once

#include "base/error.h"
#include "counters/obstacle.h"
#include "procfs/running.h"
#include "sources/intervals/intervals.h"
#include "sources/launch/launch.h"
#include "sources/launch/program.h"
#include "sources/regions/regions.h"
#include "store/store.h"

/* --mode: which privilege levels counters and samples cover. */
enum mode {
    MODE_DEFAULT, /* user mode */
    MODE_USER,
    MODE_KERNEL,
    MODE_BOTH,
};

/* What the user asked for. Lists end in NULL and are never NULL themselves. */
struct request {
    const char *measurement;
    const char *const *quantities; /* wanted; a source may give more */
    struct program program;        /* found and checked */
    const char *const *command;    /* the program's argv, as the user typed it */

    const char *const *only;  /* --only: functions; if empty, measure everywhere */
    const char *cpu;          /* --cpu, not yet checked; or NULL */
    const char *const *model; /* --model: settings, not yet checked */
    bool in_flight, false_sharing;
    bool repeatable;
    const char *const *covered_modules;    /* --module: patterns */
    bool call_paths;                       /* --paths */
    const char *const *kept_variables;     /* --keep-env: names that --repeatable keeps */
    const char *const *included_processes; /* --process: patterns */
    const char *const *excluded_processes; /* --skip-process: patterns */

    /* With -p, `command` and program.path are that process's. With -a and no program, the path is
     * NULL and the command is only a title. */
    pid_t pid;         /* -p, or 0 */
    bool whole_system; /* -a; on limits.cpus only, if there are any */
    struct launch_limits limits;
    const char *const *events; /* each -e as typed, for event_split_list; not yet checked */
    enum mode mode;
    int frequency; /* -F: samples a second, or 0 for the default */
    bool passes;
    bool needs_hardware; /* --hardware */

    /* Quantities that counters can give: those that are required; all that would be shown; and
     * those that tables need, the most important first. */
    const char *const *countable, *const *useful, *const *tabled;
    const GArray *formulas;      /* struct names: quantities that belong in one group */
    struct catalogue *catalogue; /* of events: one for the run, so that its files are read once */
    bool wants_data;             /* there is a table by data object */

    int64_t interval_ns;         /* 0 unless values are wanted by interval */
    struct intervals *intervals; /* then set for the run: give it to intervals_follow */
    struct regions *regions;     /* set for a native run of a program, unless that fails */
};

/* Whether it watches anything that assay does not start. */
bool request_attaches(const struct request *request);

/* An error if -p names a process that this user may not look into. */
MUST_CHECK struct error *request_check_access(const struct request *request);

/* launch_hold for the program as it is, or launch_attach if there is none to start. */
MUST_CHECK struct error *request_hold(const struct request *request, struct launch *ret);

/* The threads (pid_t) on which to open inherited events after request_hold: with -p those of the
 * descendants too, and none with -a. Such events start on exec, unless request_attaches: then
 * enable them just before launch_release. */
GArray *request_threads(const struct request *request, const struct launch *launch);

/* Replaces the events that are open, and those inherited from them. False if it cannot. */
typedef bool event_reopener(void *context, const pid_t *threads, unsigned count);

/* Call it once the events are open on `threads`, and before they are enabled. With -p, it has them
 * opened anew until no thread has started meanwhile, or else sets launch->may_miss_threads. */
void request_settle_threads(const struct request *request, struct launch *launch, GArray *threads,
                            event_reopener *reopen, void *context);

bool request_wants(const struct request *request, const char *quantity);

/* Whether the values of a process that runs the program `path` belong in the result. List the
 * others too, with a reason in process.unmeasured. */
bool request_includes_process(const struct request *request, const char *path);

/* Whether some of the run is left out, by function or by process. */
bool request_measures_part(const struct request *request);

/* The cause and the remedy, for g_free. */
char *obstacle_text(struct obstacle obstacle);

struct source {
    const char *name;
    /* Set if it slows the program so much that the kernel's figures are not the program's own. */
    const char *os_caveat;
    bool can_attach;                 /* it serves -p and -a, through request_hold */
    bool takes_totals_from_counters; /* where there are any, for quantities that it lacks */
    bool reads_events;               /* it serves -e; else the plan counts those beside it */

    /* NULL if it can serve the request on this machine. It is called before anything is created
     * or started: refuse here all that can be known by then, such as an unknown --cpu. */
    struct error *(*check)(const struct request *request);

    /* Runs the program once through launch_start and launch_wait, and stores its processes, threads
     * and values. The caller stores what the kernel accounted, from `ret`. A program that fails or
     * is killed is no error. After an error there is no result. */
    struct error *(*run)(const struct request *request, struct store *store, struct outcome *ret);
};

extern const struct source engine_source;   /* sources/engine, with ASSAY_HAVE_ENGINE */
extern const struct source profile_source;  /* sources/profile: a native run, sampled */
extern const struct source os_source;       /* sources/os: a native run */
extern const struct source wait_source;     /* sources/wait: a native run, thread by thread */
extern const struct source hardware_source; /* sources/hardware: a native run, on counters */
