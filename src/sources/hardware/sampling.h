/* Samples a selection's probes, and shares out each counted total over the places they hit. It also
 * lists the run's processes and threads. */
#pragma once

#include "sources/hardware/readouts.h"

struct sampling;

/* Between request_hold and launch_release. It cannot fail: what cannot be sampled gets a finding.
 */
struct sampling *sampling_start(struct selection *selection, struct launch *launch,
                                struct store *store);
void sampling_destroy(struct sampling *sampling); /* accepts NULL */
DEFINE_SCOPED(sampling, sampling_destroy)

/* Takes samples until the launch has ended. */
void sampling_follow(struct sampling *sampling, struct launch *launch);

/* After readouts_store. */
void sampling_store(struct sampling *sampling, const GArray *tallies,
                    const struct outcome *outcome);
