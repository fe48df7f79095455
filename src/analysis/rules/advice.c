#include "analysis/rules/advice.h"

#include "analysis/rules/matches.h"
#include "base/numeral.h"
#include "base/order.h"

#include <math.h>

static void clear_advice(void *element)
{
    struct advice *it = element;
    char *texts[] = { it->id,      it->title,  it->place, it->evidence, it->change,
                      it->confirm, it->expect, it->text,  it->result };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    release_location(&it->location);
}

static char *place_in_words(const struct location *at)
{
    GString *text = g_string_new(at->function);
    /* A lambda's holder is a template of the library, whose name helps nobody. */
    if (at->holder && !g_str_has_prefix(at->holder, "std::"))
        g_string_append_printf(text, " (inlined in %s)", at->holder);
    g_autofree char *file = at->file ? g_path_get_basename(at->file) : NULL;
    if (file || at->module)
        g_string_append_printf(text, file ? " at %s" : " in %s", file ?: at->module);
    if (file)
        g_string_append_printf(text, ":%u", at->line);
    if (at->data)
        g_string_append_printf(text, "%s%s%s", text->len ? ", on " : "",
                               at->is_allocated ? "memory from " : "", at->data);
    return g_string_free(text, !text->len);
}

static char *all_in_words(const struct advice *it)
{
    GString *text = g_string_new(it->title);
    if (it->place)
        g_string_append_printf(text, ": %s", it->place);
    g_string_append_c(text, '.');
    FOR_EACH_NAME (part, ((const char *[]){ it->evidence ?: "", it->change ?: "", NULL }))
        g_string_append_printf(text, "%s%s", *part ? " " : "", part);
    if (!isnan(it->gain_percent))
        g_string_append_printf(text, " That may save about %.0f%% of the run.", it->gain_percent);
    if (it->confirm)
        g_string_append_printf(text, FINDING_NEXT "%s", it->confirm);
    return g_string_free(text, false);
}

static void add_advice(struct match *match, const struct summary *summary, GArray *all)
{
    const struct rule *rule = match->rule;
    const char *next = match->text + match->words_length;
    struct advice it = {
        rule_id(rule),
        match->severity,
        g_strdup(rule->title ?: rule->name),
        match->location,
        place_in_words(&match->location),
        g_strndup(match->text, match->words_length),
        g_steal_pointer(&match->change),
        *next ? g_strdup(next + strlen(FINDING_NEXT)) : NULL,
        g_steal_pointer(&match->expect),
        .gain_seconds = match->worth.seconds,
        .gain_percent = match->worth.percent,
        .result = g_strdup(summary->result->path),
    };
    match->location = (struct location){ 0 };
    if (!isnan(match->worth.profiled_seconds)) {
        g_autofree char *own = it.evidence;
        it.evidence = g_strdup_printf("%s The profile gives this code %s s.", own,
                                      numeral_grouped(match->worth.profiled_seconds).text);
    }
    it.text = all_in_words(&it);
    g_array_append_val(all, it);
}

/* A result, ready for rules. */
struct witness {
    struct evidence *evidence;
    struct inquiry inquiry;
};

static void clear_witness(void *element)
{
    struct witness *witness = element;
    release_inquiry(&witness->inquiry);
    evidence_destroy(witness->evidence);
}

/* The first result that gives a match speaks for the rule. `ret` says if any could be asked. */
static struct error *apply_rule(const struct rule *rule, GArray *witnesses, GArray *all, bool *ret)
{
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(*rule));
    g_array_append_vals(rules, rule, 1);
    for (guint i = 0, before = all->len; i < witnesses->len && all->len == before; i++) {
        struct witness *witness = &g_array_index(witnesses, struct witness, i);
        struct summary *summary = witness->inquiry.summary;
        if (!inquiry_begin(&witness->inquiry, rule))
            continue;
        *ret = true;
        if (!witness->evidence)
            TRY(evidence_create(summary, summary->result->path, NULL, &witness->evidence));
        witness->evidence->inquiry = &witness->inquiry;
        g_autoptr(GArray) matches = NULL;
        TRY(matches_find(witness->evidence, rules, &matches));
        for (guint j = 0; j < matches->len; j++)
            add_advice(&g_array_index(matches, struct match, j), summary, all);
    }
    return NULL;
}

static bool has_advice(const struct counsel *counsel, const char *id)
{
    for (guint i = 0; i < counsel->advice->len; i++) {
        if (g_str_equal(counsel_advice(counsel, i)->id, id))
            return true;
    }
    return false;
}

static int compare_advice(const void *first, const void *second)
{
    const struct advice *a = first, *b = second;
    double gains[] = { fmax(a->gain_seconds, -1), fmax(b->gain_seconds, -1) };
    return ORDER(gains[1], gains[0]);
}

static struct error *apply_rules(const GArray *rules, GArray *witnesses, struct counsel *counsel)
{
    g_autoptr(GHashTable) applied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        g_autofree char *id = rule_id(rule);
        bool was_applied = false;
        if (!has_advice(counsel, id)) /* from an earlier variant */
            TRY(apply_rule(rule, witnesses, counsel->advice, &was_applied));
        if (was_applied)
            g_hash_table_add(applied, g_steal_pointer(&id));
    }
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        g_autofree char *id = rule_id(rule);
        if (rule->needs && !g_hash_table_contains(applied, id) &&
            !g_ptr_array_find_with_equal_func(counsel->wanted, rule->needs, g_str_equal, NULL))
            g_ptr_array_add(counsel->wanted, g_strdup(rule->needs));
    }
    counsel->applied_rules = g_hash_table_size(applied);
    g_array_sort(counsel->advice, compare_advice);
    return NULL;
}

static struct error *consult(GPtrArray *summaries, struct inquiry manner, struct counsel **ret)
{
    SCOPED(dossier) struct dossier *dossier = NULL;
    g_autoptr(GArray) rules = NULL, witnesses = g_array_new(false, false, sizeof(struct witness));
    g_array_set_clear_func(witnesses, clear_witness);
    TRY(dossier_create(summaries, &dossier));
    TRY(rules_load(((struct summary *)summaries->pdata[0])->definitions, RULES_ADVICE, true,
                   &rules));
    manner.dossier = dossier;
    for (guint i = 0; i < summaries->len; i++) {
        manner.summary = summaries->pdata[i];
        g_array_append_vals(witnesses, &(struct witness){ .inquiry = manner }, 1);
    }
    SCOPED(counsel) struct counsel *counsel = g_new(struct counsel, 1);
    *counsel = (struct counsel){ g_array_new(false, false, sizeof(struct advice)),
                                 dossier->cpu_seconds, dossier->is_timed, dossier->wall_seconds,
                                 .wanted = g_ptr_array_new_with_free_func(g_free) };
    g_array_set_clear_func(counsel->advice, clear_advice);
    TRY(apply_rules(rules, witnesses, counsel));
    *ret = g_steal_pointer(&counsel);
    return NULL;
}

struct error *counsel_create(GPtrArray *summaries, bool all, struct counsel **ret)
{
    return consult(summaries, (struct inquiry){ .wants_all = all, .lines = LINES_ALL }, ret);
}

struct error *counsel_for_report(struct summary *summary, struct counsel **ret)
{
    g_autoptr(GPtrArray) summaries = g_ptr_array_new();
    g_ptr_array_add(summaries, summary);
    struct filter *filter = g_steal_pointer(&summary->filter);
    struct error *error = consult(summaries, (struct inquiry){ .lines = LINES_STORED }, ret);
    summary->filter = filter;
    if (!error)
        g_array_set_size((*ret)->advice, MIN((*ret)->advice->len, TOP_ADVICE));
    return error;
}

void counsel_destroy(struct counsel *counsel)
{
    if (!counsel)
        return;
    g_array_unref(counsel->advice);
    g_ptr_array_unref(counsel->wanted);
    g_free(counsel);
}
