/* Counters as a source: the program runs natively, with totals from counts and tables from
 * samples. */
#include "base/containers.h"
#include "counters/host.h"
#include "sources/hardware/hardware.h"
#include "sources/hardware/region_counts.h"
#include "sources/hardware/sampling.h"
#include "sources/os/rerun.h"

static struct error *refusal_of(struct obstacle obstacle, const char *what)
{
    return obstacle.kind ? error_create(obstacle.remedy, "cannot %s: %s", what, obstacle.cause)
                         : NULL;
}

static struct error *check_rights(const struct request *request)
{
    if (request->whole_system)
        TRY(refusal_of(obstacle_to_whole_system(), "measure the whole system"));
    if (request->mode > MODE_USER)
        TRY(refusal_of(obstacle_to_kernel_mode(), "count in the kernel"));
    if (request->pid) {
        const struct perf_event_attr nothing = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                                                 .exclude_kernel = 1, .exclude_hv = 1 };
        struct obstacle obstacle =
            obstacle_to(&nothing, (struct counter_target){ request->pid, -1 });
        /* Its first thread may have ended before the others. */
        if (obstacle.kind != OBSTACLE_NO_PROCESS)
            TRY(refusal_of(obstacle, "attach"));
    }
    /* The kernel takes the counters off a process that gains rights, and they read as 0. */
    if (!request_attaches(request) && (request->program.privileged || request->program.unreadable))
        return program_require_plain(&request->program);
    return NULL;
}

/* Where the engine is no choice, the kernel's software events are better than nothing. */
static bool can_do_without_pmu(const struct request *request)
{
    bool only_counts = !*request->countable || g_str_equal(request->countable[0], "instructions");
    bool has_no_engine = request_attaches(request) || (!ASSAY_HAVE_ENGINE && *request->events);
    return only_counts && has_no_engine && !request->needs_hardware;
}

bool hardware_is_only_choice(const struct request *request)
{
    return request->needs_hardware || request_attaches(request) || !ASSAY_HAVE_ENGINE;
}

/* The plan has judged by the definitions; this judges by the CPU. */
static struct error *check_quantities(const struct request *request)
{
    const struct processor *processor;
    TRY(processor_find(request->catalogue, request->cpu, &processor));
    FOR_EACH_NAME (name, request->countable) {
        const char *reason = recipe_find(processor->cores[0], name)->reason;
        if (reason)
            return error_create(
                ASSAY_HAVE_ENGINE ? "the engine gives it, without --hardware, -p and -a" : NULL,
                "the counters cannot give %s: %s", name, reason);
        if (hardware_is_only_choice(request))
            break;
    }
    return NULL;
}

static struct error *check(const struct request *request)
{
    if (request_measures_part(request) || request->repeatable || *request->model ||
        request->in_flight || request->false_sharing || (request->cpu && !request->needs_hardware))
        return error_create("leave out the options that are for the engine",
                            "counters cover whole runs, on the real CPU");
    if (!*request->useful && !*request->events)
        return error_create("name events with -e", "'%s' shows nothing that counters give",
                            request->measurement);
    if (request->passes && request->interval_ns)
        return error_create("leave it out", "--passes cannot give its runs the same intervals");
    struct obstacle obstacle = obstacle_to_hardware_events();
    if (obstacle.kind && !(obstacle.kind == OBSTACLE_NO_PMU && can_do_without_pmu(request)))
        return refusal_of(obstacle, "read hardware counters");
    TRY(check_rights(request));
    return obstacle.kind ? NULL : check_quantities(request);
}

struct hardware_run {
    struct store *store;
    struct selection *selection;
    struct counting *counting;
    struct sampling *sampling;
    GPtrArray *readings; /* tallies at the end of each interval */
};

static void read_interval(void *context, uint32_t interval)
{
    (void)interval;
    struct hardware_run *run = context;
    g_ptr_array_add(run->readings, counting_read(run->counting));
}

static struct error *run_pass(struct hardware_run *run, unsigned pass, bool counts, bool samples,
                              struct outcome *ret)
{
    const struct request *request = run->selection->request;
    struct launch launch;
    TRY(request_hold(request, &launch));
    if (samples)
        run->sampling = sampling_start(run->selection, &launch, run->store);
    if (counts)
        counting_start(run->counting, &launch, pass);
    TRY(launch_release(&launch));
    intervals_follow(request->intervals, &launch, read_interval, run);
    if (samples)
        sampling_follow(run->sampling, &launch);
    TRY(launch_wait(&launch, ret));
    counting_stop(run->counting);
    regions_close(request->regions, ret);
    return NULL;
}

/* The samples come first, in a run of their own if they would take counters. */
static struct error *run_passes(struct hardware_run *run, struct outcome *ret)
{
    unsigned first_counted = run->selection->request->passes && run->selection->probes->len;
    unsigned count = first_counted + counting_passes(run->counting);
    SCOPED(rerun) struct rerun *rerun = NULL;
    if (count > 1)
        TRY(rerun_create(&rerun));
    TRY(run_pass(run, 0, !first_counted, true, ret));
    unsigned done = 1;
    for (; done < count; done++) {
        if ((ret->interruption = ret->interruption ?: launch_stop_signal()))
            break;
        struct outcome outcome;
        TRY(rerun_rewind(rerun));
        TRY(run_pass(run, done - first_counted, true, false, &outcome));
        ret->interruption = outcome.interruption;
        if (outcome.wait_status != ret->wait_status)
            store_add_finding(
                run->store, "passes-differ", SEVERITY_WARNING,
                "Pass %u ended with status %d, and the first with %d, so their counts "
                "may be of different work.",
                done + 1, exit_status_of(outcome.wait_status), exit_status_of(ret->wait_status));
    }
    g_autofree char *text = g_strdup_printf("%u", done);
    if (run->selection->request->passes)
        store_set_setting(run->store, "passes", text);
    return NULL;
}

static struct error *measure(const struct request *asked, struct store *store, struct outcome *ret)
{
    static const char *const software[] = { "task-clock,page-faults,context-switches", NULL };
    struct request request = *asked;
    if (!*request.events && obstacle_to_hardware_events().kind)
        request.events = software;
    SCOPED(selection) struct selection *selection = NULL;
    TRY(selection_create(&request, true, NULL, &selection));
    SCOPED(region_counts) struct region_counts *regions = region_counts_arrange(selection);
    SCOPED(counting) struct counting *counting = counting_create(selection);
    g_autoptr(GPtrArray) readings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    struct hardware_run run = { store, selection, counting, NULL, readings };
    struct error *error = run_passes(&run, ret);
    SCOPED(sampling) struct sampling *sampling = run.sampling;
    TRY(error);

    GArray *tallies = counting_read(counting);
    g_ptr_array_add(readings, tallies);
    hardware_store_scope(&request, store);
    region_counts_amend(regions, tallies);
    readouts_store(selection, tallies, ret, NULL, store);
    region_counts_store(regions, tallies, store);
    if (request.intervals)
        readouts_store_intervals(selection, readings, store);
    sampling_store(sampling, tallies, ret);
    return NULL;
}

const struct source hardware_source = {
    .name = "counters",
    .can_attach = true,
    .reads_events = true,
    .check = check,
    .run = measure,
};
