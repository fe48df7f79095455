#include "resolver.h"

#include "events/packing.h"
#include "events/recipe.h"

#include <errno.h>
#include <math.h>

struct resolution {
    struct resolved_set *set;
    const struct processor *processor;
    GArray *wanted; /* struct wanted_event, one for each term of the set */
};

static struct error *refuse(int number, struct error *error)
{
    error->number = number;
    return error;
}

static struct error *too_many(void)
{
    return refuse(E2BIG,
                  error_create("open fewer events, or let 'assay count -e' share the counters",
                               "these events do not fit the counters at once"));
}

static struct error *add_term(struct resolution *resolution, struct event event, double weight)
{
    struct resolved_set *set = resolution->set;
    if (event.kind == EVENT_TOOL || event.is_absent)
        return refuse(ENOENT, error_create("'assay info' shows what this machine can count",
                                           "'%s' cannot be counted here", event.spelling));
    if (set->term_count == SET_MAX_TERMS)
        return too_many();
    event = event_scoped(event, true, false);
    set->terms[set->term_count++] = (struct set_term){ set->value_count, .weight = (int)weight };
    g_array_append_val(resolution->wanted, ((struct wanted_event){ event }));
    return NULL;
}

static struct error *add_recipe(struct resolution *resolution, const struct recipe *recipe,
                                const char *name)
{
    if (recipe->reason)
        return refuse(ENOENT,
                      error_create(NULL, "'%s' cannot be counted here: %s", name, recipe->reason));
    for (const struct term *it = recipe->terms; it < recipe->terms + recipe->term_count; it++) {
        if (!recipe->is_sum || it->weight != trunc(it->weight))
            return error_create("open the events of that formula",
                                "'%s' is no whole sum of counts here, but %s", name, recipe->text);
        TRY(add_term(resolution, it->event, it->weight));
    }
    return NULL;
}

/* Sets *ret_found unless the name belongs to another core. */
static struct error *add_on_core(struct resolution *resolution, const struct core *core,
                                 const char *name, bool *ret_found)
{
    struct event event;
    g_autoptr(error_value) error = event_parse(core, name, &event);
    if (!error && (event.kind == EVENT_CORE ? event.core != core : *ret_found))
        return NULL;
    const struct recipe *recipe = !error ? NULL
                                  : g_strv_contains(recipe_quantities(core), name)
                                      ? recipe_find(core, name)
                                      : recipe_of_preset(core, name);
    if (error && !recipe)
        return g_steal_pointer(&error);
    TRY(recipe ? add_recipe(resolution, recipe, name) : add_term(resolution, event, 1));
    *ret_found = true;
    return NULL;
}

/* On a hybrid, an event that only some types of core have counts on those. */
static struct error *add_value(struct resolution *resolution, const char *name)
{
    if (resolution->set->value_count == SET_MAX_VALUES)
        return too_many();
    bool is_found = false;
    g_autoptr(error_value) first_error = NULL;
    for (unsigned i = 0; i < resolution->processor->core_count; i++) {
        struct error *error =
            add_on_core(resolution, resolution->processor->cores[i], name, &is_found);
        if (error && error->number != EVENT_ELSEWHERE && error->number != EVENT_UNKNOWN)
            return error;
        error_destroy(first_error ? error : NULL);
        first_error = first_error ?: error;
    }
    if (!is_found)
        return g_steal_pointer(&first_error) ?: error_create(NULL, "unknown event '%s'", name);
    resolution->set->names[resolution->set->value_count++] = strdup(name);
    return NULL;
}

static struct error *form_groups(struct resolution *resolution)
{
    struct resolved_set *set = resolution->set;
    struct wanted_event *wanted = (struct wanted_event *)resolution->wanted->data;
    g_autoptr(GPtrArray) groups = events_pack(wanted, set->term_count, host_has_watchdog());
    g_autoptr(GHashTable) cores = g_hash_table_new(NULL, NULL);
    for (guint g = 0; g < groups->len; g++) {
        const GArray *group = groups->pdata[g];
        const struct event *events = (const struct event *)group->data;
        if (g == SET_MAX_GROUPS || group->len > COUNTER_GROUP_MAX ||
            (events->kind == EVENT_CORE && !g_hash_table_add(cores, (void *)events->core)))
            return too_many();
        struct resolved_group *resolved = &set->groups[set->group_count++];
        for (; resolved->count < group->len; resolved->count++)
            event_fill_attr(&events[resolved->count], &resolved->attrs[resolved->count]);
        resolved->attrs[0].pinned = 1;
    }
    for (unsigned i = 0; i < set->term_count; i++) {
        set->terms[i].group = wanted[i].group;
        set->terms[i].member = wanted[i].member;
    }
    return NULL;
}

static struct error *resolve(const char *events, struct resolved_set *set)
{
    SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct event_item));
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(struct wanted_event));
    struct resolution resolution = { set, .wanted = wanted };
    TRY(processor_host(catalogue, &resolution.processor));
    TRY(event_split_list(catalogue, events, items));
    for (guint i = 0; i < items->len; i++)
        TRY(add_value(&resolution, g_array_index(items, struct event_item, i).spelling));
    return form_groups(&resolution);
}

int assay_private_resolve(const char *events, struct resolved_set *ret, struct assay_error *error)
{
    g_autoptr(error_value) failure = resolve(events, ret);
    if (!failure)
        return 0;
    return set_error(error, failure->number > 0 ? failure->number : EINVAL, failure->remedy, "%s",
                     failure->cause);
}
