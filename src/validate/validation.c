/* Finds out what the names mean, and takes the steps. */
#include "validate/steps.h"

#include "base/suggest.h"
#include "base/text.h"
#include "events/recipe.h"
#include "sources/os/os.h"

void validation_find(struct validation *validation, const char *id, enum severity severity,
                     const char *text)
{
    struct finding finding = { id, severity, text };
    g_array_append_val(validation->findings, finding);
}

void validation_advance(struct validation *validation, const char *step, double percent)
{
    validation->progress.step = step;
    progress_update(&validation->progress, (uint64_t)percent);
}

bool validation_wants(const struct validation *validation, const char *figure)
{
    return g_strv_contains(names_of(validation->figures), figure);
}

const char *figure_kind(const struct validation *validation, const char *name)
{
    return definitions_find(validation->request.definitions, DEFINITION_METRIC, name) ? "metric"
                                                                                      : "quantity";
}

void figure_list_quantities(const struct validation *validation, const char *name,
                            struct names *names)
{
    const struct definitions *definitions = validation->request.definitions;
    const struct definition *metric = definitions_find(definitions, DEFINITION_METRIC, name);
    if (metric)
        formula_list_inputs(definitions, metric, names);
    else
        names_add_once(names, name);
}

/* ---- Names. ---- */

static void list_every_figure(const struct validation *validation, struct names *names)
{
    const struct definitions *definitions = validation->request.definitions;
    FOR_EACH_NAME (name, names_of(validation->kernels.quantities)) {
        if (!*validation->request.command || definitions_find(definitions, DEFINITION_FIGURE, name))
            names_add(names, name);
    }
    SCOPED(names) struct names defined = { 0 };
    definitions_list(definitions, DEFINITION_FIGURE, &defined);
    FOR_EACH_NAME (name, names_of(defined))
        names_add_once(names, name);
}

/* A program is compared by quantity, so an event stands for the one that it gives. */
static struct error *add_event(struct validation *validation, const char *spelling,
                               const char *const *figures)
{
    const struct processor *processor;
    TRY(processor_host(validation->catalogue, &processor));
    struct event event;
    g_autoptr(error_value) error = event_parse(processor->cores[0], spelling, &event);
    if (error && error->number == EVENT_UNKNOWN && suggest(spelling, figures))
        return error_unknown("event or metric", spelling, figures, NULL);
    if (!*validation->request.command) {
        names_add_once(&validation->events, text_keep(validation->strings, "%s", spelling));
        return NULL;
    }
    const char *quantity =
        quantity_of_spelling(validation->catalogue, error ? spelling : event.name);
    if (quantity && g_strv_contains(figures, quantity)) {
        names_add_once(&validation->figures, text_keep(validation->strings, "%s", quantity));
        return NULL;
    }
    return g_steal_pointer(&error)
               ?: error_create("validate it on the kernels, without a program",
                               "the engine has no count to compare with '%s'", spelling);
}

static struct error *add_name(struct validation *validation, const struct event_item *item,
                              const char *const *figures)
{
    const struct definitions *definitions = validation->request.definitions;
    g_autofree char *lower = g_ascii_strdown(item->spelling, -1);
    const struct definition *measurement =
        definitions_find(definitions, DEFINITION_MEASUREMENT, lower);
    if (g_strv_contains(figures, lower)) {
        names_add_once(&validation->figures, text_keep(validation->strings, "%s", lower));
    } else if (measurement) {
        SCOPED(names) struct names shown = { 0 };
        measurement_list_figures(definitions, measurement, &shown);
        names_add_once(&validation->measurements, measurement->name);
        FOR_EACH_NAME (name, names_of(shown)) {
            if (figure_has_answers(validation, name))
                names_add_once(&validation->figures, name);
        }
    } else {
        return add_event(validation, item->spelling, figures);
    }
    return NULL;
}

static struct error *read_names(struct validation *validation)
{
    if (!*validation->request.names) {
        list_every_figure(validation, &validation->figures);
        return NULL;
    }
    SCOPED(names) struct names figures = { 0 };
    list_every_figure(validation, &figures);
    FOR_EACH_NAME (list, validation->request.names) {
        g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct event_item));
        TRY(event_split_list(validation->catalogue, list, items));
        /* Events in braces stay in one group. */
        if (strchr(list, '{') && !*validation->request.command) {
            names_add(&validation->events, list);
            continue;
        }
        for (guint i = 0; i < items->len; i++)
            TRY(add_name(validation, &g_array_index(items, struct event_item, i),
                         names_of(figures)));
    }
    if (!names_count(validation->figures) && !names_count(validation->events))
        return error_create("name an event or a metric, or nothing for all",
                            "no kernel has an answer for what '%s' shows",
                            *validation->request.names);
    return NULL;
}

/* What was named gets an answer, even if no source took it up. */
static void add_left_over(struct validation *validation)
{
    FOR_EACH_NAME (name, names_of(validation->figures)) {
        bool is_present = false;
        for (guint i = 0; i < validation->subjects->len; i++)
            is_present |= g_str_equal(validation_subject(validation, i)->name, name);
        bool is_known = figure_has_answers(validation, name);
        struct subject subject = { name, figure_kind(validation, name), ORIGIN_UNAVAILABLE,
                                   .remark = is_known ? "no source on this machine gives it"
                                                      : "no kernel has an answer for it",
                                   .verdict.kind =
                                       is_known ? VERDICT_UNAVAILABLE : VERDICT_UNTESTED };
        if (!is_present)
            subjects_add(validation, subject);
    }
}

/* ---- The whole. ---- */

static struct error *check_options(struct validation *validation)
{
    const struct validation_request *request = &validation->request;
    if (*request->command && (*request->expectations || *request->model))
        return error_create("leave them out, or the program",
                            "--expect and --model are for the kernels");
    if (!*request->command && request->passes)
        return error_create("give one after --", "--passes has no program to run");
    FOR_EACH_NAME (text, request->expectations)
        TRY(kernels_expect(&validation->kernels, text));
    struct geometry model = validation->geometry;
    g_autofree char *overrides = g_strjoinv(",", (char **)request->model);
    return geometry_override(&model, overrides);
}

static struct error *start_programs(struct validation *validation)
{
    if (*validation->request.command)
        return validate_program(validation);
    if (ASSAY_HAVE_ENGINE)
        TRY(validate_engine(validation));
    return validate_knees(validation);
}

static struct error *take_steps(struct validation *validation)
{
    bool has_program = *validation->request.command;
    TRY(check_options(validation));
    TRY(read_names(validation));
    /* The program's own messages would mix with the bar. */
    validation->progress = progress_begin("", has_program ? 0 : END_OF_STEPS);
    TRY(validate_counters(validation));
    if (!has_program) {
        validate_accounting(validation);
        measure_curves(validation);
    }
    /* Only now, since it holds back signals until a program can be given them. */
    launch_prepare();
    struct error *error = start_programs(validation);
    launch_finish();
    TRY(error);
    if (*validation->request.names)
        add_left_over(validation);
    keep_verdicts(validation);
    return NULL;
}

static void clear_subject(void *subject)
{
    g_array_unref(((struct subject *)subject)->trials);
}

static struct curve curve_create(const char *name, const char *unit)
{
    return (struct curve){ name, unit, g_array_new(false, false, sizeof(struct point)),
                           g_array_new(false, false, sizeof(struct knee)) };
}

struct error *validation_run(const struct validation_request *request, struct validation **ret)
{
    SCOPED(validation) struct validation *validation = g_new(struct validation, 1);
    *validation = (struct validation){
        .request = *request,
        .subjects = g_array_new(false, false, sizeof(struct subject)),
        .curves = { curve_create("caches", "bytes"), curve_create("tlbs", "pages") },
        .findings = g_array_new(false, false, sizeof(struct finding)),
        .catalogue = catalogue_create(),
        .calculator = calculator_create(),
        .strings = g_string_chunk_new(4096),
    };
    g_array_set_clear_func(validation->subjects, clear_subject);
    g_autofree char *processor = os_processor_name();
    validation->processor = text_keep(validation->strings, "%s", processor);
    geometry_of_host(&validation->geometry);
    validation->kernels = kernels_load(&validation->geometry);
    struct error *error = take_steps(validation);
    release_progress(&validation->progress);
    TRY(error);
    *ret = g_steal_pointer(&validation);
    return NULL;
}

void validation_destroy(struct validation *validation)
{
    if (!validation)
        return;
    g_array_unref(validation->subjects);
    for (int i = 0; i < CURVE_COUNT; i++) {
        g_array_unref(validation->curves[i].points);
        g_array_unref(validation->curves[i].knees);
    }
    g_array_unref(validation->findings);
    release_kernels(&validation->kernels);
    release_names(&validation->events);
    release_names(&validation->figures);
    release_names(&validation->measurements);
    catalogue_destroy(validation->catalogue);
    calculator_destroy(validation->calculator);
    g_string_chunk_free(validation->strings);
    g_free(validation);
}

unsigned validation_failures(const struct validation *validation)
{
    unsigned count = 0;
    for (guint i = 0; i < validation->subjects->len; i++) {
        const struct subject *subject = validation_subject(validation, i);
        count += subject->origin != ORIGIN_MODELLED && verdict_is_failure(subject->verdict.kind);
    }
    return count;
}
