/* Runs the program natively and samples its stacks: through the kernel, or else by stopping it. */
#include "procfs/running.h"
#include "sources/os/transfers.h"
#include "sources/profile/kernel_sampling.h"
#include "sources/profile/stopping.h"

enum {
    KERNEL_FREQUENCY = 1000,
    STOPPING_FREQUENCY = 250,
};

struct profiler {
    const struct request *request;
    struct launch launch;
    struct tally tally;
    struct kernel_sampling *kernel; /* NULL if that is refused */
    struct proc_tree *tree;
    struct stopping stopping;
};

static void release_profiler(struct profiler *profiler)
{
    release_stopping(&profiler->stopping);
    proc_tree_destroy(profiler->tree);
    kernel_sampling_destroy(profiler->kernel);
    release_tally(&profiler->tally);
}

static struct error *check(const struct request *request)
{
    if (request->cpu)
        return error_create("leave out --cpu", "samples are taken on the real CPU");
    if (request_attaches(request))
        TRY(running_require_visible());
    return request_check_access(request);
}

/* A little above what was asked, and different each time, so that no timer keeps step with it. */
static unsigned out_of_step(unsigned frequency)
{
    unsigned chosen = frequency + (unsigned)(frequency * g_random_double_range(0.011, 0.039));
    while (chosen > 10 && (chosen % 2 == 0 || chosen % 5 == 0))
        chosen++;
    return chosen;
}

static struct error *start(struct profiler *profiler, struct store *store)
{
    const struct request *request = profiler->request;
    struct obstacle obstacle;
    profiler->kernel = kernel_sampling_start(request, &profiler->launch,
                                             out_of_step(request->frequency ?: KERNEL_FREQUENCY),
                                             &profiler->tally, &obstacle);
    store_set_setting(store, "sampler", profiler->kernel ? "perf_event_open" : "ptrace");
    if (profiler->kernel)
        return NULL;
    if (request->whole_system || request->mode > MODE_USER ||
        obstacle.kind == OBSTACLE_FOREIGN_PROCESS || obstacle.kind == OBSTACLE_NO_PROCESS)
        return error_create(obstacle.remedy, "cannot sample: %s", obstacle.cause);
    TRY(running_require_visible());
    profiler->tree = proc_tree_create(profiler->launch.pid);
    stopping_init(&profiler->stopping, profiler->tree, request->frequency ?: STOPPING_FREQUENCY,
                  &profiler->tally);
    store_add_finding(
        store, "sampled-without-perf", SEVERITY_NOTE,
        "perf_event_open was refused: %s. So assay fell back on ptrace, which "
        "samples less often and counts kernel time for the code that caused it.%s%s%s",
        obstacle.cause, obstacle.remedy ? " For finer samples, " : "", obstacle.remedy ?: "",
        obstacle.remedy ? "." : "");
    return NULL;
}

static void follow(struct profiler *profiler)
{
    int descriptor = profiler->kernel ? kernel_sampling_descriptor(profiler->kernel) : -1;
    for (int pause_ms = 1; !launch_poll(&profiler->launch, descriptor, pause_ms);) {
        if (profiler->kernel) {
            pause_ms = kernel_sampling_drain(profiler->kernel);
        } else {
            proc_tree_refresh(profiler->tree);
            pause_ms = stopping_sample(&profiler->stopping);
        }
    }
}

static struct error *run(const struct request *request, struct store *store, struct outcome *ret)
{
    SCOPED(tracker) struct tracker *tracker = tracker_create(store, request);
    SCOPED(profiler) struct profiler profiler = { request };
    tally_init(&profiler.tally, store, tracker);
    profiler.tally.stacks.machine = NATIVE_MACHINE;
    profiler.tally.stacks.is_live = true;
    TRY(request_hold(request, &profiler.launch));
    struct error *error = start(&profiler, store);
    if (error) {
        launch_cancel(&profiler.launch);
        return error;
    }
    tracker_begin(tracker, &profiler.launch);
    TRY(launch_release(&profiler.launch));
    follow(&profiler);
    TRY(transfers_reap(&profiler.launch, store, ret));
    ret->lacks_usage |= request->whole_system; /* the program's would pass for the total */
    if (profiler.kernel)
        kernel_sampling_finish(profiler.kernel, ret);
    else
        stopping_finish(&profiler.stopping);
    if (request->program.privileged && geteuid() != 0)
        store_add_finding(store, "program-privileged", SEVERITY_WARNING,
                          "The program gains rights when it starts, and the kernel then allows no "
                          "samples of it. Run assay with those rights.");
    tally_store_counts(&profiler.tally);
    tracker_finish(tracker, ret);
    return NULL;
}

const struct source profile_source = {
    .name = "sampler", .can_attach = true, .reads_events = true, .check = check, .run = run
};
