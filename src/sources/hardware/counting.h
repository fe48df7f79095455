/* Opens a selection's groups on what a run watches, and reads them. */
#pragma once

#include "sources/hardware/selection.h"

/* One event, summed over threads or CPUs. */
struct tally {
    uint64_t value, enabled_ns, running_ns;
    /* For how long it could have counted. On a hybrid an event is enabled on every type of core, so
     * this is only the time on its own. */
    uint64_t possible_ns;
    bool was_opened;
    const char *failure; /* or NULL */
};

struct counting;

struct counting *counting_create(struct selection *selection);
void counting_destroy(struct counting *counting); /* accepts NULL */
DEFINE_SCOPED(counting, counting_destroy)

/* With --passes, how many runs the groups take; else 1. */
unsigned counting_passes(const struct counting *counting);

/* Between request_hold and launch_release. An event that cannot be opened gets a failure. */
void counting_start(struct counting *counting, struct launch *launch, unsigned pass);
/* Takes the last reading, and closes the groups. */
void counting_stop(struct counting *counting);

/* Reads what is open. Returns a tally for each of selection->wanted, for g_array_unref. */
GArray *counting_read(struct counting *counting);
