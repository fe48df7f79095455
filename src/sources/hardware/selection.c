#include "sources/hardware/selection.h"

#include "base/containers.h"
#include "base/text.h"
#include "events/sysfs.h"

enum {
    MAX_EVENTS = 1024,
    MAX_PROBES = 6, /* on a type of core; each takes a counter, or a share of one */
};

struct readout *selection_find_quantity(const struct selection *selection, const char *name)
{
    for (guint i = 0; i < selection->readouts->len; i++) {
        struct readout *readout = selection_readout(selection, i);
        if (!readout->is_event && g_str_equal(readout->name, name))
            return readout;
    }
    return NULL;
}

struct event selection_scoped(const struct selection *selection, struct event event)
{
    enum mode mode = selection->request->mode;
    return event_scoped(event, mode != MODE_KERNEL, mode > MODE_USER);
}

bool events_count_alike(const struct event *a, const struct event *b)
{
    return event_same(a, b) && a->exclude_user == b->exclude_user &&
           a->exclude_kernel == b->exclude_kernel && a->exclude_host == b->exclude_host &&
           a->exclude_guest == b->exclude_guest;
}

void events_add_once(GArray *events, const struct event *event)
{
    for (guint i = 0; i < events->len; i++) {
        if (events_count_alike(&g_array_index(events, struct event, i), event))
            return;
    }
    g_array_append_val(events, *event);
}

static void want(struct selection *selection, struct part *part, struct event event, unsigned set)
{
    if (!part->inputs)
        part->inputs = g_array_new(false, false, sizeof(guint));
    g_array_append_val(part->inputs, selection->wanted->len);
    struct wanted_event wanted = { selection_scoped(selection, event), set };
    g_array_append_val(selection->wanted, wanted);
}

static void want_recipe(struct selection *selection, struct part *part, const struct recipe *recipe)
{
    part->reason = recipe->reason;
    part->recipe = recipe;
    for (unsigned i = 0; i < recipe->term_count; i++)
        want(selection, part, recipe->terms[i].event,
             selection->set_count + recipe->terms[i].group);
    selection->set_count += recipe->group_count;
}

static struct readout *add_readout(struct selection *selection, const char *name, bool is_event)
{
    struct readout readout = { text_keep(selection->strings, "%s", name), is_event };
    g_array_append_val(selection->readouts, readout);
    return selection_readout(selection, selection->readouts->len - 1);
}

/* ---- The user's events. ---- */

/* Sets *is_known if the spelling is valid for this core. */
static struct error *add_event_part(struct selection *selection, struct readout *readout,
                                    unsigned core_index, unsigned set, bool *is_known)
{
    const struct core *core = selection->processor->cores[core_index];
    struct part *part = &readout->parts[core_index];
    struct event event;
    g_autoptr(error_value) error = event_parse(core, readout->name, &event);
    const struct recipe *preset =
        error && error->number == EVENT_DERIVED ? recipe_of_preset(core, readout->name) : NULL;
    if (error && !preset && error->number != EVENT_NEEDS_CPU)
        return g_steal_pointer(&error);
    *is_known = true;
    if (!error && event.kind != EVENT_CORE) {
        readout->is_coreless = true;
        if (event.is_absent)
            readout->reason = "this machine does not have its PMU";
        else
            want(selection, part, event, set);
    } else if (selection->core_refusal) {
        readout->reason = selection->core_refusal;
    } else if (preset) {
        want_recipe(selection, part, preset);
    } else if (error) {
        part->reason = text_keep(selection->strings, "%s", error->cause);
    } else if (event.core == core) {
        want(selection, part, event, set);
    }
    return NULL;
}

static struct error *add_event(struct selection *selection, const char *spelling, unsigned set)
{
    struct readout *readout = add_readout(selection, spelling, true);
    g_autoptr(error_value) first_error = NULL;
    bool is_known = false;
    for (unsigned i = 0; i < selection->processor->core_count && !readout->is_coreless; i++) {
        g_autoptr(error_value) error = add_event_part(selection, readout, i, set, &is_known);
        if (error && !first_error)
            first_error = g_steal_pointer(&error);
    }
    if (is_known && first_error)
        readout->note = "only some types of core have this event";
    return is_known ? NULL : g_steal_pointer(&first_error);
}

static struct error *add_events(struct selection *selection)
{
    FOR_EACH_NAME (list, selection->request->events) {
        g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct event_item));
        TRY(event_split_list(selection->request->catalogue, list, items));
        if (selection->readouts->len + items->len > MAX_EVENTS)
            return error_create("ask for fewer", "there are over %d events", MAX_EVENTS);
        unsigned set = 0;
        for (guint i = 0; i < items->len; i++) {
            const struct event_item *item = &g_array_index(items, struct event_item, i);
            if (!item->group || !i || item[-1].group != item->group)
                set = selection->set_count++;
            TRY(add_event(selection, item->spelling, set));
        }
    }
    return NULL;
}

/* ---- Quantities, and samples for their tables. ---- */

/* Whether the counters can hold all that is wanted so far, and these too, with no sharing. */
static bool has_room(const struct selection *selection, const struct core *core,
                     const struct term *terms, unsigned count, bool are_sampled)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    for (guint i = 0; i < selection->wanted->len; i++) {
        if (selection_wanted(selection, i)->event.core == core)
            events_add_once(events, &selection_wanted(selection, i)->event);
    }
    guint counted = events->len;
    for (guint i = 0; i < selection->probes->len; i++) {
        const struct event *event = &g_array_index(selection->probes, struct probe, i).event;
        if (event->core == core)
            g_array_append_val(events, *event);
    }
    for (unsigned i = 0; i < count; i++) {
        struct event event = selection_scoped(selection, terms[i].event);
        if (are_sampled)
            g_array_append_val(events, event);
        else
            events_add_once(events, &event);
    }
    return events->len == counted ||
           events_fit((const void *)events->data, events->len, selection->has_watchdog);
}

/* A trap is a page fault, which the kernel counts. */
static struct error *add_traps(struct selection *selection, const char *name)
{
    struct event faults;
    TRY(event_parse(selection->processor->cores[0], "page-faults", &faults));
    struct readout *readout = add_readout(selection, name, false);
    readout->is_coreless = true;
    readout->note = "all page faults, those of code and of protection included";
    want(selection, readout->parts, faults, selection->set_count++);
    return NULL;
}

/* Arm's PMU takes any code, counts 0 for one that it lacks, and can list only the common ones.
 * Every real core has L1D_CACHE; one without it is emulated, and has only what it lists. */
static bool is_emulated_without(const struct core *core, const struct recipe *recipe)
{
    if (core->vendor != VENDOR_ARM || !sysfs_pmu_lists(core->pmu, "cpu_cycles") ||
        sysfs_pmu_lists(core->pmu, "l1d_cache"))
        return false;
    for (unsigned i = 0; i < recipe->term_count; i++) {
        if (!sysfs_pmu_lists(core->pmu, recipe->terms[i].event.name))
            return true;
    }
    return false;
}

/* Events that the user named come first: what is optional must not take their counters. */
static void add_quantity(struct selection *selection, const char *name)
{
    const struct request *request = selection->request;
    const struct processor *processor = selection->processor;
    bool is_optional = *request->events && !g_strv_contains(request->countable, name);
    struct readout *readout = add_readout(selection, name, false);
    readout->reason = selection->core_refusal;
    if (!readout->reason &&
        is_emulated_without(processor->cores[0], recipe_find(processor->cores[0], name)))
        readout->reason = "this PMU is emulated, and lacks the event";
    for (unsigned i = 0; i < processor->core_count && is_optional && !readout->reason; i++) {
        const struct recipe *recipe = recipe_find(processor->cores[i], name);
        if (!recipe->reason &&
            !has_room(selection, processor->cores[i], recipe->terms, recipe->term_count, false))
            readout->reason = "the events of -e took the counters";
    }
    for (unsigned i = 0; i < processor->core_count && !readout->reason; i++)
        want_recipe(selection, &readout->parts[i], recipe_find(processor->cores[i], name));
}

static bool can_sample(const struct selection *selection, const struct part *part,
                       const struct core *core)
{
    const struct recipe *recipe = part->recipe;
    unsigned count = 0;
    for (guint i = 0; i < selection->probes->len; i++)
        count += g_array_index(selection->probes, struct probe, i).event.core == core;
    return recipe->sample_count && (!count || count + recipe->sample_count <= MAX_PROBES) &&
           (!*selection->request->events ||
            has_room(selection, core, recipe->samples, recipe->sample_count, true));
}

/* A table that left out a type of core would put its share in the wrong places. */
static void add_probes(struct selection *selection, const struct readout *readout)
{
    const struct processor *processor = selection->processor;
    for (unsigned i = 0; i < processor->core_count; i++) {
        if (readout->parts[i].recipe &&
            !can_sample(selection, &readout->parts[i], processor->cores[i]))
            return;
    }
    for (unsigned i = 0; i < processor->core_count; i++) {
        const struct recipe *recipe = readout->parts[i].recipe;
        for (unsigned j = 0; recipe && j < recipe->sample_count; j++) {
            struct probe probe = { selection_scoped(selection, recipe->samples[j].event),
                                   readout->name, recipe->samples[j].weight };
            g_array_append_val(selection->probes, probe);
        }
    }
}

static void add_latency_probes(struct selection *selection)
{
    for (unsigned i = 0; i < selection->processor->core_count; i++) {
        struct probe probe = { .weight = 1 };
        if (recipe_load_latency(selection->processor->cores[i], &probe.event))
            continue;
        probe.event = selection_scoped(selection, probe.event);
        g_array_append_val(selection->probes, probe);
    }
}

static struct error *add_quantities(struct selection *selection)
{
    const struct request *request = selection->request;
    const char *const *known = recipe_quantities(selection->processor->cores[0]);
    FOR_EACH_NAME (name, request->useful) {
        if (g_str_equal(name, "dtlb.traps"))
            TRY(add_traps(selection, name));
        else if (g_strv_contains(known, name))
            add_quantity(selection, name);
    }
    if (request->interval_ns || selection->core_refusal)
        return NULL;
    FOR_EACH_NAME (name, request->tabled) {
        const struct readout *readout = selection_find_quantity(selection, name);
        if (readout)
            add_probes(selection, readout);
    }
    if (request_wants(request, "latency.loads") && !*request->events)
        add_latency_probes(selection);
    return NULL;
}

/* ---- The whole. ---- */

static void clear_readout(void *element)
{
    for (int i = 0; i < MAX_CORE_TYPES; i++)
        g_clear_pointer(&((struct readout *)element)->parts[i].inputs, g_array_unref);
}

struct error *selection_create(const struct request *request, bool takes_quantities,
                               const char *core_refusal, struct selection **ret)
{
    SCOPED(selection) struct selection *selection = g_new(struct selection, 1);
    *selection = (struct selection){
        .request = request,
        .core_refusal = core_refusal,
        .has_watchdog = host_has_watchdog(),
        .readouts = g_array_new(false, false, sizeof(struct readout)),
        .probes = g_array_new(false, false, sizeof(struct probe)),
        .wanted = g_array_new(false, false, sizeof(struct wanted_event)),
        .strings = g_string_chunk_new(1024),
    };
    g_array_set_clear_func(selection->readouts, clear_readout);
    struct obstacle obstacle = obstacle_to_hardware_events();
    if (obstacle.kind) {
        g_autofree char *text = obstacle_text(obstacle);
        selection->core_refusal = text_keep(selection->strings, "%s", text);
    }
    TRY(processor_find(request->catalogue, request->cpu, &selection->processor));
    TRY(add_events(selection));
    if (takes_quantities)
        TRY(add_quantities(selection));
    *ret = g_steal_pointer(&selection);
    return NULL;
}

void selection_destroy(struct selection *selection)
{
    if (!selection)
        return;
    g_array_unref(selection->readouts);
    g_array_unref(selection->probes);
    g_array_unref(selection->wanted);
    g_clear_pointer(&selection->groups, g_ptr_array_unref);
    g_string_chunk_free(selection->strings);
    g_free(selection);
}
