/* Carries out a plan: what every run stores around the work of its source. */
#include "plan/plan.h"

#include "base/text.h"
#include "counters/obstacle.h"
#include "plan/costs.h"
#include "plan/job.h"
#include "sources/hardware/hardware.h"
#include "sources/os/os.h"
#include "sources/os/rerun.h"
#include "sources/os/timed.h"
#include "store/lifecycle.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void store_list(struct store *store, const char *setting, const char *const *list)
{
    g_autofree char *text = text_command(list);
    if (*list)
        store_set_setting(store, setting, text);
}

/* A command that assay suggests would otherwise wait for the terminal. */
static void store_input(struct store *store)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_nlink)
        return;
    g_autofree char *path = g_file_read_link("/proc/self/fd/0", NULL);
    g_autofree char *here = g_file_read_link("/proc/self/cwd", NULL);
    if (!path)
        return;
    bool is_below = here && g_str_has_prefix(path, here) && path[strlen(here)] == '/';
    g_autofree char *shown = is_below ? g_strconcat(".", path + strlen(here), NULL) : NULL;
    store_set_setting(store, "stdin", shown ?: path);
}

static void store_request(const struct plan *plan, struct store *store)
{
    const struct request *request = &plan->request;
    if (request->repeatable)
        store_set_setting(store, "repeatable", "yes");
    if (request->cpu)
        store_set_setting(store, "cpu", request->cpu);
    if (!request_attaches(request))
        store_input(store);
    if (request->pid || !request->program.path)
        store_set_setting(store, "attached", "yes");
    store_list(store, "only", request->only);
    store_list(store, "module", request->covered_modules);
    store_list(store, "keep_env", request->kept_variables);
    store_list(store, "process", request->included_processes);
    store_list(store, "skip_process", request->excluded_processes);
    for (guint i = 0; i < plan->definitions->user_files->len; i++) {
        const struct definition_file *file =
            &g_array_index(plan->definitions->user_files, struct definition_file, i);
        store_add_definitions(store, file->name, file->text);
    }
}

static void store_kernel_figures(const struct plan *plan, struct store *store,
                                 const struct outcome *measured, struct timed_run *timed)
{
    struct outcome native;
    bool is_timed = timed && timed_run_execute(timed, measured, store, &native);
    g_autoptr(GString) caveat = g_string_new(is_timed ? "" : plan->source->os_caveat);
    if (caveat->len && !timed && !plan->request.intervals)
        g_string_append(caveat, "; --timed gives the program's own figures");
    if (request_measures_part(&plan->request))
        g_string_append_printf(caveat, "%scovers the whole run, not only the part that was counted",
                               caveat->len ? "; " : "");
    if (plan->request.intervals)
        intervals_store(plan->request.intervals, measured, caveat->len ? caveat->str : NULL);
    os_store_outcome(store, is_timed ? &native : measured, caveat->len ? caveat->str : NULL);
    if (is_timed) {
        store_set_setting(store, "timed", "yes");
        os_store_total(store, "time.measured", measured->wall_ns, NULL);
    }
    costs_store(&plan->request,
                is_timed                  ? &native
                : plan->source->os_caveat ? NULL
                                          : measured,
                store);
}

static void store_missing_quantities(const struct plan *plan, struct store *store)
{
    g_autofree char *absence = NULL;
    FOR_EACH_NAME (name, plan->request.quantities) {
        if (store_has_quantity(store, name))
            continue;
        const struct definition *quantity =
            definitions_find(plan->definitions, DEFINITION_QUANTITY, name);
        const char *reason = "no source of this run gives it";
        if (plan->source == &hardware_source && plan_source_gives("engine", quantity))
            reason = ASSAY_HAVE_ENGINE
                         ? "counters do not give it; the engine does, with --exact"
                         : "counters do not give it, and the engine runs only on x86-64";
        else if (plan->source == &hardware_source &&
                 plan_source_gives(hardware_source.name, quantity))
            reason = "this CPU has no event for it";
        else if (!plan_source_gives(plan->source->name, quantity) &&
                 plan_source_gives(hardware_source.name, quantity))
            reason = absence = absence ?: hardware_absence();
        store_quantity(store, name, &(struct provenance){ ORIGIN_UNAVAILABLE, reason });
    }
}

/* Returns whether the run was cut short. */
static bool store_ending(struct store *store, const struct outcome *outcome)
{
    bool was_killed = WIFSIGNALED(outcome->wait_status);
    if (outcome->has_expired && !outcome->is_attached) {
        store_add_finding(store, "duration-passed", SEVERITY_NOTE,
                          "The program got SIGTERM when --duration had passed.");
        return true;
    }
    if (!was_killed && !outcome->interruption)
        return false;
    g_autofree char *signal =
        text_signal(was_killed ? WTERMSIG(outcome->wait_status) : outcome->interruption);
    store_add_finding(store, "cut-short", SEVERITY_WARNING,
                      "The run was cut short by %s. The values cover it up to that moment.",
                      signal);
    return true;
}

/* The engine runs the program's floating-point instructions as they are, and adds none. */
static const char *const assists[] = { "fp.assists", NULL };

static bool counts_assists(const struct plan *plan)
{
    const struct request *request = &plan->request;
    return plan->source->os_caveat && request_wants(request, *assists) && !request->cpu &&
           !request->interval_ns && !request_measures_part(request) &&
           !obstacle_to_hardware_events().kind;
}

static struct error *run_once(struct plan *plan, struct store *store, struct run *ret)
{
    SCOPED(timed_run) struct timed_run *timed = NULL;
    if (plan->timed && plan->source->os_caveat)
        TRY(timed_run_prepare(&plan->request, &timed));
    SCOPED(intervals)
    struct intervals *intervals =
        plan->request.interval_ns ? intervals_create(plan->request.interval_ns, store) : NULL;
    plan->request.intervals = intervals;
    /* The engine sees a program's regions by itself. */
    bool offers_board =
        !plan->source->os_caveat && !plan->request.pid && plan->request.program.path;
    SCOPED(regions)
    struct regions *regions = plan->request.regions = offers_board ? regions_create(store) : NULL;
    regions_expect(regions, plan->request.program.path, plan->request.command);
    if (plan->request.pid)
        regions_explain_attaching(store, plan->request.pid);

    struct outcome outcome;
    struct run run = { .measurement = plan->measurement->name,
                       .command = plan->request.command,
                       .source = plan->source->name,
                       .host = g_get_host_name(),
                       .started = time(NULL),
                       .rank = job_rank() };
    SCOPED(side_counts) struct side_counts *side_counts = NULL;
    bool counts_totals = plan->source->takes_totals_from_counters && *plan->request.useful &&
                         !obstacle_to_hardware_events().kind;
    if (counts_totals || (*plan->request.events && !plan->source->reads_events))
        TRY(side_counts_create(&plan->request, counts_totals, plan->source->os_caveat,
                               &side_counts));
    else if (counts_assists(plan))
        TRY(side_counts_create_for(&plan->request, assists, &side_counts));
    TRY(plan->source->run(&plan->request, store, &outcome));
    regions_close(regions, &outcome);
    regions_store(regions);
    if (side_counts)
        side_counts_store(side_counts, &outcome, store);
    run.cut_short = store_ending(store, &outcome);
    store_kernel_figures(plan, store, &outcome, timed);
    store_missing_quantities(plan, store);

    g_autofree char *processor = os_processor_name();
    run.processor = processor;
    run.exit_status = exit_status_of(outcome.wait_status);
    store_end_run(store, &run);
    *ret = (struct run){ .exit_status = run.exit_status,
                         .cut_short = run.cut_short && !outcome.has_expired };
    return NULL;
}

static struct error *run_repeatedly(struct plan *plan, struct store *store, int *ret)
{
    SCOPED(rerun) struct rerun *rerun = NULL;
    TRY(rerun_create(&rerun));
    store_begin_repeats(store, quantity_is_level, plan->definitions);
    struct run run = { 0 };
    for (int done = 0; done < plan->repeats && !run.cut_short; done++) {
        if (done)
            TRY(rerun_rewind(rerun));
        /* A run that was stopped as it began must not cost those before it. */
        bool is_stopped = done && launch_stop_signal();
        g_autoptr(error_value) error = is_stopped ? NULL : run_once(plan, store, &run);
        if (is_stopped || (error && done && launch_stop_signal())) {
            store_add_finding(store, "cut-short", SEVERITY_WARNING,
                              "A signal stopped assay after %d of %d runs.", done, plan->repeats);
            *ret = 128 + launch_stop_signal();
            break;
        }
        if (error)
            return g_steal_pointer(&error);
        if (done && !run.cut_short && run.exit_status != *ret)
            store_add_finding(
                store, "repeats-differ", SEVERITY_WARNING,
                "Run %d ended with status %d, and an earlier one with %d, so the runs "
                "may have done different work.",
                done + 1, run.exit_status, *ret);
        *ret = done && *ret ? *ret : run.exit_status;
    }
    return NULL;
}

struct error *plan_execute(struct plan *plan, struct store *store, int *ret)
{
    store_request(plan, store);
    if (plan->repeats > 1)
        return run_repeatedly(plan, store, ret);
    struct run run;
    TRY(run_once(plan, store, &run));
    *ret = run.exit_status;
    return NULL;
}
