/* A second process that works in our memory while we wait for it. Unlike a thread, it finishes its
 * work if we are killed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct deputy;

/* NULL if none can be started. It calls `last_work` if it outlives us between two runs. */
struct deputy *deputy_create(void (*last_work)(void *), void *argument);
void deputy_destroy(struct deputy *deputy); /* accepts NULL */

/* False if there is no deputy, or no longer. */
bool deputy_run(struct deputy *deputy, void (*work)(void *), void *argument);

int64_t deputy_cpu_ns(const struct deputy *deputy); /* accepts NULL */
