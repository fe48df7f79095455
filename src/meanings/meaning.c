#include "meanings/meaning.h"

#include <math.h>

void choose_privilege(const struct named_event **events, unsigned count)
{
    unsigned votes[3] = { 0 };
    for (unsigned i = 0; i < count; i++) {
        if (events[i] && events[i]->is_core)
            votes[events[i]->privilege]++;
    }
    enum privilege best =
        votes[PRIVILEGE_USER] >= votes[PRIVILEGE_BOTH] ? PRIVILEGE_USER : PRIVILEGE_BOTH;
    for (unsigned i = 0; i < count; i++) {
        for (unsigned j = 0; j < count && events[i] && events[i]->privilege != best; j++) {
            bool is_better = events[j] && events[j]->privilege != events[i]->privilege &&
                             events[j]->privilege != PRIVILEGE_KERNEL;
            if (is_better &&
                (events[j]->privilege == best || events[i]->privilege == PRIVILEGE_KERNEL) &&
                events[j]->core_type == events[i]->core_type &&
                named_events_alike(events[i], events[j]))
                events[i] = NULL;
        }
    }
}

void release_meaning(struct meaning *meaning)
{
    for (unsigned i = 0; i < meaning->part_count; i++)
        g_free(meaning->parts[i].inputs);
}

/* Takes over `inputs`. The first part for a type of core stays. */
static void add_part(struct meaning *meaning, const struct named_event *const *events,
                     const struct recipe *recipe, unsigned *inputs)
{
    struct meaning_part part = { events[*inputs]->core_type, recipe,
                                 recipe ? recipe->term_count : 1, inputs };
    bool is_taken = meaning->part_count == MAX_CORE_TYPES;
    for (unsigned i = 0; i < meaning->part_count; i++) {
        const char *type = meaning->parts[i].core_type;
        is_taken |= g_str_equal(type, part.core_type) || !*type || !*part.core_type;
    }
    if (is_taken) {
        g_free(inputs);
        return;
    }
    if (!meaning->part_count)
        meaning->privilege = events[*inputs]->privilege;
    meaning->is_core = events[*inputs]->is_core;
    for (unsigned i = 0; i < part.input_count; i++)
        meaning->is_mixed |= events[inputs[i]]->privilege != meaning->privilege;
    meaning->parts[meaning->part_count++] = part;
}

static struct meaning *meaning_for(GArray *meanings, const char *quantity)
{
    guint i = 0;
    while (i < meanings->len &&
           !g_str_equal(g_array_index(meanings, struct meaning, i).quantity, quantity))
        i++;
    if (i == meanings->len)
        g_array_append_val(meanings, (struct meaning){ quantity });
    return &g_array_index(meanings, struct meaning, i);
}

/* Our quantities are of user mode, so a count of the kernel alone gives none. */
static bool is_usable(const struct named_event *event)
{
    return event && (event->privilege != PRIVILEGE_KERNEL || !event->is_core);
}

static bool suits_recipes(const struct named_event *event)
{
    return is_usable(event) && !event->refusal && event->is_core;
}

/* For the type of core of events[first]. */
static void apply_recipes(GArray *meanings, const struct named_event *const *events, unsigned count,
                          unsigned first, bool *is_done)
{
    g_autofree struct event *given = g_new(struct event, count);
    g_autofree unsigned *indexes = g_new(unsigned, count);
    unsigned given_count = 0;
    for (unsigned i = first; i < count; i++) {
        if (suits_recipes(events[i]) &&
            g_str_equal(events[i]->core_type, events[first]->core_type)) {
            given[given_count] = events[i]->event;
            indexes[given_count++] = i;
            is_done[i] = true;
        }
    }
    g_autoptr(GArray) found = recipes_from_events(events[first]->event.core, given, given_count);
    for (guint i = 0; i < found->len; i++) {
        const struct derivation *derivation = &g_array_index(found, struct derivation, i);
        unsigned *inputs = g_new0(unsigned, derivation->recipe->term_count + 1);
        for (unsigned term = 0; term < derivation->recipe->term_count; term++)
            inputs[term] = indexes[derivation->inputs[term]];
        add_part(meaning_for(meanings, derivation->recipe->quantity), events, derivation->recipe,
                 inputs);
    }
}

GArray *meanings_find(const struct named_event *const *events, unsigned count)
{
    GArray *meanings = g_array_new(false, false, sizeof(struct meaning));
    g_array_set_clear_func(meanings, (GDestroyNotify)release_meaning);
    g_autofree bool *is_done = g_new0(bool, count);
    for (unsigned i = 0; i < count; i++) {
        if (!is_done[i] && suits_recipes(events[i]))
            apply_recipes(meanings, events, count, i, is_done);
    }
    for (unsigned i = 0; i < count; i++) {
        if (is_usable(events[i]) && events[i]->quantity)
            add_part(meaning_for(meanings, events[i]->quantity), events, NULL,
                     g_memdup2(&i, sizeof(i)));
    }
    return meanings;
}

struct meaning meaning_of_name(const struct named_event *const *events, unsigned count,
                               const char *name)
{
    struct meaning meaning = { name };
    for (unsigned i = 0; i < count; i++) {
        if (events[i] && named_event_is(events[i], name))
            add_part(&meaning, events, NULL, g_memdup2(&i, sizeof(i)));
    }
    return meaning;
}

static struct scaled_count evaluate_part(const struct meaning_part *part,
                                         const struct scaled_count *counts)
{
    struct scaled_count first = counts[*part->inputs];
    if (!part->recipe)
        return first;
    double values[part->input_count + 1], percent = 100;
    values[0] = NAN;
    for (unsigned i = 0; i < part->input_count; i++) {
        values[i] = (double)counts[part->inputs[i]].value;
        percent = MIN(percent, counts[part->inputs[i]].running_percent);
    }
    double value = recipe_evaluate(part->recipe, values);
    /* A double would round a count above 2^53. */
    return (struct scaled_count){ value == values[0] ? first.value : value, percent };
}

struct scaled_count meaning_evaluate(const struct meaning *meaning,
                                     const struct scaled_count *counts, bool is_system_wide)
{
    long double sum = 0, seen = 0;
    double covered = 0, least = 100;
    unsigned present = 0;
    for (unsigned i = 0; i < meaning->part_count; i++) {
        struct scaled_count part = evaluate_part(&meaning->parts[i], counts);
        if (isnan(part.value))
            continue;
        present++;
        sum += part.value;
        seen += part.value * part.running_percent;
        covered += part.running_percent;
        least = MIN(least, part.running_percent);
    }
    if (present < 2 || is_system_wide || covered <= 0)
        return (struct scaled_count){ present ? sum : NAN, least };
    /* What the shares leave uncovered was lost to multiplexing, and is made up for. */
    covered = MIN(covered, 100);
    return (struct scaled_count){ seen / covered, covered };
}
