#include "plan/plan.h"

#include "counters/obstacle.h"
#include "events/catalogue.h"
#include "sources/hardware/hardware.h"

const struct source *const plan_sources[] = {
    &hardware_source,
    &os_source,
    &profile_source,
    &wait_source,
#if ASSAY_HAVE_ENGINE
    &engine_source,
#endif
    NULL,
};

bool plan_source_gives(const char *source, const struct definition *quantity)
{
    return g_strv_contains(names_of(quantity->from), source) ||
           g_strv_contains(names_of(quantity->from), os_source.name);
}

static bool gives_all(const struct definitions *definitions, const char *source, struct names names)
{
    FOR_EACH_NAME (name, names_of(names)) {
        const struct definition *quantity =
            definitions_find(definitions, DEFINITION_QUANTITY, name);
        if (quantity && !plan_source_gives(source, quantity))
            return false;
    }
    return true;
}

bool plan_source_suits(const struct definitions *definitions, const char *source,
                       const struct definition *measurement)
{
    SCOPED(names) struct names shown = { 0 };
    if (names_count(measurement->required))
        return gives_all(definitions, source, measurement->required);
    measurement_list_figures(definitions, measurement, &shown);
    return gives_all(definitions, source, shown);
}

bool plan_counters_will_do(const struct definitions *definitions,
                           const struct definition *measurement)
{
    const char *first = names_of(measurement->required)[0];
    const struct definition *quantity =
        first ? definitions_find(definitions, DEFINITION_QUANTITY, first) : NULL;
    return quantity && g_strv_contains(names_of(quantity->from), hardware_source.name);
}

static bool is_candidate(const struct plan *plan, const struct source *source)
{
    const struct request *request = &plan->request;
    if (request->needs_hardware && source != &hardware_source &&
        (source->os_caveat || obstacle_to_hardware_events().kind))
        return false;
    return plan_source_suits(plan->definitions, source->name, plan->measurement) ||
           (source == &hardware_source && hardware_is_only_choice(request) &&
            plan_counters_will_do(plan->definitions, plan->measurement));
}

static struct error *check_source(const struct plan *plan, const struct source *source)
{
    const struct request *request = &plan->request;
    if (request_attaches(request) && !source->can_attach)
        return error_create("give the program after --, without -p and -a",
                            "the %s measures only a program that assay starts", source->name);
    if (request->mode > MODE_USER && source->os_caveat)
        return error_create("leave out --mode", "the %s counts only in user mode", source->name);
    return source->check(request);
}

/* If every source that suits refuses, the last one's reason is the one to give, unless the request
 * was plainly meant for an earlier one. */
static struct error *choose_source(struct plan *plan, const char *forced)
{
    const struct request *request = &plan->request;
    g_autoptr(error_value) refusal = NULL;
    for (const struct source *const *source = plan_sources; *source; source++) {
        if ((forced && !g_str_equal(forced, (*source)->name)) || !is_candidate(plan, *source))
            continue;
        struct error *error = check_source(plan, *source);
        if (!error) {
            plan->source = *source;
            return hardware_check_events(request);
        }
        bool is_unmeant = (request_attaches(request) && !(*source)->can_attach) ||
                          (request->mode > MODE_USER && (*source)->os_caveat);
        if (refusal && is_unmeant) {
            error_destroy(error);
        } else {
            error_destroy(refusal);
            refusal = error;
        }
    }
    if (!refusal && !ASSAY_HAVE_ENGINE && !request->needs_hardware)
        return error_create("'assay info' lists what can be measured here",
                            "this needs the engine, which runs only on x86-64");
    if (request->needs_hardware)
        forced = forced ?: hardware_source.name;
    if (refusal)
        return g_steal_pointer(&refusal);
    g_autofree char *remedy =
        g_strdup_printf("'assay info %s' lists what it requires", plan->measurement->name);
    if (forced)
        return error_create(remedy, "'%s' cannot be measured with the %s on this machine",
                            plan->measurement->name, forced);
    return error_create(remedy, "no source on this machine gives all that '%s' requires",
                        plan->measurement->name);
}

struct plan plan_create(const struct definitions *definitions, const struct definition *measurement,
                        const char *const *command)
{
    const char *const *none = names_of((struct names){ 0 });
    return (struct plan){ definitions, measurement,
                          .request = { .command = command,
                                       .only = none,
                                       .covered_modules = none,
                                       .model = none,
                                       .kept_variables = none,
                                       .included_processes = none,
                                       .excluded_processes = none,
                                       .events = none,
                                       .limits.duration_ns = -1 } };
}

static struct error *find_subject(struct plan *plan)
{
    static const char *const whole_system[] = { "[whole system]", NULL };
    struct request *request = &plan->request;
    launch_set_limits(&request->limits);
    if (*request->command)
        return program_find(request->command[0], &request->program);
    if (request->pid &&
        !running_program(request->pid, &request->program.path, &plan->attached_command))
        return error_create("check its id", "there is no process %d", request->pid);
    request->command = request->pid ? (const char *const *)plan->attached_command : whole_system;
    return NULL;
}

struct error *plan_prepare(struct plan *plan)
{
    struct request *request = &plan->request;
    if (*request->kept_variables && !request->repeatable)
        return error_create("add --repeatable; without it the program gets every variable",
                            "--keep-env has no meaning alone");
    FOR_EACH_NAME (name, request->kept_variables) {
        if (strchr(name, '='))
            return error_create("set the variable in the shell, and give only its name",
                                "--keep-env takes no value");
    }

    SCOPED(names) struct names figures = { 0 };
    measurement_list_figures(plan->definitions, plan->measurement, &figures);
    FOR_EACH_NAME (name, names_of(figures)) {
        if (definitions_find(plan->definitions, DEFINITION_QUANTITY, name))
            names_add(&plan->quantities, name);
    }
    request->measurement = plan->measurement->name;
    request->quantities = names_of(plan->quantities);
    request->catalogue = catalogue_create();
    wishes_list(plan->definitions, plan->measurement, &plan->wishes, request);
    TRY(find_subject(plan));
    bool needs_engine = request->repeatable || *request->only || *request->model ||
                        request->in_flight || request->false_sharing;
    if (needs_engine && request->needs_hardware)
        return error_create("leave out one or the other",
                            "--hardware excludes the options that are for the engine");
    return choose_source(plan, plan->forced_source ?: needs_engine ? "engine" : NULL);
}

void release_plan(struct plan *plan)
{
    release_names(&plan->quantities);
    catalogue_destroy(plan->request.catalogue);
    release_wishes(&plan->wishes);
    g_strfreev(plan->attached_command);
    program_clear(&plan->request.program);
}
