/* Looks at every thread in turn, and keeps their timesheets. */
#pragma once

#include "sources/samples/stacks.h"
#include "sources/wait/stacks.h"
#include "sources/wait/timesheet.h"

struct watcher {
    struct store *store;
    struct tracker *tracker;
    struct proc_tree *tree;
    struct sockets *sockets;
    struct stacks *stacks;
    struct stack_reader running_stacks;
    /* A sampler feeds the tracker and gives the stacks of running threads. Without one, /proc does,
     * and running threads are stopped for theirs. */
    const struct perf_event_attr *sampled; /* or NULL */
    bool is_attached;
    int64_t started_ns;

    GPtrArray *sheets;
    GHashTable *subjects;
    uint64_t round;
    int64_t round_ns;     /* when the last one was */
    uint64_t weight;      /* of the one at hand */
    GPtrArray *contended; /* the locks that are waited for in it */
    GPtrArray *to_stop;
    struct coverage coverage;
    bool was_refused; /* a look at a blocked thread */
};

/* After the program has started. */
struct watcher *watcher_create(struct store *store, struct tracker *tracker,
                               const struct launch *launch, const struct perf_event_attr *sampled);
void watcher_destroy(struct watcher *watcher); /* accepts NULL */
DEFINE_SCOPED(watcher, watcher_destroy)

/* One round. Call proc_tree_refresh first, and then drain the sampler. */
void watcher_look(struct watcher *watcher);

void watcher_take_sample(struct watcher *watcher, const struct record *record);

/* Tells the tracker what only /proc knew, before tracker_finish. */
void watcher_finish(struct watcher *watcher);

/* Names the holder in the label of each lock that is waited for now. */
void watcher_name_holders(struct watcher *watcher);
