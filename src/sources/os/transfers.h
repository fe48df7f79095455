/* How many reads and writes a program made, and of how many bytes, by the kernel's accounts. */
#pragma once

#include "sources/source.h"

/* launch_wait for a launch that has ended and has no ticker. Also stores io.calls and io.bytes. */
MUST_CHECK struct error *transfers_reap(struct launch *launch, struct store *store,
                                        struct outcome *ret);
