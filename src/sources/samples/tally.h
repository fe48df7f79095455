/* Sums the samples of several events by thread and stack, and stores them as quantities. */
#pragma once

#include "sources/samples/stacks.h"

struct sampled_event {
    char *name;
    char *quantity; /* what its periods add up to; the name, unless that is set otherwise */
    bool has_stacks;
    bool is_marker; /* perf's "dummy", which counts nothing */
    uint64_t samples, period_sum;
    GArray *yields; /* the quantities that are declared for it */
};

struct tally {
    struct stack_reader stacks;
    GArray *events; /* struct sampled_event */
    uint64_t count; /* of all events' samples */
    uint64_t lost, throttles;

    /* Recent sums are found by a hash; one that is pushed out goes to the log, packed. */
    struct sum *recent;
    unsigned recent_bits; /* it starts small, since a short run must not wait for its pages */
    GString *log;
};

void tally_init(struct tally *tally, struct store *store, struct tracker *tracker);
void release_tally(struct tally *tally);

/* `attr` may be NULL for CPU time with stacks. Events are numbered from 0. */
unsigned tally_add_event(struct tally *tally, const char *name, const struct perf_event_attr *attr);

static inline struct sampled_event *tally_event(const struct tally *tally, unsigned number)
{
    return &g_array_index(tally->events, struct sampled_event, number);
}

/* A place; or for an event that has stacks, module 0 and the stack as its address. */
struct stack_frame tally_locate(struct tally *tally, struct tracked_thread *thread,
                                const struct perf_event_attr *attr, const struct record *sample);
void tally_add(struct tally *tally, unsigned event, uint32_t scope, struct stack_frame where,
               uint64_t period);

/* Has an event's periods, times `factor`, stored as `quantity`, and returns its number. */
uint32_t tally_declare_periods(struct tally *tally, unsigned event, const char *quantity,
                               double factor, const char *note);

/* Stores what is declared. Call this or tally_store_counts, once. */
void tally_store_values(struct tally *tally);

/* Adds a finding if any were lost. */
void samples_note_losses(struct store *store, uint64_t lost, uint64_t taken);

/* Also stores the events, the numbers of samples, and how many were lost or have cut stacks. */
void tally_store_counts(struct tally *tally);
