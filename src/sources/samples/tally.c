#include "sources/samples/tally.h"

#include "base/radix_sort.h"
#include "store/packing.h"

#include <inttypes.h>

enum {
    FIRST_RECENT_BITS = 10,
    LAST_RECENT_BITS = 13,
    SORTED_PART = 1 << 15,
    PREFETCHED = 16,
};

struct sum {
    uint32_t event, scope, module;
    uint64_t address, samples, periods;
};

/* A quantity that an event's sums give. */
struct yield {
    uint32_t quantity;
    bool is_of_samples; /* else of periods, times the factor */
    double factor;
};

static void clear_event(void *pointer)
{
    struct sampled_event *event = pointer;
    g_free(event->name);
    g_free(event->quantity);
    g_array_unref(event->yields);
}

void tally_init(struct tally *tally, struct store *store, struct tracker *tracker)
{
    *tally = (struct tally){ .stacks = { store, tracker },
                             .events = g_array_new(false, false, sizeof(struct sampled_event)),
                             .log = g_string_new(NULL) };
    g_array_set_clear_func(tally->events, clear_event);
}

void release_tally(struct tally *tally)
{
    stack_reader_clear(&tally->stacks);
    g_free(tally->recent);
    g_clear_pointer(&tally->events, g_array_unref);
    g_string_free(tally->log, true);
}

unsigned tally_add_event(struct tally *tally, const char *name, const struct perf_event_attr *attr)
{
    bool is_software = attr && attr->type == PERF_TYPE_SOFTWARE;
    bool is_time = !attr || (is_software && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
                                             attr->config == PERF_COUNT_SW_TASK_CLOCK));
    /* Two clocks measure the same time. */
    for (guint i = 0; i < tally->events->len; i++)
        is_time &= !g_str_equal(tally_event(tally, i)->quantity, "time.cpu");
    struct sampled_event event = { g_strdup(name), g_strdup(is_time ? "time.cpu" : name),
                                   !attr || attr_gives_stacks(attr),
                                   is_software && attr->config == PERF_COUNT_SW_DUMMY,
                                   .yields = g_array_new(false, false, sizeof(struct yield)) };
    g_array_append_val(tally->events, event);
    return tally->events->len - 1;
}

struct stack_frame tally_locate(struct tally *tally, struct tracked_thread *thread,
                                const struct perf_event_attr *attr, const struct record *sample)
{
    if (attr_gives_stacks(attr))
        return (struct stack_frame){ 0, stack_reader_sample(&tally->stacks, thread, attr, sample) };
    return stack_reader_place(&tally->stacks, thread, sample);
}

static void log_sum(struct tally *tally, const struct sum *sum)
{
    if (!sum->samples)
        return;
    const uint64_t fields[] = { sum->event,   sum->scope,   sum->module,
                                sum->address, sum->samples, sum->periods };
    uint8_t *at = pack_reserve(tally->log, G_N_ELEMENTS(fields));
#pragma GCC unroll 6
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        at = pack_number_at(at, fields[i]);
    pack_up_to(tally->log, at);
}

static bool have_same_place(const struct sum *a, const struct sum *b)
{
    return a->address == b->address && a->module == b->module && a->scope == b->scope &&
           a->event == b->event;
}

static void log_recent(struct tally *tally)
{
    for (size_t i = 0; tally->recent && i < 1U << tally->recent_bits; i++)
        log_sum(tally, &tally->recent[i]);
    g_clear_pointer(&tally->recent, g_free);
}

void tally_add(struct tally *tally, unsigned event, uint32_t scope, struct stack_frame where,
               uint64_t period)
{
    if (tally->count == 4U << FIRST_RECENT_BITS)
        log_recent(tally);
    if (!tally->recent) {
        tally->recent_bits = tally->count ? LAST_RECENT_BITS : FIRST_RECENT_BITS;
        tally->recent = g_new0(struct sum, 1 << tally->recent_bits);
    }
    /* Neighbours stay together, so that they are stored and named together. */
    uint64_t owner = (uint64_t)event << 48 ^ (uint64_t)where.module << 32 ^ scope;
    uint64_t hash = (owner ^ where.address >> 6 << 12) * UINT64_C(0x9e3779b97f4a7c15) >>
                    (64 - tally->recent_bits);
    struct sum *sum = &tally->recent[hash ^ where.address % 64];
    if (sum->samples &&
        have_same_place(sum, &(struct sum){ event, scope, where.module, where.address })) {
        sum->samples++;
        sum->periods += period;
    } else {
        log_sum(tally, sum);
        *sum = (struct sum){ event, scope, where.module, where.address, 1, period };
    }
    tally_event(tally, event)->samples++;
    tally_event(tally, event)->period_sum += period;
    tally->count++;
}

static void read_sum(struct unpacker *in, struct sum *ret)
{
    ret->event = unpack_number(in);
    ret->scope = unpack_number(in);
    ret->module = unpack_number(in);
    ret->address = unpack_number(in);
    ret->samples = unpack_number(in);
    ret->periods = unpack_number(in);
}

static void store_sum(struct tally *tally, const struct sum *sum)
{
    struct store *store = tally->stacks.store;
    const struct sampled_event *event = tally_event(tally, sum->event);
    for (guint i = 0; i < event->yields->len; i++) {
        const struct yield *it = &g_array_index(event->yields, struct yield, i);
        uint64_t value = it->is_of_samples ? sum->samples
                         : it->factor == 1 ? sum->periods
                                           : (uint64_t)((double)sum->periods * it->factor);
        if (event->has_stacks)
            store_add_stack_value(store, sum->scope, sum->address, it->quantity, value);
        else
            store_add_value(store, sum->scope, sum->module, sum->address, it->quantity, value);
    }
}

static uint32_t declare(struct tally *tally, const char *name, uint64_t samples, const char *note)
{
    return store_quantity(tally->stacks.store, name,
                          &(struct provenance){ ORIGIN_SAMPLED, note, .samples = samples });
}

uint32_t tally_declare_periods(struct tally *tally, unsigned event, const char *quantity,
                               double factor, const char *note)
{
    struct yield yield = { declare(tally, quantity, tally_event(tally, event)->samples, note),
                           .factor = factor };
    g_array_append_val(tally_event(tally, event)->yields, yield);
    return yield.quantity;
}

static void declare_sample_numbers(struct tally *tally)
{
    struct yield all = { declare(tally, "samples", tally->count, NULL), true };
    for (guint i = 0; i < tally->events->len; i++) {
        const struct sampled_event *event = tally_event(tally, i);
        g_array_append_val(event->yields, all);
        if (!event->samples || event->samples == tally->count)
            continue;
        g_autofree char *name = g_strconcat(event->name, ".samples", NULL);
        struct yield own = { declare(tally, name, event->samples, NULL), true };
        g_array_append_val(event->yields, own);
    }
}

/* Readers look up a function once for neighbours that come together. The log is sorted in parts, so
 * that it stays packed. */
void tally_store_values(struct tally *tally)
{
    log_recent(tally);
    g_autofree struct sum *sums = g_new(struct sum, MIN(tally->count, SORTED_PART));
    g_autofree struct keyed_sum {
        uint64_t key;
        struct sum *sum;
    } *order = g_new(struct keyed_sum, MIN(tally->count, SORTED_PART));
    const uint8_t *log = (const uint8_t *)tally->log->str;
    for (struct unpacker in = { log, log + tally->log->len }; in.at != in.end;) {
        size_t count = 0;
        for (; count < SORTED_PART && in.at != in.end; count++) {
            struct sum *sum = &sums[count];
            read_sum(&in, sum);
            order[count] =
                (struct keyed_sum){ (uint64_t)sum->scope << 48 ^ (uint64_t)sum->module << 32 ^
                                        (uint32_t)sum->address,
                                    sum };
        }
        radix_sort(order, count, sizeof(*order));
        for (size_t i = 0; i < count; i++) {
            struct sum *sum = order[i].sum, *next = order[MIN(i + 1, count - 1)].sum;
            __builtin_prefetch(order[MIN(i + PREFETCHED, count - 1)].sum);
            if (next == sum || !have_same_place(sum, next)) {
                store_sum(tally, sum);
                continue;
            }
            next->samples += sum->samples;
            next->periods += sum->periods;
        }
    }
}

static void store_count(struct tally *tally, const char *name, uint64_t count)
{
    struct provenance provenance = { ORIGIN_SAMPLED, .samples = tally->count };
    store_set_total(tally->stacks.store, store_quantity(tally->stacks.store, name, &provenance),
                    count, &provenance);
}

void samples_note_losses(struct store *store, uint64_t lost, uint64_t taken)
{
    if (!lost)
        return;
    double percent = 100 * (double)lost / ((double)lost + (double)taken);
    store_add_finding(store, "samples-lost", percent < 1 ? SEVERITY_NOTE : SEVERITY_WARNING,
                      "%" PRIu64 " records (%.1f%%) were lost before they could be read. Sample "
                      "less often, or raise the limit on locked memory (ulimit -l).",
                      lost, percent);
}

static const char *reason_for_cuts(const struct stack_reader *stacks)
{
    if (stacks->too_deep * 2 > stacks->cut)
        return "are deeper than the memory that was copied, or go on in another stack";
    if (stacks->lost_in_generated * 2 > stacks->cut)
        return "pass through generated code that keeps no frame pointer. Java keeps one with "
               "-XX:+PreserveFramePointer";
    if (stacks->lost_without_file * 2 > stacks->cut)
        return "pass through a file that is missing, and with it its unwind table";
    return "pass through code for which there is neither a frame pointer nor an unwind table, or "
           "that changes stacks";
}

static void add_findings(struct tally *tally)
{
    const struct stack_reader *stacks = &tally->stacks;
    struct store *store = stacks->store;
    samples_note_losses(store, tally->lost, tally->count);
    if (tally->throttles)
        store_add_finding(store, "sampling-throttled", SEVERITY_WARNING,
                          "The kernel paused sampling %" PRIu64 " times because it came too often, "
                          "so busy stretches have too few samples. Sample less often.",
                          tally->throttles);
    if (stacks->cut > 1 && stacks->cut * 20 > stacks->count)
        store_add_finding(
            store, "stacks-cut", SEVERITY_WARNING,
            "%.0f%% of the stacks are cut, so the inclusive values of outer functions "
            "are too low. Most %s.",
            100 * (double)stacks->cut / (double)stacks->count, reason_for_cuts(stacks));
}

void tally_store_counts(struct tally *tally)
{
    struct store *store = tally->stacks.store;
    for (guint i = 0; i < tally->events->len; i++) {
        const struct sampled_event *event = tally_event(tally, i);
        store_add_event(store,
                        &(struct event_count){ event->name,
                                               event->period_sum,
                                               { ORIGIN_SAMPLED, .samples = event->samples } });
    }
    declare_sample_numbers(tally);
    tally_store_values(tally);
    store_count(tally, "samples.lost", tally->lost);
    if (tally->stacks.count || tally->stacks.is_live)
        store_count(tally, "stacks.cut", tally->stacks.cut);
    else
        store_quantity(store, "stacks.cut",
                       &(struct provenance){ ORIGIN_UNAVAILABLE, "the recording has no stacks" });
    if (tally->stacks.continued)
        store_count(tally, "stacks.continued", tally->stacks.continued);
    add_findings(tally);
}
