/* Divides a run into intervals, numbered from 0. At the end of each it reads what the kernel has
 * accounted, and lets the source read its own counts. */
#pragma once

#include "sources/launch/launch.h"
#include "store/store.h"

struct intervals;

struct intervals *intervals_create(int64_t period_ns, struct store *store);
void intervals_destroy(struct intervals *intervals); /* accepts NULL */
DEFINE_SCOPED(intervals, intervals_destroy)

typedef void interval_reader(void *context, uint32_t interval);

/* Call it once the program has started; the readings are then taken inside launch_poll and
 * launch_wait. `read` may be NULL, and is not called for the last interval. Does nothing if
 * `intervals` is NULL. */
void intervals_follow(struct intervals *intervals, struct launch *launch, interval_reader *read,
                      void *context);

/* For counts that are taken beside the source. */
void intervals_read_beside(struct intervals *intervals, interval_reader *read, void *context);

/* ---- After launch_wait. ---- */

/* The number of the last one. */
uint32_t intervals_last(const struct intervals *intervals);

/* The scope of a value that `who`, which may be all zero, had in an interval. */
uint32_t intervals_scope(const struct intervals *intervals, uint32_t interval, struct scope who);

/* Stores the kernel's figures for each interval, under `caveat`, which may be NULL. */
void intervals_store(const struct intervals *intervals, const struct outcome *outcome,
                     const char *caveat);
