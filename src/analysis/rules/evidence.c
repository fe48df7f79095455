#include "analysis/rules/evidence.h"

#include "store/schema.h"

#include <math.h>

/* This machine is assumed only for a result that was measured on it. */
static struct error *find_processor(struct evidence *evidence, const char *cpu)
{
    const struct result *result = evidence->summary->result;
    const struct run *run = result_run(result, 1);
    const char *clues[] = { result_find_setting(result, "cpu"), run->processor };
    struct interpreter *interpreter = &evidence->interpreter;
    if (!cpu && !clues[0] && !evidence->is_imported && g_str_equal(run->host, g_get_host_name()))
        return processor_host(interpreter->catalogue, &interpreter->processor);
    evidence->overrides_cpu = cpu && g_strcmp0(cpu, clues[0]) != 0;
    return interpreter_find_processor(interpreter, cpu, clues, G_N_ELEMENTS(clues));
}

static bool is_counted(const struct provenance *provenance)
{
    return provenance->origin == ORIGIN_HARDWARE || provenance->origin == ORIGIN_SCALED;
}

bool result_has_counters(const struct result *result)
{
    for (guint number = 1; number < result->quantities->len; number++) {
        if (is_counted(&result_quantity(result, number)->provenance))
            return true;
    }
    return result->events->len > 0;
}

static bool has_event(struct evidence *evidence, const char *spelling)
{
    const struct named_event *named = interpreter_event(&evidence->interpreter, spelling);
    for (guint i = 0; i < evidence->stored->len; i++) {
        const char *other = g_array_index(evidence->stored, struct event_count, i).name;
        if (named_events_alike(named, interpreter_event(&evidence->interpreter, other)))
            return true;
    }
    return false;
}

/* A measurement stores only the events that the user named, but those behind its quantities can
 * have errata too, or have shared a counter. Their own counts are known only if they stood alone.
 */
static void add_unnamed_events(struct evidence *evidence)
{
    const struct result *result = evidence->summary->result;
    const struct core *core = evidence->interpreter.processor->cores[0];
    for (int pass = 0; pass < 2; pass++) {
        for (guint number = 1; number < result->quantities->len; number++) {
            const struct stored_quantity *quantity = result_quantity(result, number);
            if (!is_counted(&quantity->provenance))
                continue;
            const struct recipe *recipe = recipe_find(core, quantity->name);
            bool is_alone =
                recipe->is_sum && recipe->term_count == 1 && recipe->terms[0].weight == 1;
            for (unsigned i = 0; is_alone == !pass && i < recipe->term_count; i++) {
                struct event_count event = { recipe->terms[i].event.spelling
                                                 ?: recipe->terms[i].event.name,
                                             is_alone ? quantity->total : NAN,
                                             quantity->provenance };
                if (!has_event(evidence, event.name))
                    g_array_append_val(evidence->stored, event);
            }
        }
    }
}

static void read_events(struct evidence *evidence)
{
    const GArray *stored = evidence->stored = g_array_copy(evidence->summary->result->events);
    if (!evidence->is_imported)
        add_unnamed_events(evidence);
    unsigned count = evidence->event_count = MIN(stored->len, RESULT_MAX_QUANTITIES),
             votes[3] = { 0 };
    evidence->events = g_new(const struct named_event *, count);
    evidence->used = g_new(const struct named_event *, count);
    evidence->counts = g_new(struct scaled_count, count);
    for (unsigned i = 0; i < count; i++) {
        const struct event_count *event = &g_array_index(stored, struct event_count, i);
        bool is_scaled = event->provenance.origin == ORIGIN_SCALED;
        evidence->events[i] = interpreter_event(&evidence->interpreter, event->name);
        evidence->used[i] = isnan(event->value) ? NULL : evidence->events[i];
        evidence->counts[i] =
            (struct scaled_count){ event->value,
                                   is_scaled ? event->provenance.running_percent : 100 };
    }
    choose_privilege(evidence->used, count);
    for (unsigned i = 0; i < count; i++) {
        if (evidence->used[i] && evidence->used[i]->is_core)
            votes[evidence->used[i]->privilege]++;
    }
    for (enum privilege privilege = 0; privilege <= PRIVILEGE_KERNEL; privilege++) {
        if (votes[privilege] > votes[evidence->usual_privilege])
            evidence->usual_privilege = privilege;
    }
    evidence->meanings = meanings_find(evidence->used, count);
}

struct error *evidence_create(struct summary *summary, const char *file, const char *cpu,
                              struct evidence **ret)
{
    SCOPED(evidence) struct evidence *evidence = g_new(struct evidence, 1);
    *evidence = (struct evidence){ summary, file, interpreter_create(),
                                   g_strcmp0(result_find_setting(summary->result, "scope"),
                                             "whole system") == 0,
                                   g_str_equal(result_run(summary->result, 1)->source, "import") };
    evidence->interpreter.includes_kernel = result_find_setting(summary->result, "default_scope");
    TRY(find_processor(evidence, cpu));
    read_events(evidence);
    *ret = g_steal_pointer(&evidence);
    return NULL;
}

void evidence_destroy(struct evidence *evidence)
{
    if (!evidence)
        return;
    g_clear_pointer(&evidence->meanings, g_array_unref);
    g_clear_pointer(&evidence->stored, g_array_unref);
    g_free(evidence->events);
    g_free(evidence->used);
    g_free(evidence->counts);
    release_interpreter(&evidence->interpreter);
    g_free(evidence);
}

const struct meaning *evidence_meaning(const struct evidence *evidence, const char *quantity)
{
    for (guint i = 0; i < evidence->meanings->len; i++) {
        const struct meaning *meaning = &g_array_index(evidence->meanings, struct meaning, i);
        if (meaning->is_core && g_str_equal(meaning->quantity, quantity))
            return meaning;
    }
    return NULL;
}

const struct figure *evidence_figure(const struct evidence *evidence, const char *quantity)
{
    const struct figure *figure = summary_figure(evidence->summary, quantity);
    if (!figure || isnan(figure->value))
        return NULL;
    bool is_stale =
        evidence->overrides_cpu && evidence->is_imported && is_counted(&figure->provenance);
    return is_stale ? NULL : figure;
}
