#include "sources/intervals/intervals.h"

#include "base/clock.h"
#include "sources/intervals/accounts.h"

enum {
    LOOK_PERIOD_NS = 10000000,
    USAGE_ROUNDING_NS = 2000, /* a microsecond each of user and system time */
};

struct reading {
    int64_t end_ns; /* since the start */
    struct accounts accounts;
    uint32_t label;
};

struct intervals {
    int64_t period_ns, started_ns;
    int64_t due_ns; /* the end of this interval, since the start */
    struct store *store;
    struct accountant *accountant;
    struct accounts start; /* not zero in a process that was running already */
    GArray *readings;
    struct {
        interval_reader *read;
        void *context;
    } readers[2]; /* the source's, and one beside it */
};

struct intervals *intervals_create(int64_t period_ns, struct store *store)
{
    struct intervals *intervals = g_new(struct intervals, 1);
    *intervals =
        (struct intervals){ .period_ns = period_ns,
                            .store = store,
                            .readings = g_array_new(false, false, sizeof(struct reading)) };
    return intervals;
}

void intervals_destroy(struct intervals *intervals)
{
    if (!intervals)
        return;
    accountant_destroy(intervals->accountant);
    g_array_unref(intervals->readings);
    g_free(intervals);
}

static struct reading *reading_at(const struct intervals *intervals, uint32_t interval)
{
    return &g_array_index(intervals->readings, struct reading, interval);
}

uint32_t intervals_last(const struct intervals *intervals)
{
    return intervals->readings->len - 1;
}

uint32_t intervals_scope(const struct intervals *intervals, uint32_t interval, struct scope who)
{
    who.labels[LABEL_INTERVAL] = reading_at(intervals, interval)->label;
    return store_scope(intervals->store, &who);
}

/* A short last interval would spoil the statistics, so it joins the one before. */
static void add_labels(const struct intervals *intervals)
{
    uint32_t last = intervals_last(intervals);
    int64_t end_ns = reading_at(intervals, last)->end_ns, start_ns = 0;
    if (last && end_ns - reading_at(intervals, last - 1)->end_ns < intervals->period_ns / 2)
        reading_at(intervals, last - 1)->end_ns = end_ns;
    for (uint32_t i = 0; i <= last; i++) {
        struct reading *reading = reading_at(intervals, i);
        struct label label = { LABEL_INTERVAL, .address = start_ns,
                               .size = reading->end_ns - start_ns };
        reading->label =
            label.size || !i ? store_add_label(intervals->store, &label) : reading[-1].label;
        start_ns = reading->end_ns;
    }
}

static void tick(void *context, int64_t now_ns, bool is_last)
{
    struct intervals *intervals = context;
    struct reading reading = { now_ns - intervals->started_ns };
    if (!is_last && reading.end_ns < intervals->due_ns) {
        accountant_look(intervals->accountant);
        return;
    }
    intervals->due_ns = (reading.end_ns / intervals->period_ns + 1) * intervals->period_ns;
    for (size_t i = 0; !is_last && i < G_N_ELEMENTS(intervals->readers); i++) {
        if (intervals->readers[i].read)
            intervals->readers[i].read(intervals->readers[i].context, intervals->readings->len);
    }
    reading.accounts = accountant_read(intervals->accountant);
    g_array_append_val(intervals->readings, reading);
    if (is_last)
        add_labels(intervals);
}

void intervals_read_beside(struct intervals *intervals, interval_reader *read, void *context)
{
    intervals->readers[1].read = read;
    intervals->readers[1].context = context;
}

void intervals_follow(struct intervals *intervals, struct launch *launch, interval_reader *read,
                      void *context)
{
    if (!intervals)
        return;
    intervals->started_ns = launch->started_ns;
    intervals->readers[0].read = read;
    intervals->readers[0].context = context;
    intervals->accountant = accountant_create(launch->pid);
    if (launch->is_attached)
        intervals->start = accountant_read(intervals->accountant);
    intervals->due_ns = intervals->period_ns;
    /* Rounded up, so that the tick that ends an interval is not early. */
    int64_t ticks = MAX(intervals->period_ns / LOOK_PERIOD_NS, 1);
    int64_t tick_ns = (intervals->period_ns + ticks - 1) / ticks;
    launch->ticker =
        (struct launch_ticker){ tick_ns, launch->started_ns + tick_ns, tick, intervals };
}

static void store_sum(const struct intervals *intervals, enum account account, uint32_t quantity,
                      uint64_t total)
{
    uint64_t stored = intervals->start.values[account];
    total += stored;
    for (uint32_t i = 0, last = intervals_last(intervals); i <= last; i++) {
        uint64_t sum = MAX(reading_at(intervals, i)->accounts.values[account], stored);
        if (account == ACCOUNT_CPU && sum <= total + USAGE_ROUNDING_NS)
            sum = MAX(MIN(sum, total), stored);
        if (i == last)
            sum = MAX(sum, total);
        store_add_value(intervals->store, intervals_scope(intervals, i, (struct scope){ 0 }), 0, 0,
                        quantity, sum - stored);
        stored = sum;
    }
}

/* A program that has ended holds no memory, so the last interval has the reading before that. A
 * burst between two readings shows only in the kernel's peak of one process. */
static void store_memory(const struct intervals *intervals, const struct outcome *outcome,
                         const struct provenance *provenance)
{
    uint32_t quantity = store_quantity(intervals->store, "memory.resident", provenance);
    uint64_t most = outcome->usage.ru_maxrss * UINT64_C(1024), bytes = most;
    for (uint32_t i = 0; i <= intervals_last(intervals); i++) {
        const struct reading *reading = reading_at(intervals, i);
        if (i && reading->label == reading[-1].label)
            break;
        bytes = reading->accounts.values[ACCOUNT_RESIDENT] ?: bytes;
        most = MAX(most, bytes);
        store_add_value(intervals->store, intervals_scope(intervals, i, (struct scope){ 0 }), 0, 0,
                        quantity, bytes);
    }
    store_set_total(intervals->store, quantity, most, provenance);
}

static void store_lengths(const struct intervals *intervals, const struct provenance *provenance)
{
    struct store *store = intervals->store;
    uint32_t wall = store_quantity(store, "time.wall", provenance);
    for (uint32_t i = 0; i <= intervals_last(intervals); i++)
        store_add_value(store, intervals_scope(intervals, i, (struct scope){ 0 }), 0, 0, wall,
                        reading_at(intervals, i)->end_ns -
                            (i ? reading_at(intervals, i - 1)->end_ns : 0));
}

void intervals_store(const struct intervals *intervals, const struct outcome *outcome,
                     const char *caveat)
{
    struct store *store = intervals->store;
    const struct provenance provenance = { ORIGIN_OS, caveat };
    const struct rusage *usage = &outcome->usage;
    if (!intervals->readings->len) /* the source does not follow intervals */
        return;
    store_lengths(intervals, &provenance);
    if (!outcome->pid) /* the whole system */
        return;
    /* Switches that no look saw belong to no interval. */
    const struct {
        const char *name;
        uint64_t total;
    } sums[] = {
        [ACCOUNT_CPU] = { "time.cpu", timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime) },
        [ACCOUNT_RUNNABLE] = { "time.runnable" },
        [ACCOUNT_MINOR_FAULTS] = { "faults.minor", usage->ru_minflt },
        [ACCOUNT_MAJOR_FAULTS] = { "faults.major", usage->ru_majflt },
        [ACCOUNT_SWITCHES] = { "switches" },
    };
    for (enum account i = 0; i < G_N_ELEMENTS(sums); i++)
        store_sum(intervals, i, store_quantity(store, sums[i].name, &provenance), sums[i].total);
    store_memory(intervals, outcome, &provenance);
}
