/* Samples that the kernel takes, with a copy of the stack that is unwound as they arrive. */
#pragma once

#include "counters/sampler.h"
#include "sources/samples/tally.h"

struct kernel_sampling;

/* On the -e events, or if none of those can be sampled on cycles, or else on the CPU clock. Returns
 * NULL and sets `ret` if even that is refused. Call it while the launch is held. */
struct kernel_sampling *kernel_sampling_start(const struct request *request, struct launch *launch,
                                              unsigned frequency, struct tally *tally,
                                              struct obstacle *ret);
void kernel_sampling_destroy(struct kernel_sampling *sampling); /* accepts NULL */
DEFINE_SCOPED(kernel_sampling, kernel_sampling_destroy)

int kernel_sampling_descriptor(const struct kernel_sampling *sampling); /* or -1 */

/* Returns the milliseconds after which to call it again, if the descriptor stays quiet. */
int kernel_sampling_drain(struct kernel_sampling *sampling);

/* Takes the last samples, and stores the periods of each event. */
void kernel_sampling_finish(struct kernel_sampling *sampling, const struct outcome *outcome);
