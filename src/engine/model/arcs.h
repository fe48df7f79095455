/* The arcs of the call graph (see ledger_events.h), shared by all threads. */
#pragma once

#include "engine/ledger.h"

struct arc {
    uintptr_t callee;
    const struct arc *context; /* the record's `parent` */
    uint32_t counters;
    uint32_t depth_counter; /* how many frames of the callee a thread has open */
    const struct arc *first_to_callee;
    struct arc *next_in_bucket;
    uint32_t position, number;
    enum ledger_arc_kind kind;
};

enum {
    RECENT_ARCS = 1 << 15
};

/* The arcs of indirect calls, each in the place that recent_arc gives until another takes it. */
extern const struct arc *recent_arcs[RECENT_ARCS];

static inline const struct arc **recent_arc(uint32_t position, uintptr_t callee)
{
    return &recent_arcs[(callee + position) % RECENT_ARCS];
}

void arcs_init(void);

/* The caller does not hold the lock. */
const struct arc *arc_obtain(enum ledger_arc_kind kind, uint32_t position,
                             const struct arc *context, uintptr_t callee);
