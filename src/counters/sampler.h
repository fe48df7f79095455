/* Samples events in threads and their descendants, or on the whole system, and hands over the
 * records of all CPUs in order of time, with the side-band ones (MMAP, COMM, FORK, EXIT) among
 * them. Times are CLOCK_MONOTONIC.
 *
 *   sampler_create; sampler_add for each event; sampler_enable, unless it starts on exec;
 *   until the end: wait for sampler_descriptor, sampler_drain; then sampler_finish. */
#pragma once

#include "counters/obstacle.h"
#include "counters/record.h"

#include <sched.h>

struct sampler;

struct sampler_spec {
    const pid_t *threads; /* none for the whole system. Those that have ended are skipped */
    unsigned thread_count;
    const cpu_set_t *cpus; /* NULL for all that are online */
    bool starts_on_exec;
    bool reports_data_mappings;
    bool omits_build_ids; /* mappings then have inodes, and an exec is 25 microseconds quicker */
    size_t ring_size;     /* for each CPU; all shrink alike to fit the limit on locked memory */
};

/* These two return OBSTACLE_NONE on success. */
struct obstacle sampler_create(const struct sampler_spec *spec, struct sampler **ret);
void sampler_destroy(struct sampler *sampler); /* accepts NULL */

struct sampler_event {
    /* The event, its period and what a sample holds. The sampler adds the id, thread and time, and
     * sets inherit and the clock. Afterwards it shows what the kernel took, as of precise_ip. */
    struct perf_event_attr attr;
    const cpu_set_t *cpus; /* those of its PMU on a hybrid, else NULL */
    bool joins_group;      /* of the last event that was added without this */
};

/* Events are numbered from 0 in order of success. A failure leaves the others working. */
struct obstacle sampler_add(struct sampler *sampler, struct sampler_event *event);
/* Before it is enabled, moves all events of the sampler `context` to these threads; those that were
 * inherited go. After a failure it is as it was. */
bool sampler_reopen(void *context, const pid_t *threads, unsigned count);
void sampler_enable(struct sampler *sampler, bool enabled);

/* Readable when a ring is filling up. */
int sampler_descriptor(const struct sampler *sampler);

/* The CPUs that have records to drain. */
void sampler_active_cpus(struct sampler *sampler, cpu_set_t *ret);

/* `event` is -1 for side-band records. */
typedef void sampler_visitor(void *context, int event, const struct record *record);
void sampler_drain(struct sampler *sampler, sampler_visitor *visit, void *context);
/* Stops sampling, and drains the rest. */
void sampler_finish(struct sampler *sampler, sampler_visitor *visit, void *context);

struct sampler_health {
    uint64_t samples;
    uint64_t lost;      /* records that found their ring full, or that the PMU dropped */
    uint64_t throttles; /* times that the kernel paused an event for sampling too often */
    size_t ring_size;
};

struct sampler_health sampler_health(const struct sampler *sampler);

/* What the event has counted, over all threads and CPUs. */
uint64_t sampler_count(const struct sampler *sampler, int event);
