/* Samples without perf_event_open: each running thread is stopped for a moment and glimpsed. */
#pragma once

#include "procfs/tree.h"
#include "sources/samples/tally.h"

struct stopping {
    struct proc_tree *tree;
    struct tally *tally;
    unsigned frequency;
    GHashTable *charged; /* by thread: its struct charge */
    GPtrArray *running;
    uint64_t stop_cost_ns; /* how long a recent round took */
};

void stopping_init(struct stopping *stopping, struct proc_tree *tree, unsigned frequency,
                   struct tally *tally);
void release_stopping(struct stopping *stopping);

/* One round, after proc_tree_refresh. Returns the milliseconds until the next. */
int stopping_sample(struct stopping *stopping);

void stopping_finish(struct stopping *stopping);
