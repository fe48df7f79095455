/* Hardware and software events, chosen and grouped by the code that does so for measurements. */
#include "base/text.h"
#include "validate/groups.h"
#include "validate/steps.h"

#include "verdicts/kept.h"

#define EVENT_KEY "the event"

/* One selection, on one type of core. */
struct session {
    struct validation *validation;
    struct group_counts *counts;
    struct group_counts *spare; /* the wholes, for a selection that lacks them */
    unsigned core;
    GHashTable *readings;
};

static const struct part *part_of(const struct session *session, const struct readout *readout)
{
    return &readout->parts[readout->is_coreless ? 0 : session->core];
}

/* Returns why there are no values, or NULL. */
static const char *read_into(struct session *session, const struct readout *readout,
                             const char *key)
{
    const struct part *part = part_of(session, readout);
    if (readout->reason || part->reason || !part->inputs)
        return readout->reason ?: part->reason ?: "this type of core lacks it";
    double *values = readings_add(session->readings, session->validation, key);
    const char *failure = group_counts_read(session->counts, part, values);
    if (failure)
        g_hash_table_remove(session->readings, key);
    return failure;
}

static const char *read_quantity(struct session *session, const char *name)
{
    const struct readout *readout = selection_find_quantity(session->counts->selection, name);
    if (!readout)
        return "no counter gives it";
    return g_hash_table_contains(session->readings, name) ? NULL
                                                          : read_into(session, readout, name);
}

static const char *pmu_of(const struct processor *processor, unsigned core)
{
    return processor->core_count > 1 ? processor->cores[core]->pmu : NULL;
}

static struct subject subject_on(const struct session *session, const char *name, const char *kind)
{
    const struct processor *processor = session->counts->selection->processor;
    return (struct subject){ name, kind, ORIGIN_HARDWARE, pmu_of(processor, session->core) };
}

static void read_wholes(struct session *session)
{
    struct session spare = *session;
    spare.counts = session->spare;
    FOR_EACH_NAME (whole, kernel_wholes) {
        if (read_quantity(session, whole))
            read_quantity(&spare, whole);
    }
}

static struct error *validate_figure(struct session *session, const char *name)
{
    struct validation *validation = session->validation;
    struct subject subject = subject_on(session, name, figure_kind(validation, name));
    if (!validation_wants(validation, name) || !figure_has_answers(validation, name) ||
        subject_exists(validation, &subject))
        return NULL;
    SCOPED(names) struct names inputs = { 0 };
    figure_list_quantities(validation, name, &inputs);
    FOR_EACH_NAME (input, names_of(inputs)) {
        if (!selection_find_quantity(session->counts->selection, input))
            return NULL;
        subject.remark = subject.remark ?: read_quantity(session, input);
    }
    bool is_metric = g_str_equal(subject.kind, "metric");
    if (subject.remark) {
        /* In a list of everything, its inputs say as much. */
        if (!is_metric || *validation->request.names)
            subjects_add(validation, subject);
        return NULL;
    }
    read_wholes(session);
    if (is_metric)
        return subjects_add_metric(validation, subject, session->readings);
    const struct recipe *recipe =
        part_of(session, selection_find_quantity(session->counts->selection, name))->recipe;
    subject.quantity = name;
    subject.events = recipe ? recipe->text : NULL;
    subject.remark = recipe ? recipe->note : NULL;
    subjects_add_count(validation, subject, session->readings, name);
    return NULL;
}

/* The quantity that an event gives by itself, if the kernels know it. */
static const char *quantity_of_event(const struct session *session, const struct event *event)
{
    if (event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_PAGE_FAULTS)
        return "faults.minor"; /* the kernels cause no others */
    if (event->kind != EVENT_CORE)
        return quantity_of_spelling(session->validation->catalogue, event->name);
    g_autoptr(GArray) given = recipes_from_events(event->core, event, 1);
    for (guint i = 0; !event->exclude_user && i < given->len; i++) {
        const struct recipe *recipe = g_array_index(given, struct derivation, i).recipe;
        if (recipe->is_sum && recipe->term_count == 1 && recipe->terms[0].weight == 1 &&
            figure_has_answers(session->validation, recipe->quantity))
            return recipe->quantity;
    }
    return NULL;
}

static void validate_event(struct session *session, const struct readout *readout)
{
    const struct part *part = part_of(session, readout);
    struct subject subject = subject_on(session, readout->name, "event");
    if (readout->is_coreless) {
        subject.origin = ORIGIN_OS;
        subject.pmu = NULL;
    }
    if (subject_exists(session->validation, &subject))
        return;
    subject.remark = read_into(session, readout, EVENT_KEY);
    if (subject.remark) {
        subjects_add(session->validation, subject);
        return;
    }
    if (part->recipe) {
        subject.quantity = part->recipe->quantity;
    } else {
        const struct event *event =
            &selection_wanted(session->counts->selection, g_array_index(part->inputs, guint, 0))
                 ->event;
        subject.quantity = quantity_of_event(session, event);
        subject.events = event->is_listed || event->kind != EVENT_CORE || event->exclude_user
                             ? event->name
                             : NULL;
        g_autofree char *identity = kept_event_name(event);
        if (!event->exclude_user)
            subject.identity = text_keep(session->validation->strings, "%s", identity);
    }
    if (!readout->is_coreless)
        read_wholes(session);
    subjects_add_count(session->validation, subject, session->readings, EVENT_KEY);
}

/* With the groups that a run of `request` would have. */
static struct error *validate_request(struct validation *validation, struct group_counts *spare,
                                      const struct request *request, const char *const *figures)
{
    SCOPED(selection) struct selection *selection = NULL;
    TRY(selection_create(request, *figures, NULL, &selection));
    selection_arrange(selection);
    SCOPED(group_counts) struct group_counts counts = group_counts_create(selection, spare->bench);
    for (unsigned core = 0; core < selection->processor->core_count; core++) {
        g_autoptr(GHashTable) readings = readings_create();
        struct session session = { validation, &counts, spare, core, readings };
        for (guint i = 0; i < selection->readouts->len; i++) {
            if (selection_readout(selection, i)->is_event)
                validate_event(&session, selection_readout(selection, i));
        }
        FOR_EACH_NAME (name, figures)
            TRY(validate_figure(&session, name));
    }
    return NULL;
}

static struct request request_for(const struct validation *validation,
                                  const char *const *quantities, const char *const *events)
{
    const char *const *none = names_of((struct names){ 0 });
    struct request request = plan_create(NULL, NULL, none).request;
    request.quantities = request.countable = request.useful = quantities ?: none;
    request.events = events ?: none;
    request.tabled = none;
    request.catalogue = validation->catalogue;
    return request;
}

static struct error *validate_measurement(struct validation *validation, struct group_counts *spare,
                                          const char *name)
{
    const struct definitions *definitions = validation->request.definitions;
    const struct definition *measurement =
        definitions_find(definitions, DEFINITION_MEASUREMENT, name);
    SCOPED(names) struct names shown = { 0 };
    SCOPED(wishes) struct wishes wishes = { 0 };
    measurement_list_figures(definitions, measurement, &shown);
    struct request request = request_for(validation, names_of(shown), NULL);
    wishes_list(definitions, measurement, &wishes, &request);
    return validate_request(validation, spare, &request, names_of(shown));
}

/* What no measurement takes from counters: each metric's inputs are kept together. */
static struct error *validate_rest(struct validation *validation, struct group_counts *spare)
{
    SCOPED(names) struct names quantities = { 0 };
    g_autoptr(GArray) formulas = g_array_new(false, true, sizeof(struct names));
    g_array_set_clear_func(formulas, (GDestroyNotify)release_names);
    FOR_EACH_NAME (name, names_of(validation->figures)) {
        struct subject subject = { name, figure_kind(validation, name), ORIGIN_HARDWARE,
                                   pmu_of(spare->selection->processor, 0) };
        if (!figure_has_answers(validation, name) || subject_exists(validation, &subject))
            continue;
        struct names inputs = { 0 };
        figure_list_quantities(validation, name, &inputs);
        figure_list_quantities(validation, name, &quantities);
        g_array_append_val(formulas, inputs);
    }
    struct request request = request_for(validation, names_of(quantities), NULL);
    request.formulas = formulas;
    return validate_request(validation, spare, &request, names_of(validation->figures));
}

static struct error *validate_figures(struct validation *validation, struct group_counts *spare)
{
    SCOPED(names) struct names all = { 0 };
    definitions_list(validation->request.definitions, DEFINITION_MEASUREMENT, &all);
    struct names measurements =
        names_count(validation->measurements) ? validation->measurements : all;
    for (unsigned i = 0; i < names_count(measurements); i++) {
        validation_advance(validation, "running kernels on the counters",
                           (double)START_OF_CURVES * i / (names_count(measurements) + 1));
        TRY(validate_measurement(validation, spare, names_of(measurements)[i]));
    }
    return validate_rest(validation, spare);
}

struct error *validate_counters(struct validation *validation)
{
    static const char *const software[] = {
        "page-faults,minor-faults,context-switches,task-clock,cpu-clock", NULL
    };
    struct request of_wholes = request_for(validation, kernel_wholes, NULL);
    SCOPED(selection) struct selection *selection = NULL;
    TRY(selection_create(&of_wholes, true, NULL, &selection));
    selection_arrange(selection);
    SCOPED(bench) struct bench bench = bench_create(&validation->kernels);
    SCOPED(group_counts) struct group_counts spare = group_counts_create(selection, &bench);

    bool is_all = !*validation->request.names;
    struct request of_events =
        request_for(validation, NULL, is_all ? software : names_of(validation->events));
    TRY(validate_request(validation, &spare, &of_events, of_events.quantities));
    if (is_all && selection->core_refusal) {
        validation_find(validation, "no-counters", SEVERITY_NOTE,
                        text_keep(validation->strings, "No hardware counter was validated: %s.",
                                  selection->core_refusal));
        return NULL;
    }
    return *validation->request.command ? NULL : validate_figures(validation, &spare);
}
