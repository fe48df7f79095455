#include "analysis/citations.h"

#include "base/text.h"
#include "verdicts/kept.h"

#include <math.h>

enum {
    MAX_LISTED = 4
};

struct citing {
    struct summary *summary;
    GArray *kept;
    /* Of what passed: each verdict's text, and the names that have it. */
    struct names texts;
    GArray *names;
    const char *earliest;
};

static bool has_model(const struct result *result, const char *setting)
{
    for (guint i = 0; i < result->settings->len; i++) {
        const struct stored_text *stored = &g_array_index(result->settings, struct stored_text, i);
        g_auto(GStrv) parts = g_strsplit(stored->text, ",", -1);
        if (g_str_equal(stored->name, "model") &&
            g_strv_contains((const char *const *)parts, setting))
            return true;
    }
    return !*setting;
}

static void cite_failure(struct citing *citing, const struct kept_verdict *kept, const char *name,
                         enum origin origin)
{
    bool is_model = origin == ORIGIN_MODELLED;
    g_autofree char *quoted = text_command((const char *const[]){ name, NULL });
    struct finding finding = {
        is_model ? "model-disagrees" : "validation-failed",
        is_model ? SEVERITY_NOTE : SEVERITY_WARNING,
        text_keep(citing->summary->definitions->strings,
                  "Validation of this machine on %s%s%s: %s %s%s." FINDING_NEXT
                  "assay validate %s%s",
                  kept->date, *kept->basis ? ", with " : "", kept->basis, name,
                  is_model || kept->kind == VERDICT_DEAD ? "is " : "", kept->text, quoted,
                  g_str_has_prefix(kept->basis, KEPT_PROGRAM) ? " -- PROGRAM" : ""),
    };
    g_array_append_val(citing->summary->findings, finding);
}

static void cite_success(struct citing *citing, const struct kept_verdict *kept, const char *name)
{
    unsigned index = names_add_once(&citing->texts, kept->text);
    g_array_set_size(citing->names, names_count(citing->texts));
    names_add_once(&g_array_index(citing->names, struct names, index), name);
    if (!citing->earliest || strcmp(kept->date, citing->earliest) < 0)
        citing->earliest = kept->date;
}

/* `name` is the result's, and `key` the kept one. */
static void cite(struct citing *citing, const char *name, const char *key, long double value,
                 enum origin origin)
{
    origin = origin == ORIGIN_SCALED ? ORIGIN_HARDWARE : origin;
    for (guint i = 0; !isnan(value) && i < citing->kept->len; i++) {
        const struct kept_verdict *kept = &g_array_index(citing->kept, struct kept_verdict, i);
        if (!g_str_equal(kept->name, key) || !g_str_equal(kept->source, origin_name(origin)) ||
            !has_model(citing->summary->result, kept->model) ||
            (kept->kind == VERDICT_DEAD && value))
            continue;
        if (verdict_is_failure(kept->kind))
            cite_failure(citing, kept, name, origin);
        /* That the kernel's clock works is no news, and one program speaks for no other. */
        else if ((origin != ORIGIN_OS || name != key) && !*kept->basis)
            cite_success(citing, kept, name);
    }
}

static struct error *cite_events(struct citing *citing)
{
    const GArray *events = citing->summary->result->events;
    if (!events->len)
        return NULL;
    SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
    const struct processor *processor;
    TRY(processor_host(catalogue, &processor));
    for (guint i = 0; i < events->len; i++) {
        const struct event_count *count = &g_array_index(events, struct event_count, i);
        struct event event;
        g_autoptr(error_value) error = event_parse(processor->cores[0], count->name, &event);
        g_autofree char *key = error ? NULL : kept_event_name(&event);
        if (key)
            cite(citing, count->name, key, count->value,
                 event.kind == EVENT_CORE ? ORIGIN_HARDWARE : ORIGIN_OS);
    }
    return NULL;
}

static void conclude(struct citing *citing)
{
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "Validated on this machine on %s", citing->earliest);
    for (unsigned i = 0; i < MIN(names_count(citing->texts), MAX_LISTED); i++) {
        g_autofree char *list =
            text_list(names_of(g_array_index(citing->names, struct names, i)), MAX_LISTED);
        g_string_append_printf(text, "%s %s (%s)", i ? ";" : ":", list, names_of(citing->texts)[i]);
    }
    g_string_append(text, ". 'assay validate' gives the details.");
    struct finding finding = { "validated", SEVERITY_NOTE,
                               g_string_chunk_insert(citing->summary->definitions->strings,
                                                     text->str) };
    g_array_append_val(citing->summary->findings, finding);
}

static bool is_of_one_machine(const struct result *result)
{
    const struct run *first = result_run(result, 1);
    for (guint number = 2; number < result->runs->len; number++) {
        if (g_strcmp0(result_run(result, number)->host, first->host) != 0)
            return false;
    }
    return first->host && first->processor;
}

struct error *citations_add(struct summary *summary)
{
    if (!is_of_one_machine(summary->result))
        return NULL;
    const struct run *run = result_run(summary->result, 1);
    g_autoptr(GArray) kept = kept_verdicts_load(
        (struct judged_machine){ run->host, run->processor }, summary->definitions->strings);
    if (!kept->len)
        return NULL;
    g_autoptr(GArray) names = g_array_new(false, true, sizeof(struct names));
    g_array_set_clear_func(names, (GDestroyNotify)release_names);
    struct citing citing = { summary, kept, .names = names };
    TRY(cite_events(&citing));
    FOR_EACH_NAME (name, names_of(summary->shown)) {
        const struct figure *figure = summary_figure(summary, name);
        cite(&citing, name, name, figure->value, figure->provenance.origin);
    }
    if (citing.earliest)
        conclude(&citing);
    release_names(&citing.texts);
    return NULL;
}
