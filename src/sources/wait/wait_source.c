/* The source of `assay wait`: a native run, with a look at every thread some 500 times a second. */
#include "base/clock.h"
#include "base/progress.h"
#include "counters/host.h"
#include "counters/sampler.h"
#include "procfs/running.h"
#include "sources/os/transfers.h"
#include "sources/samples/tally.h"
#include "sources/wait/watcher.h"
#include "store/lifecycle.h"

enum {
    PERIOD_NS = 2000000,
    COST_FACTOR = 50, /* a pause is at least this many times what a round takes */
    SAMPLE_PERIOD_NS = 2003000,
    /* The sampler's descriptor would also wake us at every exit of a thread. */
    LONGEST_UNDRAINED_NS = 12000000,
    RING_SIZE = 2 << 20,
    SNAPSHOT_TRIES = 20,
    NOTABLE_PERCENT = 1,
};

DEFINE_SCOPED(sampler, sampler_destroy)

static bool is_snapshot(const struct request *request)
{
    return request->limits.duration_ns == 0;
}

static struct error *check(const struct request *request)
{
    if (request->cpu || request->whole_system || *request->events || request->mode)
        return error_create("leave out --cpu, -a, -e and --mode",
                            "'%s' follows one program's threads, and reads no counters",
                            request->measurement);
    if (is_snapshot(request) && !request->pid)
        return error_create("name one with -p", "--duration 0 needs a process that is running");
    TRY(running_require_visible());
    return request_check_access(request);
}

static struct obstacle start_sampler(const struct request *request, struct launch *launch,
                                     struct perf_event_attr *attr, struct sampler **ret)
{
    g_autoptr(GArray) threads = request_threads(request, launch);
    struct sampler_event clock = { {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = NATIVE_MACHINE->perf_mask,
        .exclude_kernel = obstacle_to_kernel_mode().kind != OBSTACLE_NONE,
        .exclude_hv = true,
    } };
    SCOPED(sampler) struct sampler *sampler = NULL;
    struct obstacle obstacle =
        sampler_create(&(struct sampler_spec){ (const pid_t *)threads->data, threads->len,
                                               .starts_on_exec = !launch->is_attached,
                                               .omits_build_ids = true, .ring_size = RING_SIZE },
                       &sampler);
    if (!obstacle.kind)
        obstacle = stack_copy_fit(sampler, &clock.attr);
    if (!obstacle.kind)
        obstacle = sampler_add(sampler, &clock);
    if (!obstacle.kind && launch->is_attached) {
        request_settle_threads(request, launch, threads, sampler_reopen, sampler);
        sampler_enable(sampler, true);
    }
    if (!obstacle.kind)
        *ret = g_steal_pointer(&sampler);
    *attr = clock.attr;
    return obstacle;
}

static void take_record(void *context, int event, const struct record *record)
{
    struct watcher *watcher = context;
    if (event >= 0 && record->type == PERF_RECORD_SAMPLE)
        watcher_take_sample(watcher, record);
    else
        tracker_record(watcher->tracker, record);
}

static void look(struct watcher *watcher, struct sampler *sampler)
{
    proc_tree_refresh(watcher->tree);
    if (sampler)
        sampler_drain(sampler, take_record, watcher);
    watcher_look(watcher);
}

/* Pauses are random, so as not to fall in step with the program. One slow round, as when a
 * library's tables are read, does not lengthen them. */
static void watch(struct watcher *watcher, struct sampler *sampler, struct launch *launch,
                  int64_t duration_ns)
{
    SCOPED(progress) struct progress progress = { 0 };
    if (launch->is_attached && duration_ns > 0)
        progress = progress_begin("watching", duration_ns);
    for (int64_t last_cost = 0;;) {
        progress_update(&progress, monotonic_ns() - launch->started_ns);
        int64_t before = proc_tree_own_cpu_ns(watcher->tree);
        look(watcher, sampler);
        int64_t cost = proc_tree_own_cpu_ns(watcher->tree) - before;
        double pause_ns = (double)MAX(PERIOD_NS, COST_FACTOR * MIN(cost, last_cost));
        last_cost = cost;
        int64_t due = monotonic_ns() + (int64_t)(pause_ns * g_random_double_range(0.5, 1.5));
        for (int64_t left; (left = due - monotonic_ns()) > 0;) {
            if (launch_poll_ns(launch, -1, sampler ? MIN(left, LONGEST_UNDRAINED_NS) : left))
                return;
            if (sampler && due > monotonic_ns())
                sampler_drain(sampler, take_record, watcher);
        }
    }
}

/* A thread that wakes or blocks at that very moment gives no stack, so all are looked at again. */
static void take_snapshot(struct watcher *watcher)
{
    bool is_whole = false;
    watcher->tree->is_patient = true;
    for (int i = 0; i < SNAPSHOT_TRIES && !is_whole; i++) {
        look(watcher, NULL);
        is_whole = true;
        for (guint j = 0; j < watcher->tree->live->len; j++) {
            struct proc_thread *thread = watcher->tree->live->pdata[j];
            const struct timesheet *sheet = thread->user;
            is_whole &= sheet->stack || watcher->tree->stop_refusal || watcher->was_refused;
            is_whole &= sheet->subject || !sheet->is_cut || i >= 3;
        }
    }
    watcher_name_holders(watcher);
}

static void add_findings(const struct watcher *watcher, struct obstacle obstacle)
{
    struct store *store = watcher->store;
    const struct coverage *coverage = &watcher->coverage;
    if (obstacle.kind)
        store_add_finding(store, "no-perf-events", SEVERITY_NOTE,
                          "perf_event_open cannot be used: %s. %s", obstacle.cause,
                          watcher->tree->stop_refusal && !coverage->running_samples
                              ? "All figures come from /proc."
                              : "The stacks of running threads come from brief ptrace stops "
                                "instead, and all else from /proc.");
    if (watcher->tree->stop_refusal)
        store_add_finding(store, "no-running-stacks", SEVERITY_WARNING,
                          "The stacks of running %s are unknown: %s.",
                          watcher->sampled ? "lock holders" : "threads",
                          watcher->tree->stop_refusal);
    if (watcher->was_refused)
        store_add_finding(
            store, "waits-hidden", SEVERITY_WARNING,
            "The kernel does not show what some threads wait for, or where. They "
            "have changed user or made themselves undumpable, or "
            "kernel.yama.ptrace_scope forbids it: at 1, let assay start the program.");
    if (coverage->cut_ns * 100 > coverage->time_ns * NOTABLE_PERCENT)
        store_add_finding(store, "stacks-cut", SEVERITY_NOTE,
                          "Stacks are cut for %.1f%% of the time, at code without unwind tables or "
                          "for their depth. They end in [cut].",
                          100.0 * coverage->cut_ns / coverage->time_ns);
    if (coverage->unheld_ns * 10 > coverage->lock_ns &&
        coverage->unheld_ns * 100 > coverage->time_ns * NOTABLE_PERCENT)
        store_add_finding(
            store, "holder-unknown", SEVERITY_NOTE,
            "The holder is unknown for %.0f%% of the waits for mutexes and rwlocks. --by lock "
            "says why.",
            100.0 * coverage->unheld_ns / coverage->lock_ns);
}

static void store_snapshot(const struct request *request, struct watcher *watcher)
{
    timesheets_store_snapshot(watcher->sheets, watcher->store);
    watcher->coverage = (struct coverage){ 0 };
    for (const char *const *name = request->quantities; *name; name++) {
        if (!store_has_quantity(watcher->store, *name))
            store_quantity(watcher->store, *name,
                           &(struct provenance){ ORIGIN_UNAVAILABLE, "one look measures no time" });
    }
}

static struct error *run(const struct request *request, struct store *store, struct outcome *ret)
{
    struct launch launch;
    SCOPED(sampler) struct sampler *sampler = NULL;
    struct obstacle obstacle = { 0 };
    struct perf_event_attr attr;
    TRY(request_hold(request, &launch));
    if (!is_snapshot(request))
        obstacle = start_sampler(request, &launch, &attr, &sampler);
    SCOPED(tracker) struct tracker *tracker = tracker_create(store, request);
    tracker_begin(tracker, &launch);
    TRY(launch_release(&launch));
    SCOPED(watcher)
    struct watcher *watcher = watcher_create(store, tracker, &launch, sampler ? &attr : NULL);
    if (is_snapshot(request))
        take_snapshot(watcher);
    else
        watch(watcher, sampler, &launch, request->limits.duration_ns);
    proc_tree_let_go(watcher->tree);
    proc_tree_refresh(watcher->tree);
    TRY(transfers_reap(&launch, store, ret));
    if (sampler) {
        sampler_finish(sampler, take_record, watcher);
        samples_note_losses(store, sampler_health(sampler).lost, watcher->coverage.running_samples);
    }
    watcher_finish(watcher);
    tracker_finish(tracker, ret);

    if (is_snapshot(request))
        store_snapshot(request, watcher);
    else
        timesheets_store(watcher->sheets, &watcher->running_stacks, &watcher->coverage);
    store_set_setting(store, "running_stacks", sampler ? "perf_event_open" : "ptrace");
    add_findings(watcher, obstacle);
    return NULL;
}

const struct source wait_source = { .name = "threads",
                                    .check = check,
                                    .run = run,
                                    .can_attach = true,
                                    .takes_totals_from_counters = true };
