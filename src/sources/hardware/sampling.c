#include "sources/hardware/sampling.h"

#include "base/containers.h"
#include "base/text.h"
#include "counters/host.h"
#include "counters/sampler.h"
#include "sources/tracker/tracker.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* For all events together, in each second of a thread's time: at a few microseconds each, that
     * stays well under 1%. */
    SAMPLES_PER_SECOND = 997,
    RING_SIZE = 64 << 10,
    DRAIN_MS = 250, /* so that files are opened before a build removes them */
};

/* Caliper's buckets. */
static const struct {
    const char *quantity;
    uint64_t limit;
} buckets[] = {
    { "latency.to_7", 7 },     { "latency.to_14", 14 },
    { "latency.to_64", 64 },   { "latency.to_150", 150 },
    { "latency.to_250", 250 }, { "latency.to_350", 350 },
    { "latency.to_450", 450 }, { "latency.over_450", UINT64_MAX },
};

struct hit {
    const char *quantity; /* equal names are equal pointers */
    uint32_t scope, module;
    uint64_t address;
    double weight;
};

struct column {
    uint32_t number;
    uint64_t samples;
    bool skids, is_partial;
    long double weight, scale;
    long double passed; /* of `weight`, while storing: rounding never adds up to more */
};

struct sampling {
    struct selection *selection;
    struct store *store;
    struct tracker *tracker;
    struct sampler *sampler;
    GPtrArray *uses;     /* for each of the sampler's events, its struct probe pointers */
    GHashTable *hits;    /* a set of struct hit */
    GHashTable *columns; /* by quantity */
    const char *failure, *latency_failure;
};

static const char latency_loads[] = "latency.loads", latency_cycles[] = "latency.cycles";

static guint hash_hit(const void *pointer)
{
    const struct hit *hit = pointer;
    uint64_t mixed = hit->address + ((uint64_t)hit->scope << 40) + ((uint64_t)hit->module << 32);
    return hash_of_word(mixed ^ (uintptr_t)hit->quantity << 8);
}

static gboolean equal_hits(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct hit, weight)) == 0;
}

static struct column *column_of(struct sampling *sampling, const char *quantity)
{
    struct column *column = g_hash_table_lookup(sampling->columns, quantity);
    if (!column)
        g_hash_table_insert(sampling->columns, (char *)quantity, column = g_new0(struct column, 1));
    return column;
}

static const char *explain(struct sampling *sampling, struct obstacle obstacle)
{
    g_autofree char *text = obstacle_text(obstacle);
    return text_keep(sampling->selection->strings, "%s", text);
}

static struct obstacle open_event(struct sampling *sampling, const struct probe *probe,
                                  unsigned rate, bool *skids)
{
    const struct event *event = &probe->event;
    cpu_set_t cpus;
    struct sampler_event sampled = {
        .cpus = event->core->cpus && cpu_list_parse(event->core->cpus, &cpus) ? &cpus : NULL
    };
    event_fill_attr(event, &sampled.attr);
    sampled.attr.precise_ip = MAX(MIN(event->max_precise, 2), event->must_be_precise);
    if (event->role == ROLE_NEEDS_COMPANY) {
        struct sampler_event leader = sampled;
        leader.attr.config = event->leader_config;
        leader.attr.config1 = leader.attr.precise_ip = 0;
        struct obstacle obstacle = sampler_add(sampling->sampler, &leader);
        if (obstacle.kind)
            return obstacle;
        g_ptr_array_add(sampling->uses, g_ptr_array_new());
        sampled.joins_group = true;
    }
    sampled.attr.freq = 1;
    sampled.attr.sample_freq = rate;
    sampled.attr.sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
        (event->has_data_address || !probe->quantity ? PERF_SAMPLE_ADDR : 0) |
        (probe->quantity ? 0 : PERF_SAMPLE_WEIGHT);
    struct obstacle obstacle = sampler_add(sampling->sampler, &sampled);
    *skids = !sampled.attr.precise_ip;
    return obstacle;
}

/* Quantities that sample the same event share it. */
static void open_probe(struct sampling *sampling, struct probe *probe, unsigned rate)
{
    struct column *column = column_of(sampling, probe->quantity ?: latency_loads);
    for (guint i = 0; probe->quantity && i < sampling->uses->len; i++) {
        GPtrArray *uses = sampling->uses->pdata[i];
        const struct probe *first = uses->len ? uses->pdata[0] : NULL;
        if (first && first->quantity && events_count_alike(&first->event, &probe->event)) {
            column->skids |= column_of(sampling, first->quantity)->skids;
            g_ptr_array_add(uses, probe);
            return;
        }
    }
    bool skids = false;
    struct obstacle obstacle = open_event(sampling, probe, rate, &skids);
    column->skids |= skids;
    if (obstacle.kind) {
        column->is_partial = true;
        *(probe->quantity ? &sampling->failure : &sampling->latency_failure) =
            explain(sampling, obstacle);
        return;
    }
    GPtrArray *uses = g_ptr_array_new();
    g_ptr_array_add(uses, probe);
    g_ptr_array_add(sampling->uses, uses);
}

static bool wants_data(const GArray *probes)
{
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = &g_array_index(probes, struct probe, i);
        if (!probe->quantity || probe->event.has_data_address)
            return true;
    }
    return false;
}

struct sampling *sampling_start(struct selection *selection, struct launch *launch,
                                struct store *store)
{
    const struct request *request = selection->request;
    GArray *probes = selection->probes;
    struct sampling *sampling = g_new(struct sampling, 1);
    *sampling = (struct sampling){
        .selection = selection,
        .store = store,
        .tracker = tracker_create(store, request),
        .uses = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .hits = g_hash_table_new_full(hash_hit, equal_hits, g_free, NULL),
        .columns = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_autoptr(GArray) threads = request_threads(request, launch);
    struct sampler_spec spec = {
        .threads = (const pid_t *)threads->data,
        .thread_count = threads->len,
        .cpus = request->whole_system && CPU_COUNT(&request->limits.cpus) ? &request->limits.cpus
                                                                          : NULL,
        .starts_on_exec = !request_attaches(request),
        .reports_data_mappings = request->wants_data && wants_data(probes),
        .ring_size = RING_SIZE,
    };
    struct obstacle obstacle = sampler_create(&spec, &sampling->sampler);
    if (obstacle.kind && probes->len)
        sampling->failure = sampling->latency_failure = explain(sampling, obstacle);
    unsigned rate = SAMPLES_PER_SECOND * selection->processor->core_count / MAX(probes->len, 1);
    rate = MIN(rate, host_number("/proc/sys/kernel/perf_event_max_sample_rate", rate));
    for (guint i = 0; sampling->sampler && i < probes->len; i++)
        open_probe(sampling, &g_array_index(probes, struct probe, i), MAX(rate, 1));
    if (sampling->sampler && !spec.starts_on_exec) {
        request_settle_threads(request, launch, threads, sampler_reopen, sampling->sampler);
        sampler_enable(sampling->sampler, true);
    }
    tracker_begin(sampling->tracker, launch);
    return sampling;
}

void sampling_destroy(struct sampling *sampling)
{
    if (!sampling)
        return;
    sampler_destroy(sampling->sampler);
    tracker_destroy(sampling->tracker);
    g_ptr_array_unref(sampling->uses);
    g_hash_table_unref(sampling->hits);
    g_hash_table_unref(sampling->columns);
    g_free(sampling);
}

static void add_hit(struct sampling *sampling, struct hit hit, const char *quantity, double weight)
{
    hit.quantity = quantity;
    struct hit *known = g_hash_table_lookup(sampling->hits, &hit);
    if (!known)
        g_hash_table_add(sampling->hits, known = g_memdup2(&hit, sizeof(hit)));
    known->weight += weight;
    struct column *column = column_of(sampling, quantity);
    column->weight += weight;
    column->samples++;
}

static void add_latency(struct sampling *sampling, struct hit hit,
                        const struct record_sample *sample)
{
    size_t bucket = 0;
    while (sample->weight > buckets[bucket].limit)
        bucket++;
    add_hit(sampling, hit, latency_loads, (double)sample->period);
    add_hit(sampling, hit, latency_cycles, (double)sample->period * (double)sample->weight);
    add_hit(sampling, hit, buckets[bucket].quantity, (double)sample->period);
}

static void take_record(void *context, int event, const struct record *record)
{
    struct sampling *sampling = context;
    struct tracker *tracker = sampling->tracker;
    tracker_record(tracker, record);
    if (record->type != PERF_RECORD_SAMPLE || event < 0)
        return;
    const struct record_sample *sample = &record->sample;
    struct tracked_thread *thread = tracker_thread(tracker, record->pid, record->tid);
    struct location place = tracker_locate_sample(tracker, thread->process, record);
    struct hit hit = { NULL, tracker_scope_at(tracker, thread, record->time), place.module,
                       place.address };
    if (!hit.scope)
        return;
    if (sample->address && sampling->selection->request->wants_data) {
        struct scope scope = { thread->number };
        tracker_region(tracker, thread, record->time, &scope.labels[LABEL_REGION]);
        scope.labels[LABEL_DATA] = tracker_data_label(tracker, thread->process, sample->address);
        hit.scope = store_scope(sampling->store, &scope);
    }
    const GPtrArray *uses = sampling->uses->pdata[event];
    for (guint i = 0; i < uses->len; i++) {
        const struct probe *probe = uses->pdata[i];
        if (probe->quantity)
            add_hit(sampling, hit, probe->quantity, probe->weight * (double)sample->period);
        else if (sample->weight)
            add_latency(sampling, hit, sample);
    }
}

void sampling_follow(struct sampling *sampling, struct launch *launch)
{
    if (!sampling->sampler)
        return;
    while (!launch_poll(launch, sampler_descriptor(sampling->sampler), DRAIN_MS))
        sampler_drain(sampling->sampler, take_record, sampling);
    sampler_finish(sampling->sampler, take_record, sampling);
}

/* Periods add up to the total only if the event never shared its counter, so use their ratios. */
static void declare_counted(struct sampling *sampling, const GArray *tallies, double kept)
{
    struct selection *selection = sampling->selection;
    for (guint i = 0; i < selection->readouts->len; i++) {
        const struct readout *readout = selection_readout(selection, i);
        struct column *column =
            readout->is_event ? NULL : g_hash_table_lookup(sampling->columns, readout->name);
        long double total = column ? readout_estimate(selection, readout, tallies).value : NAN;
        if (!column || isnan(total) || column->is_partial || !column->weight)
            continue;
        const char *skid = "samples land some instructions after their cause, as this PMU has no "
                           "precise event for it";
        column->scale = total * kept / column->weight;
        column->number =
            store_quantity(sampling->store, readout->name,
                           &(struct provenance){ ORIGIN_SAMPLED, column->skids ? skid : NULL,
                                                 .samples = column->samples });
    }
}

static void declare_latency(struct sampling *sampling)
{
    struct event unused;
    uint64_t samples = column_of(sampling, latency_loads)->samples;
    const char *reason = sampling->selection->core_refusal ?: sampling->latency_failure ?:
        recipe_load_latency(sampling->selection->processor->cores[0], &unused) ?: "no load was sampled";
    struct provenance provenance = { ORIGIN_UNAVAILABLE, reason };
    if (samples)
        provenance = (struct provenance){ ORIGIN_SAMPLED,
                                          "the PMU times a random part of all loads, so "
                                          "compare these only with each other",
                                          .samples = samples };
    for (size_t i = 0; i < G_N_ELEMENTS(buckets) + 2; i++) {
        const char *name = i == 0   ? latency_loads
                           : i == 1 ? latency_cycles
                                    : buckets[i - 2].quantity;
        column_of(sampling, name)->number = store_quantity(sampling->store, name, &provenance);
        column_of(sampling, name)->scale = 1;
    }
}

static void store_hit(void *key, void *unused, void *context)
{
    (void)unused;
    const struct hit *hit = key;
    struct sampling *sampling = context;
    struct column *column = column_of(sampling, hit->quantity);
    uint64_t before = (uint64_t)roundl(column->passed * column->scale);
    column->passed += hit->weight;
    if (column->number)
        store_add_value(sampling->store, hit->scope, hit->module, hit->address, column->number,
                        (uint64_t)roundl(column->passed * column->scale) - before);
}

static void store_health(struct sampling *sampling, struct sampler_health health)
{
    if (sampling->failure)
        store_add_finding(sampling->store, "not-sampled", SEVERITY_NOTE,
                          "Some quantities have a total but no table: %s.", sampling->failure);
    if (health.lost)
        store_add_finding(sampling->store, "samples-lost", SEVERITY_WARNING,
                          "%" PRIu64 " records were lost, beside %" PRIu64
                          " samples that were kept. "
                          "Totals are not affected, and tables show their share as unattributed.%s",
                          health.lost, health.samples,
                          health.ring_size < RING_SIZE ? " The limit on locked memory made the "
                                                         "buffers small: raise 'ulimit -l'."
                                                       : "");
    if (health.throttles)
        store_add_finding(sampling->store, "samples-throttled", SEVERITY_NOTE,
                          "The kernel paused sampling %" PRIu64 " times, as it came too often for "
                          "kernel.perf_event_max_sample_rate. Tables may understate bursts; totals "
                          "are not affected.",
                          health.throttles);
}

void sampling_store(struct sampling *sampling, const GArray *tallies, const struct outcome *outcome)
{
    struct sampler_health health =
        sampling->sampler ? sampler_health(sampling->sampler) : (struct sampler_health){ 0 };
    store_health(sampling, health);
    declare_counted(sampling, tallies,
                    (double)health.samples / (double)MAX(health.samples + health.lost, 1));
    if (request_wants(sampling->selection->request, latency_loads))
        declare_latency(sampling);
    g_hash_table_foreach(sampling->hits, store_hit, sampling);
    tracker_finish(sampling->tracker, outcome);
}
