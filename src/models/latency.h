/* Short kernels that time this processor. Each takes the best of several trials, so that a busy
 * machine disturbs it little, and each takes a tenth of a second or less.
 * Times are in nanoseconds, and NAN if there was no memory to measure them. */
#pragma once

#include "models/geometry.h"
#include "models/lines.h"

/* Of one access. */
struct access_time {
    double irregular; /* each address comes from the load before */
    double streamed;  /* addresses are in sequence, so accesses overlap and are prefetched */
};

double latency_now(void);

/* The time of one cycle, from a chain of dependent operations. */
double latency_of_cycle(void);

/* Of one load in a chase through `lines`, which it links. With `cold`, each comes from memory. */
double latency_of_chase(struct lines lines, bool cold);

/* Of data that is in L1, L2 and the last-level cache, and mostly not in the level before. */
void latency_cache_sizes(const struct geometry *host, size_t ret[3]);

/* By where the line is: L1, L2, the last-level cache, memory. */
void latency_of_caches(const struct geometry *host, struct access_time ret[4]);

struct tlb_times {
    struct access_time second_level, walk; /* beyond that of a hit in the first level */
    double fault;                          /* at the first write to a small page */
};

void latency_of_tlbs(const struct geometry *host, struct tlb_times *ret);

double latency_of_misprediction(void);
