#include "sources/perf_data/perf_data.h"

#include "base/clock.h"
#include "sources/perf_data/format.h"
#include "sources/perf_data/stream.h"
#include "sources/samples/tally.h"
#include "store/lifecycle.h"

#include <inttypes.h>
#include <sys/stat.h>

/* What a sample may hold besides its event. Each is summed like an event. */
enum extra {
    EXTRA_WEIGHT,
    EXTRA_BRANCHES,
    EXTRA_MISPREDICTED,
    EXTRA_COUNT,
};

struct reader {
    const struct import *import;
    struct perf_header header;
    struct store *store;
    struct tracker *tracker;
    struct tally tally, extras;
    GHashTable *thread_values; /* by counter and thread */
    bool knows_machine;
    uint64_t first_time, last_time;
    uint64_t lost_in_rings, lost_by_events;
};

static bool recognises(const char *head, size_t size)
{
    (void)size;
    return g_str_has_prefix(head, PERF_MAGIC) || g_str_has_prefix(head, PERF_MAGIC_SWAPPED) ||
           g_str_has_prefix(head, PERF_MAGIC_FIRST);
}

static const struct machine *machine_of(const char *architecture)
{
    if (!architecture)
        return NATIVE_MACHINE;
    if (g_str_equal(architecture, "aarch64") || g_str_equal(architecture, "arm64"))
        return &machine_aarch64;
    return g_str_equal(architecture, "x86_64") || g_str_has_suffix(architecture, "86")
               ? &machine_x86_64
               : NULL;
}

/* A pipe describes itself as it goes, so this is repeated before each sample. */
static void catch_up(struct reader *reader)
{
    struct perf_header *header = &reader->header;
    while (reader->tally.events->len < header->events->len) {
        const struct perf_event *event = header->events->pdata[reader->tally.events->len];
        g_autofree char *name = perf_event_name(header, event);
        tally_add_event(&reader->tally, name, &event->attr);
    }
    if (g_hash_table_size(header->build_ids)) {
        GHashTableIter at;
        g_hash_table_iter_init(&at, header->build_ids);
        for (void *path, *id; g_hash_table_iter_next(&at, &path, &id);)
            tracker_set_build_id(reader->tracker, path, id);
        g_hash_table_remove_all(header->build_ids);
    }
    if (reader->knows_machine)
        return;
    reader->knows_machine = true;
    reader->tally.stacks.machine = machine_of(header->architecture);
    struct stat status;
    if (!g_strcmp0(header->host, g_get_host_name()) && !fstat(reader->import->descriptor, &status))
        tracker_set_local(reader->tracker, timespec_ns(status.st_mtim));
}

/* The last branches before a sample are samples of branches. */
static void take_branches(struct reader *reader, struct tracked_thread *thread,
                          const struct record *record)
{
    struct tally *extras = &reader->extras;
    uint32_t scope = tracker_scope(reader->tracker, thread);
    for (uint64_t i = 0; i < record->sample.branch_count; i++) {
        const record_word *branch = &record->sample.branches[3 * i];
        struct location from;
        if (!branch[0])
            continue;
        if (!tracker_locate(reader->tracker, thread->process, branch[0], &from) && branch[0] >> 63)
            from = tracker_locate_kernel(reader->tracker, branch[0]);
        struct stack_frame where = { from.module, from.address };
        tally_add(extras, EXTRA_BRANCHES, scope, where, 1);
        if (branch[2] & 1)
            tally_add(extras, EXTRA_MISPREDICTED, scope, where, 1);
    }
}

/* An inherited counter has one id, but counts for each thread apart. */
static uint64_t *last_value_in(struct reader *reader, uint64_t id, int32_t tid)
{
    const uint64_t key[] = { id, tid };
    g_autoptr(GBytes) bytes = g_bytes_new(key, sizeof(key));
    uint64_t *value = g_hash_table_lookup(reader->thread_values, bytes);
    if (!value)
        g_hash_table_insert(reader->thread_values, g_steal_pointer(&bytes),
                            value = g_new0(uint64_t, 1));
    return value;
}

/* A group's leader may sample for all: each member then gets what it has counted since. */
static void take_counts(struct reader *reader, const struct perf_event *leader,
                        const struct record *record, uint32_t scope, struct stack_frame where)
{
    const struct record_counters *counts = &record->sample.counters;
    for (uint64_t i = 0; i < counts->count; i++) {
        struct perf_counter *counter =
            perf_header_counter(&reader->header, record_counter_id(counts, i));
        if (!counter)
            continue;
        uint64_t value = record_counter(counts, i);
        uint64_t *last = leader->attr.inherit ? last_value_in(reader, counter->id, record->tid)
                                              : &counter->last_value;
        if (value == *last)
            continue;
        struct sampled_event *event = tally_event(&reader->tally, counter->event->number);
        if (!event->samples)
            event->has_stacks = attr_gives_stacks(&leader->attr);
        if (event->has_stacks == attr_gives_stacks(&leader->attr))
            tally_add(&reader->tally, counter->event->number, scope, where,
                      value > *last ? value - *last : value);
        *last = value;
    }
}

static void take_sample(struct reader *reader, const struct perf_event *event,
                        const struct record *record)
{
    catch_up(reader);
    const struct record_sample *sample = &record->sample;
    struct tracked_thread *thread = tracker_thread(reader->tracker, record->pid, record->tid);
    uint32_t scope = tracker_scope(reader->tracker, thread);
    if (sample->address) {
        struct scope with_data = { thread->number };
        with_data.labels[LABEL_DATA] =
            tracker_data_label(reader->tracker, thread->process, sample->address);
        scope = store_scope(reader->store, &with_data);
    }
    struct stack_frame where = tally_locate(&reader->tally, thread, &event->attr, record);
    if (sample->counters.count && sample->counters.ids)
        take_counts(reader, event, record, scope, where);
    else if (tally_event(&reader->tally, event->number)->has_stacks ==
             attr_gives_stacks(&event->attr))
        tally_add(&reader->tally, event->number, scope, where, sample->period);
    if (sample->weight)
        tally_add(&reader->extras, EXTRA_WEIGHT, scope,
                  stack_reader_place(&reader->tally.stacks, thread, record), sample->weight);
    if (!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        take_branches(reader, thread, record);
    if (record->time >= OFF_CPU_TIME)
        return;
    reader->first_time = reader->first_time ?: record->time;
    reader->last_time = MAX(reader->last_time, record->time);
}

static void take_record(void *context, const struct perf_event *event, const struct record *record)
{
    struct reader *reader = context;
    if (record->type == PERF_RECORD_SAMPLE)
        take_sample(reader, event, record);
    else if (record->type == PERF_RECORD_LOST)
        reader->lost_in_rings += record->lost;
    else if (record->type == PERF_RECORD_LOST_SAMPLES)
        reader->lost_by_events += record->misc & MISC_DROPPED_BY_FILTER ? 0 : record->lost;
    else if (record->type == PERF_RECORD_THROTTLE)
        reader->tally.throttles++;
    else if (!record_is_foreign(record))
        tracker_record(reader->tracker, record);
}

static void store_samples(struct reader *reader)
{
    struct tally *tally = &reader->tally, *extras = &reader->extras;
    for (guint i = 0; i < tally->events->len; i++) {
        struct sampled_event *event = tally_event(tally, i);
        if (!event->is_marker)
            tally_declare_periods(tally, i, event->quantity, 1, NULL);
    }
    for (guint i = 0; i < EXTRA_COUNT; i++) {
        if (tally_event(extras, i == EXTRA_MISPREDICTED ? EXTRA_BRANCHES : i)->samples)
            tally_declare_periods(extras, i, tally_event(extras, i)->name, 1, NULL);
    }
    tally_store_values(extras);
    /* Recent perf repeats the losses of the rings, by event, at the end. */
    tally->lost = MAX(reader->lost_in_rings, reader->lost_by_events);
    tally_store_counts(tally);
    if (reader->first_time) {
        struct provenance span = { ORIGIN_SAMPLED, "from the first sample to the last",
                                   .samples = tally->count };
        store_set_total(reader->store, store_quantity(reader->store, "time.wall", &span),
                        reader->last_time - reader->first_time, &span);
    }
}

static void add_findings(struct reader *reader, struct perf_stream_health health)
{
    if (reader->header.is_cut || health.is_broken)
        store_add_finding(reader->store, "file-cut", SEVERITY_WARNING,
                          "The file is cut or damaged: it could be read up to byte %" PRIu64
                          ". Samples, event names and build IDs after that are missing.",
                          health.bytes_read);
    if (health.bad_records)
        store_add_finding(reader->store, "records-skipped", SEVERITY_WARNING,
                          "%" PRIu64 " records are malformed or belong to no event, and were "
                          "skipped.",
                          health.bad_records);
    if (health.has_trace)
        store_add_finding(reader->store, "trace-skipped", SEVERITY_WARNING,
                          "The file holds a hardware trace, which was skipped. 'perf inject "
                          "--itrace' turns that into samples.");
}

static bool names_a_process(const struct reader *reader, const char *word, const char *before)
{
    static const char *const take_names[] = { "-o", "--output", "-u", "--uid",
                                              "-G", "--cgroup", NULL };
    g_autofree char *name = g_path_get_basename(word);
    return !g_strv_contains(take_names, before) && tracker_has_process(reader->tracker, name);
}

/* The program that perf ran, if "--" or a process's name shows where it starts; or else perf's own
 * command. */
static const char *const *command_of(const struct reader *reader)
{
    static const char *const unknown[] = { "[perf.data]", NULL };
    const char *const *words = (const char *const *)reader->header.command;
    for (size_t i = 0; words && words[i]; i++) {
        if (g_str_equal(words[i], "--") && words[i + 1])
            return words + i + 1;
    }
    for (size_t i = 1; words && *words && words[i]; i++) {
        if (names_a_process(reader, words[i], words[i - 1]))
            return words + i;
    }
    return words && *words ? words : unknown;
}

static struct error *read_recording(struct reader *reader)
{
    const struct import *import = reader->import;
    struct perf_header *header = &reader->header;
    TRY(perf_header_read(import, header));
    struct perf_stream_health health = perf_stream_read(import, header, take_record, reader);
    if (header->events->len > MAX_PERF_EVENTS)
        return error_create("record fewer", "%s has over %d events", import->name, MAX_PERF_EVENTS);
    if (!reader->tally.count && health.has_counts)
        return error_create("import the text: perf stat report -i FILE 2>&1 | assay import -",
                            "%s comes from perf stat record, and has no samples", import->name);
    if (!header->events->len || (!reader->tally.count && (header->is_cut || health.is_broken)))
        return error_create("copy it again, or repeat the recording",
                            "%s is cut or damaged before its first sample", import->name);
    catch_up(reader);
    store_samples(reader);
    add_findings(reader, health);
    tracker_finish(reader->tracker, NULL);
    const char *cpu = import->cpu ?: header->cpuid ?: header->processor;
    if (cpu)
        store_set_setting(reader->store, "cpu", cpu);
    store_end_run(reader->store, &(struct run){ .measurement = "profile",
                                                .command = command_of(reader),
                                                .source = "import",
                                                .host = header->host,
                                                .processor = header->processor,
                                                .rank = -1,
                                                .cut_short = header->is_cut || health.is_broken });
    return NULL;
}

static struct error *read_perf_data(const struct import *import, struct store *store)
{
    static const char *const extra_names[EXTRA_COUNT] = { "samples.weight", "branches.recorded",
                                                          "branches.recorded_misses" };
    SCOPED(tracker) struct tracker *tracker = tracker_create(store, NULL);
    g_autoptr(GHashTable) thread_values =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    struct reader reader = { import, .store = store, .tracker = tracker,
                             .thread_values = thread_values };
    tally_init(&reader.tally, store, tracker);
    tally_init(&reader.extras, store, tracker);
    for (unsigned i = 0; i < EXTRA_COUNT; i++)
        tally_add_event(&reader.extras, extra_names[i], &(struct perf_event_attr){ 0 });
    struct error *error = read_recording(&reader);
    release_tally(&reader.tally);
    release_tally(&reader.extras);
    release_perf_header(&reader.header);
    return error;
}

const struct importer perf_data_importer = { "perf.data", recognises, read_perf_data };
