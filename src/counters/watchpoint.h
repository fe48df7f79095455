/* Tells whether a thread has written to one word of its memory, through a debug register. The
 * thread gets no signal, and is slowed only by the first write. */
#pragma once

#include "counters/counter.h"

/* Returns a descriptor, or a negative errno value. `address` is aligned to `size`, 4 or 8. */
int watchpoint_open(pid_t thread, uint64_t address, unsigned size);

/* False too if that is not known. */
bool watchpoint_is_untouched(int descriptor);
