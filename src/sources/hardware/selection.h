/* What a request needs from this machine's counters: which events, in which groups, and how the
 * answers follow from their counts. It opens nothing. */
#pragma once

#include "counters/obstacle.h"
#include "events/packing.h"
#include "events/recipe.h"
#include "sources/source.h"

/* How one type of core gives a readout. */
struct part {
    const char *reason;          /* why it does not; then the rest is empty */
    const struct recipe *recipe; /* NULL for the count of a single event */
    GArray *inputs;              /* for each term, an index into selection->wanted */
};

/* A quantity, or an event that the user named. */
struct readout {
    const char *name;
    bool is_event;
    const char *reason; /* why it is unavailable, if that is known beforehand */
    const char *note;
    bool is_coreless; /* not counted by a core: there is only parts[0] */
    struct part parts[MAX_CORE_TYPES];
};

/* An event to sample, and what one of its counts adds to a quantity. */
struct probe {
    struct event event;
    const char *quantity; /* NULL for the latency of loads */
    double weight;
};

struct selection {
    const struct request *request;
    const struct processor *processor;
    const char *core_refusal; /* why no core event can be counted, or NULL */
    bool has_watchdog;
    GArray *readouts, *probes;
    GArray *wanted; /* struct wanted_event */
    unsigned set_count;

    /* Set by selection_arrange. */
    GPtrArray *groups;
    /* For each type of core, the index in `wanted` of an event that is pinned to a counter, or -1.
     * It gives instructions without scaling, and on a hybrid the time spent on that type. */
    int anchors[MAX_CORE_TYPES];
    GStringChunk *strings;
};

/* Takes the request's -e events, and with `takes_quantities` its quantities too. `core_refusal`, if
 * not NULL, is why core events must not be counted even if there is a PMU. */
MUST_CHECK struct error *selection_create(const struct request *request, bool takes_quantities,
                                          const char *core_refusal, struct selection **ret);
void selection_destroy(struct selection *selection); /* accepts NULL */
DEFINE_SCOPED(selection, selection_destroy)

/* Fills in the groups. */
void selection_arrange(struct selection *selection);

/* Whether a member of a group only keeps a counter free for the anchor. Do not open it. */
bool event_is_placeholder(const struct event *event);

/* ---- For the files of this folder. ---- */

static inline struct wanted_event *selection_wanted(const struct selection *selection, guint index)
{
    return &g_array_index(selection->wanted, struct wanted_event, index);
}

static inline struct readout *selection_readout(const struct selection *selection, guint index)
{
    return &g_array_index(selection->readouts, struct readout, index);
}

struct readout *selection_find_quantity(const struct selection *selection, const char *name);
/* The event in the request's mode, unless it has a scope of its own. */
struct event selection_scoped(const struct selection *selection, struct event event);
/* Appends an event to `events` unless one there counts the same in the same scope. */
void events_add_once(GArray *events, const struct event *event);
bool events_count_alike(const struct event *a, const struct event *b);
