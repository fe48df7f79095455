/* Events, from any spelling or a raw code to the fields of perf_event_attr. */
#pragma once

#include "events/catalogue.h"

struct perf_event_attr;

struct erratum {
    const char *id;        /* "HSD140"; a deviation with no number has a word, "page-faults" */
    const char *effect;    /* a sentence; it says so if the effect is not known */
    const char *direction; /* "over", "under", "either", "sampling" or "unknown" */
    const char *source;
    bool is_confirmed; /* the source states the effect, and not just the number */
    bool needs_smt;
};

enum event_kind {
    EVENT_CORE,     /* counted by a core's PMU */
    EVENT_SOFTWARE, /* by the kernel: task-clock, page-faults, a tracepoint */
    EVENT_OTHER,    /* by another PMU, such as power/energy-pkg/ or msr/tsc/ */
    EVENT_TOOL,     /* by perf itself: duration_time, user_time, system_time. Cannot be opened */
};

enum event_role {
    ROLE_PLAIN,
    ROLE_SLOTS,         /* must lead a group that has a ROLE_SLOTS_METRIC event */
    ROLE_SLOTS_METRIC,  /* topdown-retiring and the like: takes no counter, cannot be sampled */
    ROLE_COUNTER_PAIR,  /* takes an even counter and the next */
    ROLE_NEEDS_COMPANY, /* load latency on Golden Cove: `leader_config` must lead its group */
};

/* A plain value: copy it freely. */
struct event {
    const char *spelling;    /* as it was given */
    const char *name;        /* the vendor's, else perf's generic one, else "r1234" */
    const char *description; /* our own, or NULL; see event_describe */
    enum event_kind kind;
    const struct core *core; /* EVENT_CORE only */

    /* What to open. A generic event stays generic here, with a hybrid's PMU in config's top half.
     * `is_absent` is set for an event of a PMU that the host does not list. */
    uint32_t type;
    uint64_t config, config1, config2;
    bool is_absent;
    bool has_scope; /* :u, :k or the like was given; if not, the caller chooses */
    bool exclude_user, exclude_kernel, exclude_hv, exclude_host, exclude_guest, exclude_idle;
    bool pinned;
    unsigned precise_ip; /* as asked for: :p to :ppp, and 3 for :P */
    uint64_t period;     /* period=N, or 0 */
    double scale;        /* from sysfs, or 1 */
    const char *unit;    /* from sysfs, or NULL */

    /* What it is. `code` is the raw code that the core counts, for a generic event too. */
    uint64_t code;
    bool has_code;
    bool is_listed;        /* the catalogue knows what this code counts on this core */
    bool is_generic;       /* spelled with one of the kernel's generic names */
    uint32_t counters;     /* the general counters that can count it, as bits */
    int fixed_counter;     /* a fixed counter that can, or -1 */
    unsigned max_precise;  /* 0 if samples skid */
    bool must_be_precise;  /* it counts only with precise_ip set */
    bool has_data_address; /* precise samples carry one */
    bool is_alone;         /* no other event may use a general counter meanwhile */
    enum event_role role;
    uint64_t leader_config;
    const struct erratum *const *errata; /* ends in NULL; never NULL itself */
};

/* Why an event was refused: error->number. */
enum event_fault {
    EVENT_MALFORMED = -1, /* bad syntax, modifier or value */
    EVENT_UNKNOWN = -2,   /* no CPU has it; the remedy gives the nearest names */
    EVENT_ELSEWHERE = -3, /* other CPUs have it; the error says which, and what its code is here */
    EVENT_DERIVED = -4,   /* a PAPI preset that takes several events: see recipe_of_preset */
    EVENT_NEEDS_CPU = -5, /* a vendor's name, on a core that is not known */
};

/* Takes perf's, PAPI's, libpfm4's and LIKWID's spellings, in any letter case:
 *   cycles:u   L1-dcache-load-misses   uops_issued.any:c1:i   r01c2   0x060006a3
 *   cpu/event=0xa3,umask=6,cmask=6/k   cpu_atom/instructions/   power/energy-pkg/
 *   UOPS_RETIRED:ANY   hsw::UOPS_ISSUED:ANY:c=1   perf::CYCLES   PAPI_TOT_INS
 *   UOPS_RETIRED_ALL:PMC0   INSTR_RETIRED_ANY:FIXC0
 * A spelling that names another core of the same processor is looked up there: see ret->core.
 * Each call keeps a little memory, so a reader of long logs should remember the answers. */
MUST_CHECK struct error *event_parse(const struct core *core, const char *spelling,
                                     struct event *ret);

/* The event with this raw code. If the core lists none, is_listed is false. */
struct event event_decode(const struct core *core, uint64_t code, uint64_t config1);

/* The same for an attr as perf.data holds it: generic, software or raw. */
struct event event_from_attr(const struct core *core, const struct perf_event_attr *attr);

/* Sets type, config*, exclude_*, pinned and precise_ip. Leaves the rest alone. */
void event_fill_attr(const struct event *event, struct perf_event_attr *attr);

/* Whether both count the same thing, however they are spelled, and whatever their scope. */
bool event_same(const struct event *a, const struct event *b);

/* Counting such an event in user mode gives 0, with no error. */
bool event_happens_in_kernel(const struct event *event);

/* The event as it is to be counted. It keeps a scope of its own, and otherwise gets this one; but
 * one that happens in the kernel covers every mode, and so does one of a PMU that knows none. */
struct event event_scoped(struct event event, bool in_user, bool in_kernel);

/* Our description, or else that of a vendor's file or of libpfm4, which this may load; or NULL. */
const char *event_describe(const struct event *event);

/* An event that has a code, as perf takes it: "cpu/event=0xa3,umask=0x6,cmask=6/". For g_free. */
char *event_perf_spelling(const struct event *event);

/* One item of a list such as "cycles,{a,b}:u,cpu/event=1,umask=2/". */
struct event_item {
    const char *spelling; /* with the modifiers of its braces appended */
    unsigned group;       /* the same for items in one pair of braces, from 1; else 0 */
};

/* Appends struct event_item to `items`. Parse each for every core of the processor: on a hybrid,
 * keep the answers whose core is the one asked, and fail only if no core has the event. */
MUST_CHECK struct error *event_split_list(struct catalogue *catalogue, const char *list,
                                          GArray *items);

/* Each of these returns an array of struct event for g_array_unref. */
/* What every family calls this code, or this name; for "exists on" and "means there". */
GArray *events_with_code(struct catalogue *catalogue, enum core_vendor vendor, uint64_t code);
GArray *events_with_name(struct catalogue *catalogue, const char *name);
