#include "sources/profile/kernel_sampling.h"

#include "base/clock.h"
#include "counters/host.h"
#include "events/event.h"
#include "sources/os/os.h"
#include "sources/profile/aside.h"

#include <math.h>

enum {
    ALL_RINGS_SIZE = 1 << 24,
    LEAST_RING_SIZE = 1 << 20,
    MOST_RING_SIZE = 1 << 22, /* the program waits a tenth of a millisecond for each MiB */
    IDLE_DRAIN_MS = 50,       /* soon enough to find a program that is deleted after it has run */
    /* An anchor takes three drains to set, and when it ends the samples since the last are cut. */
    ANCHORING_DRAIN_MS = 1,
    ANCHORED_DRAIN_MS = 8,
    ANCHORING_DRAINS = 4,
};

/* A hybrid processor has a member for each type of core. */
struct member {
    struct perf_event_attr attr;
    unsigned event; /* in the tally */
};

struct kernel_sampling {
    const struct request *request;
    struct tally *tally;
    struct sampler *sampler;
    GArray *members;
    unsigned frequency;
    bool may_see_kernel, is_default;
    unsigned quick_drains_left;
    int drain_ms;   /* in which a ring cannot fill; 0 if only the descriptor can tell */
    int64_t due_ns; /* of the next drain, at the latest */
    struct aside aside;
};

/* ---- Choosing events. ---- */

static struct error *list_events(const struct request *request, struct catalogue *catalogue,
                                 const struct processor **processor, GArray *items)
{
    TRY(processor_host(catalogue, processor));
    for (const char *const *list = request->events; *list; list++)
        TRY(event_split_list(catalogue, *list, items));
    return NULL;
}

static bool wants_kernel_names(const struct request *request)
{
    return request->mode == MODE_KERNEL || request->mode == MODE_BOTH;
}

/* Time and the kernel's own events cover the kernel where that is allowed; counters do on request.
 */
static void set_scope(const struct kernel_sampling *sampling, struct perf_event_attr *attr)
{
    enum mode mode = sampling->request->mode;
    bool is_kernels_own = attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT;
    attr->exclude_hv = 1;
    attr->exclude_user = mode == MODE_KERNEL;
    attr->exclude_kernel = mode == MODE_DEFAULT ? !(sampling->may_see_kernel &&
                                                    (sampling->is_default || is_kernels_own))
                                                : mode == MODE_USER;
}

static struct obstacle open_member(struct kernel_sampling *sampling, const struct event *event)
{
    cpu_set_t cpus;
    struct sampler_event member = {
        .attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                  .sample_regs_user = NATIVE_MACHINE->perf_mask,
                  .sample_period = event->period ?: sampling->frequency,
                  .freq = !event->period },
        .cpus = event->core && event->core->cpus && cpu_list_parse(event->core->cpus, &cpus) ? &cpus
                                                                                             : NULL,
    };
    struct perf_event_attr *attr = &member.attr;
    event_fill_attr(event, attr);
    if (!event->has_scope)
        set_scope(sampling, attr);
    if (event_happens_in_kernel(event) && !event->has_scope)
        attr->exclude_kernel = 0;
    /* With a period in its samples, a software event would be sampled every time. */
    if (attr->freq)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (wants_kernel_names(sampling->request)) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_user = 1;
    }
    attr->exclude_idle |= sampling->request->whole_system && attr->type == PERF_TYPE_SOFTWARE;
    attr->precise_ip = attr->precise_ip ?: event->max_precise * event->must_be_precise;
    if (event->kind == EVENT_TOOL || event->is_absent)
        return (struct obstacle){ OBSTACLE_EVENT, "this machine cannot sample that event" };
    struct obstacle obstacle = stack_copy_fit(sampling->sampler, attr);
    if (!obstacle.kind)
        obstacle = sampler_add(sampling->sampler, &member);
    if (!obstacle.kind)
        g_array_append_val(sampling->members,
                           ((struct member){ *attr, sampling->tally->events->len }));
    return obstacle;
}

static struct obstacle open_event(struct kernel_sampling *sampling, const char *name,
                                  const struct event *events, guint count)
{
    struct obstacle obstacle = { OBSTACLE_EVENT, "no single event of this processor gives it" };
    guint first = sampling->members->len;
    for (guint i = 0; i < count; i++)
        obstacle = open_member(sampling, &events[i]);
    if (sampling->members->len == first)
        return obstacle;
    const struct perf_event_attr *attr =
        &g_array_index(sampling->members, struct member, first).attr;
    g_autofree char *full =
        g_strconcat(name, sampling->is_default && attr->exclude_kernel ? ":u" : "", NULL);
    tally_add_event(sampling->tally, full, attr);
    return (struct obstacle){ OBSTACLE_NONE };
}

static struct obstacle open_spelling(struct kernel_sampling *sampling,
                                     const struct processor *processor, const char *spelling)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    for (unsigned i = 0; i < processor->core_count; i++) {
        struct event event;
        g_autoptr(error_value) error = event_parse(processor->cores[i], spelling, &event);
        if (!error && (event.kind == EVENT_CORE ? event.core == processor->cores[i] : !i))
            g_array_append_val(events, event);
    }
    return open_event(sampling, spelling, (const struct event *)events->data, events->len);
}

static void store_refusal(struct store *store, const char *name, struct obstacle obstacle)
{
    g_autofree char *reason = obstacle_text(obstacle);
    store_add_event(store, &(struct event_count){ name, NAN, { ORIGIN_UNAVAILABLE, reason } });
    store_add_finding(store, "event-not-sampled", SEVERITY_WARNING, "%s could not be sampled: %s.",
                      name, reason);
}

/* `refusal` is why there is no sampler, if there is none. */
static struct obstacle open_events(struct kernel_sampling *sampling, struct obstacle refusal)
{
    const struct request *request = sampling->request;
    SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
    const struct processor *processor = NULL;
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct event_item));
    bool has_pmu = !refusal.kind && !obstacle_to_hardware_events().kind;
    if (*request->events || has_pmu)
        error_destroy(list_events(request, catalogue, &processor, items));
    for (guint i = 0; i < items->len; i++) {
        const char *name = g_array_index(items, struct event_item, i).spelling;
        struct obstacle obstacle =
            refusal.kind ? refusal : open_spelling(sampling, processor, name);
        if (obstacle.kind)
            store_refusal(sampling->tally->stacks.store, name, obstacle);
    }
    if (refusal.kind || sampling->members->len)
        return refusal;
    sampling->is_default = true;
    if (has_pmu && processor && !open_spelling(sampling, processor, "cycles").kind)
        return refusal;
    struct event clock = { .kind = EVENT_SOFTWARE,
                           .type = PERF_TYPE_SOFTWARE,
                           .config = PERF_COUNT_SW_CPU_CLOCK };
    return open_event(sampling, "cpu-clock", &clock, 1);
}

/* Time's samples come at a known rate. Draining by the clock keeps the last drain, for which the
 * user waits, short; and the descriptor would also wake us at every exit of a thread. */
static int safe_drain_ms(const struct kernel_sampling *sampling)
{
    const struct member *first = &g_array_index(sampling->members, struct member, 0);
    size_t room = sampler_health(sampling->sampler).ring_size / first->attr.sample_stack_user;
    size_t full_ms = 1000 * room / MAX(sampling->frequency, 1);
    return sampling->is_default && full_ms / 3 >= ANCHORED_DRAIN_MS
               ? (int)MIN(full_ms / 2, IDLE_DRAIN_MS)
               : 0;
}

struct kernel_sampling *kernel_sampling_start(const struct request *request, struct launch *launch,
                                              unsigned frequency, struct tally *tally,
                                              struct obstacle *ret)
{
    long most = host_number("/proc/sys/kernel/perf_event_max_sample_rate", frequency);
    SCOPED(kernel_sampling) struct kernel_sampling *sampling = g_new(struct kernel_sampling, 1);
    *sampling = (struct kernel_sampling){
        request, tally, .members = g_array_new(false, false, sizeof(struct member)),
        .frequency = MIN(frequency, most), .may_see_kernel = !obstacle_to_kernel_mode().kind
    };
    g_autoptr(GArray) threads = request_threads(request, launch);
    bool has_cpus = request->whole_system && CPU_COUNT(&request->limits.cpus);
    size_t share = ALL_RINGS_SIZE / g_get_num_processors();
    struct sampler_spec spec = { (const pid_t *)threads->data, threads->len,
                                 has_cpus ? &request->limits.cpus : NULL,
                                 .starts_on_exec = !request_attaches(request),
                                 .ring_size = CLAMP(share, LEAST_RING_SIZE, MOST_RING_SIZE) };
    *ret = open_events(sampling, sampler_create(&spec, &sampling->sampler));
    if (ret->kind)
        return NULL;
    request_settle_threads(request, launch, threads, sampler_reopen, sampling->sampler);
    tally->stacks.folds_kernel = !wants_kernel_names(request);
    sampling->drain_ms = safe_drain_ms(sampling);
    if (sampling->drain_ms)
        aside_begin(&sampling->aside);
    if (!spec.starts_on_exec)
        sampler_enable(sampling->sampler, true);
    return g_steal_pointer(&sampling);
}

void kernel_sampling_destroy(struct kernel_sampling *sampling)
{
    if (!sampling)
        return;
    aside_end(&sampling->aside);
    sampler_destroy(sampling->sampler);
    g_array_unref(sampling->members);
    g_free(sampling);
}

/* ---- Taking samples. ---- */

int kernel_sampling_descriptor(const struct kernel_sampling *sampling)
{
    return sampling->drain_ms ? -1 : sampler_descriptor(sampling->sampler);
}

static void take_record(void *context, int number, const struct record *record)
{
    struct kernel_sampling *sampling = context;
    struct tally *tally = sampling->tally;
    struct tracker *tracker = tally->stacks.tracker;
    if (record->type != PERF_RECORD_SAMPLE || number < 0) {
        tracker_record(tracker, record);
        return;
    }
    const struct member *member = &g_array_index(sampling->members, struct member, number);
    struct tracked_thread *thread = tracker_thread(tracker, record->pid, record->tid);
    uint32_t scope =
        thread->process->is_included ? tracker_scope_at(tracker, thread, record->time) : 0;
    if (scope)
        tally_add(tally, member->event, scope, tally_locate(tally, thread, &member->attr, record),
                  record->sample.period);
}

/* A late drain means that the other processors are not free, and samples must not be lost. */
static void step_aside(struct kernel_sampling *sampling)
{
    int64_t now_ns = monotonic_ns(), interval_ns = sampling->drain_ms * INT64_C(1000000);
    cpu_set_t busy;
    if (sampling->due_ns && now_ns > sampling->due_ns)
        aside_end(&sampling->aside);
    sampling->due_ns = now_ns + interval_ns + interval_ns * 3 / 4;
    sampler_active_cpus(sampling->sampler, &busy);
    aside_avoid(&sampling->aside, &busy);
}

int kernel_sampling_drain(struct kernel_sampling *sampling)
{
    const struct stack_reader *stacks = &sampling->tally->stacks;
    uint64_t continued = stacks->continued, too_deep = stacks->too_deep;
    step_aside(sampling);
    sampler_drain(sampling->sampler, take_record, sampling);
    if (stacks->too_deep > too_deep)
        sampling->quick_drains_left = ANCHORING_DRAINS;
    if (sampling->quick_drains_left && sampling->quick_drains_left--)
        return ANCHORING_DRAIN_MS;
    return stacks->continued > continued ? ANCHORED_DRAIN_MS : sampling->drain_ms ?: IDLE_DRAIN_MS;
}

/* ---- Storing them. ---- */

/* Where the clock has run on while a hypervisor or an interrupt had the CPU, the samples add up to
 * a little more than the kernel accounts. Much more is the time of children nobody waited for. */
static double clock_factor(uint64_t sampled_ns, const struct outcome *outcome)
{
    double ratio = (double)os_cpu_nanoseconds(outcome) / (double)sampled_ns;
    return !outcome->lacks_usage && ratio < 1 && ratio > 0.5 ? ratio : 1;
}

/* What samples of user mode leave of the CPU time is the kernel's, as far as its accounts agree.
 * They do not say for which thread. */
static void store_kernel_time(struct tally *tally, uint32_t quantity, double sampled_ns,
                              const struct outcome *outcome)
{
    double rest = (double)os_cpu_nanoseconds(outcome) - sampled_ns;
    double ns = fmin(rest, (double)timeval_ns(outcome->usage.ru_stime));
    struct store *store = tally->stacks.store;
    if (ns >= 1 && !outcome->lacks_usage)
        store_add_stack_value(store, 0, stack_reader_kernel_stack(&tally->stacks), quantity,
                              (uint64_t)ns);
}

static void store_event(struct kernel_sampling *sampling, int number, const struct outcome *outcome)
{
    const struct member *member = &g_array_index(sampling->members, struct member, number);
    struct tally *tally = sampling->tally;
    const struct sampled_event *event = tally_event(tally, member->event);
    const struct request *request = sampling->request;
    bool is_whole = !request->whole_system && !request_measures_part(request);
    double sum = (double)MAX(event->period_sum, 1);
    if (g_str_equal(event->quantity, "time.cpu")) {
        double factor = is_whole ? clock_factor(MAX(event->period_sum, 1), outcome) : 1;
        uint32_t quantity = tally_declare_periods(tally, member->event, "time.cpu", factor, NULL);
        if (is_whole && member->attr.exclude_kernel)
            store_kernel_time(tally, quantity, sum * factor, outcome);
    } else if (member->attr.type == PERF_TYPE_SOFTWARE && is_whole) {
        /* The kernel keeps changing the period of a bursty event, but its count is exact. */
        uint64_t count = sampler_count(sampling->sampler, number);
        uint32_t quantity =
            tally_declare_periods(tally, member->event, event->quantity, (double)count / sum, NULL);
        store_set_total(tally->stacks.store, quantity, count, &(struct provenance){ ORIGIN_OS });
    } else {
        double time = member->attr.exclude_kernel ? (double)timeval_ns(outcome->usage.ru_utime)
                                                  : (double)os_cpu_nanoseconds(outcome);
        if (sampling->is_default && is_whole && !outcome->lacks_usage &&
            !member->attr.exclude_user) {
            uint32_t quantity = tally_declare_periods(tally, member->event, "time.cpu", time / sum,
                                                      "shared out by cycles");
            store_kernel_time(tally, quantity, time, outcome);
        }
        tally_declare_periods(tally, member->event, event->quantity, 1, NULL);
    }
}

void kernel_sampling_finish(struct kernel_sampling *sampling, const struct outcome *outcome)
{
    struct tally *tally = sampling->tally;
    struct store *store = tally->stacks.store;
    sampler_finish(sampling->sampler, take_record, sampling);
    struct sampler_health health = sampler_health(sampling->sampler);
    tally->lost = health.lost;
    tally->throttles = health.throttles;
    const struct member *members = (const struct member *)sampling->members->data;
    for (guint i = 0; i < sampling->members->len; i++) {
        if (!i || members[i].event != members[i - 1].event)
            store_event(sampling, (int)i, outcome);
    }
    double percent = 100 * (double)timeval_ns(outcome->usage.ru_stime) /
                     (double)MAX(os_cpu_nanoseconds(outcome), 1);
    if (sampling->is_default && !sampling->may_see_kernel && percent > 10 && tally->count > 20)
        store_add_finding(store, "kernel-not-sampled", SEVERITY_NOTE,
                          "%.0f%% of the CPU time went to the kernel, which this user may not "
                          "sample, so it has no callers. 'assay traps' shows what caused it.",
                          percent);
}
