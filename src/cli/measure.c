#include "cli/commands.h"

#include "plan/job.h"
#include "plan/plan.h"
#include "plan/sets.h"
#include "procfs/running.h"
#include "store/lifecycle.h"

static struct error *record(struct plan *plan, struct output *output, int *ret)
{
    SCOPED(store) struct store *store = store_create(output);
    TRY(plan_execute(plan, store, ret));
    return store_commit(store);
}

static char *stem_of_job(const struct definition *measurement)
{
    g_autofree char *job = job_name();
    return g_strconcat(measurement->name, "-job", job, "-rank", NULL);
}

static struct error *create_output_of_rank(const struct options *options, const char *stem,
                                           struct output **ret)
{
    g_autofree char *rank = g_strdup_printf("%d", job_rank());
    g_autofree char *own_stem = g_strconcat(stem, rank, NULL);
    g_autofree char *path = options->output ? job_path(options->output, rank) : NULL;
    return output_create(path, own_stem, options->force, ret);
}

static void say_how_to_merge(const struct options *options, const char *stem)
{
    g_autofree char *pattern =
        options->output ? job_path(options->output, "*")
                        : g_strconcat(RESULT_DIRECTORY "/", stem, "*" RESULT_SUFFIX, NULL);
    SCOPED(page) struct page page = page_create(stderr);
    page_write(&page, STYLE_PLAIN, "Each rank saves a result. Next: assay merge %s", pattern);
    page_end_line(&page);
}

static struct error *read_interval_options(struct definitions *definitions,
                                           const struct definition **measurement,
                                           const struct options *options, int64_t *ret)
{
    enum {
        SHORTEST_NS = 1000000
    };
    if (g_strcmp0((*measurement)->by, "interval") != 0)
        return NULL;
    TRY(read_seconds("--interval", options->interval ?: "100ms", ret));
    if (*ret < SHORTEST_NS)
        return error_create("give 1ms or more", "--interval %s is too short", options->interval);
    TRY(running_require_visible());
    return sets_apply(definitions, names_of(options->sets), measurement);
}

static struct error *check_options(const struct definitions *definitions, const char *name,
                                   unsigned abilities, const struct options *options)
{
    const struct option_spec *misfit = options_find_misfit(options, abilities);
    if (!misfit)
        return NULL;
    SCOPED(names) struct names all = { 0 };
    definitions_list(definitions, DEFINITION_MEASUREMENT, &all);
    g_autoptr(GString) remedy = g_string_new("leave it out");
    const char *separator = ", or use it with assay ";
    FOR_EACH_NAME (other, names_of(all)) {
        const struct definition *it = definitions_find(definitions, DEFINITION_MEASUREMENT, other);
        if (option_is_listed(misfit, abilities_of(definitions, it))) {
            g_string_append_printf(remedy, "%s%s", separator, other);
            separator = ", ";
        }
    }
    char letter[] = { misfit->letter ? ' ' : '\0', '(', '-', misfit->letter, ')', '\0' };
    return error_create(remedy->str, "--%s%s has no meaning for '%s'%s", misfit->name, letter, name,
                        abilities & IN_INTERVALS && misfit->needs & AS_A_WHOLE
                            ? ": a second run would not have the same intervals"
                            : "");
}

struct error *command_measure(struct definitions *definitions, const struct definition *measurement,
                              const struct options *options, int *ret)
{
    if (!options->operands[0] && !options->pid && !options->whole_system) {
        g_autofree char *remedy = g_strdup_printf("write: assay %s -- PROGRAM", measurement->name);
        return error_create(remedy, "there is no program to measure");
    }
    struct report report;
    TRY(read_report_options(options, &report));
    int64_t interval_ns = 0;
    unsigned abilities = abilities_of(definitions, measurement);
    TRY(read_interval_options(definitions, &measurement, options, &interval_ns));
    if (names_count(options->sets))
        abilities |= abilities_of(definitions, measurement);
    /* The kernel's figures are for the whole run, so a choice of processes is sampled. */
    if (abilities & BY_KERNEL &&
        names_count(options->included_processes) + names_count(options->excluded_processes))
        abilities |= BY_SAMPLES;
    TRY(check_options(definitions, measurement->name, abilities, options));
    SCOPED(plan)
    struct plan plan = {
        .definitions = definitions,
        .measurement = measurement,
        .request = { .command = options->operands,
                     .interval_ns = interval_ns,
                     .only = names_of(options->only),
                     .covered_modules = names_of(options->covered_modules),
                     .cpu = options->cpu,
                     .model = names_of(options->model),
                     .in_flight = options->in_flight,
                     .false_sharing = options->false_sharing,
                     .repeatable = options->repeatable,
                     .kept_variables = names_of(options->kept_variables),
                     .included_processes = names_of(options->included_processes),
                     .excluded_processes = names_of(options->excluded_processes) },
        .forced_source = options->exact ? "engine" : NULL,
        .timed = options->timed,
    };
    plan.request.call_paths =
        options->call_paths || (report.grouping && report.grouping->steps &&
                                g_strv_contains(names_of(measurement->required), "calls.tail"));
    TRY(read_run_options(options, &plan));
    launch_prepare();
    TRY(plan_prepare(&plan));

    SCOPED(output) struct output *output = NULL;
    g_autofree char *stem = job_rank() < 0 ? NULL : stem_of_job(measurement);
    TRY(stem ? create_output_of_rank(options, stem, &output)
             : output_create(options->output, measurement->name, options->force, &output));
    TRY(output_spare(output, plan.request.program.path));
    TRY(record(&plan, output, ret));
    launch_finish();
    if (!options->quiet && job_rank() == 0)
        say_how_to_merge(options, stem);
    if (options->quiet || stem)
        return NULL;
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));
    fputc('\n', stderr);
    return show_new_result(&report, output->path, stderr);
}
