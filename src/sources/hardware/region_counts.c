#include "sources/hardware/region_counts.h"

#include <math.h>

/* Where a wanted event is among a row's values. */
struct slot {
    unsigned group, count; /* 0 if the library does not count it */
};

struct region_counts {
    struct selection *selection;
    struct slot *slots; /* by selection->wanted */
    bool is_reserved;   /* the library's groups are pinned */
    bool took_probes;
};

/* ---- Before the run. ---- */

/* How many copies of the events a core can hold: none, one, or two with the anchor of each. */
static unsigned copies_that_fit(const struct selection *selection, const struct core *core)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    for (guint i = 0; i < selection->wanted->len; i++) {
        if (selection_wanted(selection, i)->event.core == core)
            events_add_once(events, &selection_wanted(selection, i)->event);
    }
    if (!events_fit((const void *)events->data, events->len, selection->has_watchdog))
        return 0;
    const struct recipe *anchor = recipe_find(core, "instructions");
    if (anchor->term_count == 1 &&
        (selection->probes->len || selection->processor->core_count > 1)) {
        struct event event = selection_scoped(selection, anchor->terms[0].event);
        events_add_once(events, &event);
    }
    g_autoptr(GArray) copy = g_array_copy(events);
    g_array_append_vals(events, copy->data, copy->len);
    return 1 + events_fit((const void *)events->data, events->len, selection->has_watchdog);
}

/* A short region would miss its turn on shared counters, so the library's groups are pinned where
 * they can be. If there is room for one copy only, ours stand aside in the library's threads, and
 * nothing can be sampled there: that is done only for a program that is known to have regions. */
static void reserve(struct region_counts *counts)
{
    struct selection *selection = counts->selection;
    const struct processor *processor = selection->processor;
    unsigned copies = 2;
    for (unsigned core = 0; core < processor->core_count; core++)
        copies = MIN(copies, copies_that_fit(selection, processor->cores[core]));
    bool takes_all = copies == 1 && processor->core_count == 1 && !selection->request->passes &&
                     !selection->request->intervals &&
                     regions_file_is_user(selection->request->program.path);
    counts->is_reserved = copies == 2 || takes_all;
    counts->took_probes = takes_all && selection->probes->len;
    if (takes_all)
        g_array_set_size(selection->probes, 0);
}

static void offer_group(struct region_counts *counts, guint index)
{
    const struct selection *selection = counts->selection;
    const GArray *group = selection->groups->pdata[index];
    struct perf_event_attr attrs[COUNTER_GROUP_MAX] = { 0 };
    g_autofree unsigned *places = g_new0(unsigned, group->len); /* in `attrs`, from 1 */
    unsigned count = 0;
    for (guint i = 0; i < group->len && count < COUNTER_GROUP_MAX; i++) {
        const struct event *event = &g_array_index(group, struct event, i);
        struct perf_event_attr attr = { .disabled = 1 };
        event_fill_attr(event, &attr);
        if (event_is_placeholder(event) || event->kind == EVENT_TOOL ||
            (event->role != ROLE_SLOTS_METRIC &&
             obstacle_to(&attr, (struct counter_target){ 0, -1 }).kind))
            continue;
        attr.pinned = counts->is_reserved && event->kind == EVENT_CORE;
        attrs[count] = attr;
        places[i] = ++count;
    }
    unsigned first = regions_offer_group(selection->request->regions, attrs, count);
    for (guint i = 0; first && i < selection->wanted->len; i++) {
        const struct wanted_event *wanted = selection_wanted(selection, i);
        if (wanted->group == index && places[wanted->member])
            counts->slots[i] =
                (struct slot){ first, first + BOARD_GROUP_COUNTS + places[wanted->member] - 1 };
    }
}

struct region_counts *region_counts_arrange(struct selection *selection)
{
    struct region_counts *counts = g_new0(struct region_counts, 1);
    counts->selection = selection;
    if (selection->request->regions)
        reserve(counts);
    selection_arrange(selection);
    counts->slots = g_new0(struct slot, selection->wanted->len);
    for (guint i = 0; selection->request->regions && i < selection->groups->len; i++)
        offer_group(counts, i);
    return counts;
}

void region_counts_destroy(struct region_counts *counts)
{
    if (counts)
        g_free(counts->slots);
    g_free(counts);
}

/* ---- After it. ---- */

static struct tally tally_in(const struct region_counts *counts, const struct region_row *row,
                             guint index)
{
    const struct selection *selection = counts->selection;
    struct slot slot = counts->slots[index];
    if (!slot.group)
        return (struct tally){ .failure = "the library could not count it" };
    struct tally tally = { row->values[slot.count], row->values[slot.group + BOARD_GROUP_ENABLED],
                           row->values[slot.group + BOARD_GROUP_RUNNING], .was_opened = true };
    tally.possible_ns = tally.enabled_ns;
    const struct core *core = selection_wanted(selection, index)->event.core;
    bool is_hybrid = core && selection->processor->core_count > 1;
    for (unsigned i = 0; is_hybrid && i < selection->processor->core_count; i++) {
        int anchor = selection->anchors[i];
        if (selection->processor->cores[i] == core)
            tally.possible_ns =
                counts->is_reserved || anchor < 0 || !counts->slots[anchor].group
                    ? tally.running_ns
                    : row->values[counts->slots[anchor].group + BOARD_GROUP_RUNNING];
    }
    /* Some kernels show a direct read the times only as of the last context switch. */
    if (!tally.possible_ns && (tally.value || !is_hybrid))
        tally.possible_ns = tally.running_ns = 1;
    return tally;
}

static const struct region_readings *usable_readings(const struct region_counts *counts)
{
    const struct region_readings *readings = regions_readings(counts->selection->request->regions);
    return readings && !readings->counter_error ? readings : NULL;
}

static void pool(struct tally *sum, struct tally more)
{
    sum->value += more.value;
    sum->running_ns += more.running_ns;
}

void region_counts_amend(const struct region_counts *counts, GArray *tallies)
{
    const struct region_readings *readings = usable_readings(counts);
    for (guint i = 0; readings && i < tallies->len; i++) {
        struct tally *tally = &g_array_index(tallies, struct tally, i), pooled = *tally;
        struct tally paused = tally_in(counts, &readings->paused, i);
        pool(&pooled, paused);
        pool(&pooled, tally_in(counts, &readings->outside, i));
        for (guint j = 0; j < readings->rows->len; j++) {
            const struct region_row *row = readings->rows->pdata[j];
            if (row->kind == LABEL_REGION)
                pool(&pooled, tally_in(counts, row, i));
        }
        /* The two add up only if they never ran at once. */
        if (counts->is_reserved && tally->running_ns < tally->possible_ns &&
            pooled.running_ns <= tally->possible_ns + tally->possible_ns / 1000)
            *tally = pooled;
        long double unwanted = counter_scale(paused.value, paused.possible_ns, paused.running_ns);
        if (tally->running_ns < tally->possible_ns)
            unwanted *= (long double)tally->running_ns / tally->possible_ns;
        if (unwanted > 0)
            tally->value -= (uint64_t)fminl(tally->value, roundl(unwanted));
    }
}

static GArray *tallies_in(const struct region_counts *counts, const struct region_row *row,
                          bool is_corrected)
{
    GArray *tallies = g_array_new(false, false, sizeof(struct tally));
    for (guint i = 0; i < counts->selection->wanted->len; i++) {
        struct tally tally = tally_in(counts, row, i);
        long double cost =
            is_corrected && tally.was_opened ? row->costs[counts->slots[i].count] : 0;
        if (tally.running_ns < tally.possible_ns)
            cost *= (long double)tally.running_ns / tally.possible_ns;
        tally.value -= (uint64_t)fminl(tally.value, roundl(cost));
        g_array_append_val(tallies, tally);
    }
    return tallies;
}

/* One readout in the rows of one kind. Returns their sum. */
static long double store_column(const struct region_counts *counts, const struct readout *readout,
                                enum label_kind kind, bool is_corrected, uint32_t *ret_quantity,
                                struct provenance *weakest)
{
    struct region_register *labels = regions_register(counts->selection->request->regions);
    const GPtrArray *rows = usable_readings(counts)->rows;
    g_autofree char *name = g_strconcat(readout->is_event ? EVENT_COLUMN_PREFIX : "", readout->name,
                                        is_corrected ? CORRECTED_SUFFIX : "", NULL);
    long double sum = 0;
    *ret_quantity = 0;
    *weakest = (struct provenance){ ORIGIN_UNAVAILABLE };
    for (guint i = 0; i < rows->len; i++) {
        const struct region_row *row = rows->pdata[i];
        if (row->kind != kind)
            continue;
        g_autoptr(GArray) tallies = tallies_in(counts, row, is_corrected);
        struct estimate estimate = readout_estimate(counts->selection, readout, tallies);
        if (isnan(estimate.value)) {
            register_gap(labels, kind, row->label, name);
            continue;
        }
        if (!weakest->origin || estimate.provenance.running_percent < weakest->running_percent)
            *weakest = estimate.provenance;
        *ret_quantity =
            register_add(labels, kind, row->label, name, weakest, llroundl(estimate.value));
        sum += roundl(estimate.value);
    }
    return sum;
}

static void store_readout(const struct region_counts *counts, const struct readout *readout,
                          long double total, struct store *store)
{
    uint32_t quantity;
    struct provenance provenance;
    store_column(counts, readout, LABEL_MARK, false, &quantity, &provenance);
    long double outside =
        total - store_column(counts, readout, LABEL_REGION, false, &quantity, &provenance);
    if (!quantity)
        return;
    if (outside > 0)
        store_set_total(store, quantity, total, &provenance);
    long double corrected =
        store_column(counts, readout, LABEL_REGION, true, &quantity, &provenance);
    if (quantity && outside > 0)
        store_set_total(store, quantity, corrected + outside, &provenance);
}

void region_counts_store(const struct region_counts *counts, const GArray *tallies,
                         struct store *store)
{
    struct selection *selection = counts->selection;
    const struct region_readings *readings = regions_readings(selection->request->regions);
    if (counts->took_probes)
        store_add_finding(store, "counters-reserved", SEVERITY_NOTE,
                          "The counters were reserved for the program's regions, so there is no "
                          "table by function. --passes gives both.");
    if (readings && readings->counter_error)
        store_add_finding(store, "regions-not-counted", SEVERITY_WARNING,
                          "libassay could not open or read its counters in some thread (%s), so "
                          "regions have only times and samples. A program that closes all its "
                          "descriptors, or has too many threads for 'ulimit -n', does that.",
                          g_strerror(readings->counter_error));
    if (!readings || readings->counter_error)
        return;
    for (guint i = 0; i < selection->readouts->len; i++) {
        const struct readout *readout = selection_readout(selection, i);
        long double total = readout_estimate(selection, readout, tallies).value;
        if (!readout->reason)
            store_readout(counts, readout, total, store);
    }
    if (readings->lacks_ends && selection->wanted->len)
        store_add_finding(store, "regions-cut-short", SEVERITY_WARNING,
                          "In a region that was open when its process ended, counts stop at the "
                          "thread's last call of libassay.");
}
