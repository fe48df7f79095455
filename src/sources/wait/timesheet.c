#include "sources/wait/timesheet.h"

#include "procfs/stat.h"

enum {
    SHORTEST_INTERVAL_NS = 10000000,
    MAX_INTERVALS = 128,
    FEWEST_INTERVALS = 16, /* to which many threads can reduce that, */
    MAX_CELLS = 16384,     /* so that threads times intervals stay below this */
};

struct entry {
    struct entry_key {
        const struct subject *subject; /* NULL while running */
        uint32_t stack, holder, holder_stack, is_cut, region, is_paused;
        uint32_t interval;
        uint32_t is_queued; /* for a processor; such an entry only tells when */
    } key;
    uint64_t weight;
};

static guint hash_entry(const void *pointer)
{
    const struct entry_key *key = pointer;
    return ((g_direct_hash(key->subject) * 31 + key->stack) * 31 + key->holder) * 31 +
           key->holder_stack + key->region * 977 + key->interval * 7919;
}

static gboolean equal_entries(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct entry_key)) == 0;
}

static GHashTable *entries_create(void)
{
    return g_hash_table_new_full(hash_entry, equal_entries, g_free, NULL);
}

struct timesheet *timesheet_create(struct tracked_thread *tracked)
{
    struct timesheet *sheet = g_new(struct timesheet, 1);
    *sheet = (struct timesheet){ .tracked = tracked,
                                 .entries = entries_create(),
                                 .interval_ns = SHORTEST_INTERVAL_NS };
    return sheet;
}

void timesheet_destroy(void *timesheet)
{
    g_hash_table_unref(((struct timesheet *)timesheet)->entries);
    g_free(timesheet);
}

static void add_to_entry(struct timesheet *sheet, struct entry_key key, uint64_t weight)
{
    struct entry *entry = g_hash_table_lookup(sheet->entries, &key);
    if (!entry) {
        entry = g_memdup2(&(struct entry){ key }, sizeof(*entry));
        g_hash_table_add(sheet->entries, entry);
    }
    entry->weight += weight;
}

/* The shortest interval of which `count` reach `elapsed_ns`. */
static uint64_t interval_for(uint64_t elapsed_ns, uint64_t count)
{
    uint64_t interval_ns = SHORTEST_INTERVAL_NS;
    while (interval_ns * count < elapsed_ns)
        interval_ns *= 2;
    return interval_ns;
}

static void widen_intervals(struct timesheet *sheet, uint64_t interval_ns)
{
    if (interval_ns <= sheet->interval_ns)
        return;
    g_autoptr(GHashTable) narrow = sheet->entries;
    g_autofree struct entry **entries =
        (struct entry **)g_hash_table_get_keys_as_array(narrow, NULL);
    sheet->entries = entries_create();
    for (struct entry **it = entries; *it; it++) {
        struct entry_key key = (*it)->key;
        key.interval /= interval_ns / sheet->interval_ns;
        add_to_entry(sheet, key, (*it)->weight);
    }
    sheet->interval_ns = interval_ns;
}

/* A weight is the time since the last look, so it can reach back into earlier intervals. */
static void add(struct timesheet *sheet, struct entry_key key, uint64_t weight)
{
    key.region = sheet->region;
    key.is_paused = sheet->is_paused;
    widen_intervals(sheet, interval_for(sheet->elapsed_ns, MAX_INTERVALS));
    for (uint64_t end = sheet->elapsed_ns, part; weight; weight -= part, end -= part) {
        key.interval = (end - 1) / sheet->interval_ns;
        part = key.interval ? MIN(weight, end - key.interval * sheet->interval_ns) : weight;
        add_to_entry(sheet, key, part);
    }
}

void timesheet_add_wait(struct timesheet *sheet, uint64_t weight)
{
    const struct subject *subject = sheet->subject;
    add(sheet,
        (struct entry_key){ subject, sheet->stack,
                            subject->holder ? subject->holder->tracked->number : 0,
                            subject->holder_stack, sheet->is_cut },
        weight);
}

void timesheet_add_running(struct timesheet *sheet, uint32_t stack, bool is_cut, uint64_t weight)
{
    add(sheet, (struct entry_key){ .stack = stack, .is_cut = is_cut }, weight);
}

void timesheet_add_queueing(struct timesheet *sheet)
{
    uint64_t so_far = sheet->thread->times.runnable_ns - sheet->earlier.runnable_ns;
    add(sheet, (struct entry_key){ .is_queued = true }, so_far - sheet->queued_ns);
    sheet->queued_ns = so_far;
}

struct split {
    uint64_t running, runnable, waiting;
};

struct writer {
    struct store *store;
    struct coverage *coverage;
    uint32_t running, runnable, waiting, on_locks, holding, kinds[WAIT_KIND_COUNT];
    struct stack_reader *stacks;
    uint32_t region, interval;
    uint32_t intervals[MAX_INTERVALS]; /* their labels, once they have values */
    struct split totals;
};

static void put(struct writer *writer, uint32_t thread, uint32_t label, uint32_t stack,
                uint32_t quantity, uint64_t value)
{
    uint32_t scope = store_scope(
        writer->store, &(struct scope){ thread, .labels[LABEL_LOCK] = label,
                                        .labels[LABEL_INTERVAL] = writer->interval,
                                        .labels[LABEL_REGION] =
                                            quantity == writer->holding ? 0 : writer->region });
    writer->totals.runnable += quantity == writer->runnable ? value : 0;
    writer->totals.waiting += quantity == writer->waiting ? value : 0;
    if (stack)
        store_add_stack_value(writer->store, scope, stack, quantity, value);
    else
        store_add_value(writer->store, scope, 0, 0, quantity, value);
}

static void put_wait(struct writer *writer, uint32_t thread, const struct entry_key *key,
                     uint64_t ns)
{
    uint32_t label = key->subject->label;
    enum wait_kind kind = key->subject->cause.kind;
    put(writer, thread, label, key->stack, writer->waiting, ns);
    put(writer, thread, label, key->stack, writer->kinds[kind], ns);
    if (!wait_is_lock(kind))
        return;
    put(writer, thread, label, key->stack, writer->on_locks, ns);
    put(writer, key->holder, label, key->holder_stack, writer->holding, ns);
    if (kind > WAIT_RWLOCK) /* nobody expects these to have a holder */
        return;
    writer->coverage->lock_ns += ns;
    writer->coverage->unheld_ns += key->holder ? 0 : ns;
}

static struct split split_life(const struct timesheet *sheet, uint64_t running_weight,
                               uint64_t blocked_weight)
{
    const struct proc_thread *thread = sheet->thread;
    if (!thread)
        return (struct split){ running_weight };
    uint64_t life = thread->last_seen_ns - sheet->start_ns;
    if (!thread->times.timeslices) /* a kernel without scheduler statistics */
        return (struct split){ life - MIN(life, blocked_weight), 0, MIN(life, blocked_weight) };
    struct split split = { thread->times.running_ns - sheet->earlier.running_ns,
                           thread->times.runnable_ns - sheet->earlier.runnable_ns };
    uint64_t rest = life - MIN(life, split.running + split.runnable);
    /* The rest also holds what a hypervisor took, and a wait for a processor that is not over. If
     * samples are far from bearing it out, it is that, or within the accounts' lag. */
    bool is_borne_out = rest <= 2 * blocked_weight + life / 50 && blocked_weight;
    split.waiting = is_borne_out ? rest : MIN(rest, blocked_weight);
    split.runnable += MAX(rest - split.waiting, LONGEST_TICK_NS) - LONGEST_TICK_NS;
    return split;
}

static uint64_t share(uint64_t whole, uint64_t weight, uint64_t all_weights)
{
    return (uint64_t)((unsigned __int128)whole * weight / MAX(all_weights, 1));
}

/* The name keeps intervals of different lengths apart when results are merged. */
static uint32_t interval_label(struct writer *writer, uint64_t interval, uint64_t interval_ns)
{
    if (!writer->intervals[interval]) {
        g_autofree char *name = g_strdup_printf("%" G_GUINT64_FORMAT " ns", interval_ns);
        writer->intervals[interval] =
            store_add_label(writer->store, &(struct label){ LABEL_INTERVAL, .name = name,
                                                            .address = interval * interval_ns,
                                                            .size = interval_ns });
    }
    return writer->intervals[interval];
}

/* Running stacks say where a thread waited for a processor, and the scheduler says when. Each
 * stack's part is taken from the earliest intervals that have any left, which keeps both sums. */
struct queue {
    uint64_t left[MAX_INTERVALS];
    uint32_t next;
};

/* The scheduler tells of a wait when it is over, and a look can come later still. So waits that
 * seem to overlap were earlier. */
static void unpile(struct queue *queue, uint64_t interval_ns)
{
    uint64_t excess = 0;
    for (size_t i = MAX_INTERVALS; i--;) {
        excess += queue->left[i];
        queue->left[i] = MIN(excess, interval_ns);
        excess -= queue->left[i];
    }
}

static void put_runnable(struct writer *writer, const struct timesheet *sheet, struct queue *queue,
                         uint32_t stack, uint64_t ns)
{
    for (uint64_t part; ns; ns -= part) {
        while (queue->next < MAX_INTERVALS && !queue->left[queue->next])
            queue->next++;
        part = ns;
        writer->interval = 0;
        if (queue->next < MAX_INTERVALS) {
            part = MIN(ns, queue->left[queue->next]);
            queue->left[queue->next] -= part;
            writer->interval = interval_label(writer, queue->next, sheet->interval_ns);
        }
        put(writer, sheet->tracked->number, 0, stack, writer->runnable, part);
    }
}

/* Time in the kernel must not be spread over a thread's code. But samples can miss code too, so the
 * kernel gets no more than its accounts give it, which are rounded down. */
static uint64_t unsampled_kernel_ns(const struct timesheet *sheet, uint64_t unsampled_ns)
{
    if (!sheet->lacks_kernel || sheet->thread->system_ticks <= sheet->earlier_system_ticks)
        return 0;
    uint64_t ticks = sheet->thread->system_ticks - sheet->earlier_system_ticks + 1;
    return MIN(unsampled_ns, proc_ticks_ns(ticks));
}

static void store_sheet(struct writer *writer, const struct timesheet *sheet)
{
    uint64_t weights[2] = { 0 }; /* running, blocked */
    g_autofree struct entry **entries =
        (struct entry **)g_hash_table_get_keys_as_array(sheet->entries, NULL);
    struct queue queue = { 0 };
    for (struct entry **it = entries; *it; it++) {
        const struct entry_key *key = &(*it)->key;
        if (!key->is_queued)
            weights[key->subject != NULL] += (*it)->weight;
        else if (!key->is_paused)
            queue.left[key->interval] += (*it)->weight;
    }
    unpile(&queue, sheet->interval_ns);
    uint32_t thread = sheet->tracked->number;
    struct split split = split_life(sheet, weights[0], weights[1]);
    writer->coverage->time_ns += split.running + split.runnable + split.waiting;
    uint64_t in_kernel = unsampled_kernel_ns(sheet, split.running - MIN(split.running, weights[0]));
    if (in_kernel)
        put(writer, thread, 0, stack_reader_kernel_stack(writer->stacks), writer->running,
            in_kernel);
    split.running -= in_kernel;
    for (struct entry **it = entries; *it; it++) {
        const struct entry_key *key = &(*it)->key;
        uint64_t ns = key->subject ? share(split.waiting, (*it)->weight, weights[1])
                                   : share(split.running, (*it)->weight, weights[0]);
        writer->coverage->cut_ns += key->is_cut ? ns : 0;
        writer->region = key->region;
        if (key->is_paused || key->is_queued)
            continue;
        writer->interval = interval_label(writer, key->interval, sheet->interval_ns);
        if (key->subject) {
            put_wait(writer, thread, key, ns);
            continue;
        }
        put(writer, thread, 0, key->stack, writer->running, ns);
        put_runnable(writer, sheet, &queue, key->stack,
                     share(split.runnable, (*it)->weight, weights[0]));
    }
    writer->region = writer->interval = 0;
    put(writer, thread, 0, 0, writer->running, weights[0] ? 0 : split.running);
    put_runnable(writer, sheet, &queue, 0, weights[0] ? 0 : split.runnable);
}

static uint64_t common_interval(const GPtrArray *sheets)
{
    uint64_t count = CLAMP(MAX_CELLS / MAX(sheets->len, 1), FEWEST_INTERVALS, MAX_INTERVALS);
    uint64_t interval_ns = 0;
    for (guint i = 0; i < sheets->len; i++) {
        const struct timesheet *sheet = sheets->pdata[i];
        interval_ns =
            MAX(interval_ns, MAX(sheet->interval_ns, interval_for(sheet->elapsed_ns, count)));
    }
    return interval_ns;
}

void timesheets_store(const GPtrArray *sheets, struct stack_reader *stacks,
                      struct coverage *coverage)
{
    struct store *store = stacks->store;
    const struct provenance running = { ORIGIN_SAMPLED, .samples = coverage->running_samples };
    const struct provenance blocked = { ORIGIN_SAMPLED, .samples = coverage->blocked_samples };
    struct writer writer = { store,
                             coverage,
                             store_quantity(store, "time.cpu", &running),
                             store_quantity(store, "time.runnable", &running),
                             store_quantity(store, "time.waiting", &blocked),
                             store_quantity(store, "time.waiting_for_locks", &blocked),
                             store_quantity(store, "time.holding", &blocked),
                             .stacks = stacks };
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        g_autofree char *name = g_strconcat("time.waiting.", wait_kind_name(kind), NULL);
        writer.kinds[kind] = store_quantity(store, name, &blocked);
    }
    uint64_t interval_ns = common_interval(sheets);
    for (guint i = 0; i < sheets->len; i++) {
        struct timesheet *sheet = sheets->pdata[i];
        widen_intervals(sheet, interval_ns);
        if (sheet->tracked->process->is_included)
            store_sheet(&writer, sheet);
    }
    store_set_total(store, writer.runnable, writer.totals.runnable,
                    &(struct provenance){ ORIGIN_OS });
    store_set_total(store, writer.waiting, writer.totals.waiting,
                    &(struct provenance){ ORIGIN_OS });
}

void timesheets_store_snapshot(const GPtrArray *sheets, struct store *store)
{
    uint32_t quantity = store_quantity(store, "threads.seen", &(struct provenance){ ORIGIN_OS });
    for (guint i = 0; i < sheets->len; i++) {
        const struct timesheet *sheet = sheets->pdata[i];
        if (sheet->thread && sheet->tracked->process->is_included)
            put(&(struct writer){ store }, sheet->tracked->number,
                sheet->subject ? sheet->subject->label : 0, sheet->stack, quantity, 1);
    }
}
