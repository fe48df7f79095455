#include "analysis/rules/matches.h"

#include "analysis/rules/rule_values.h"
#include "base/numeral.h"
#include "base/order.h"
#include "base/text.h"

#include <math.h>

enum {
    MAX_LISTED = 6
};

struct candidate {
    struct subject subject;
    double gain;
    bool is_within_margin;
    struct worth worth;
};

struct application {
    struct rule_values *values;
    struct formula *when, *gain;
    GArray *candidates;
};

/* ---- Text. ---- */

static char *list_subjects(const struct application *application, bool for_shell)
{
    const GArray *candidates = application->candidates;
    guint count = for_shell ? candidates->len : MIN(candidates->len, MAX_LISTED);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *name =
            fact_text(application->values->evidence,
                      &g_array_index(candidates, struct candidate, i).subject, FACT_SUBJECT);
        const char *joint = !i ? "" : for_shell ? "," : i + 1 < candidates->len ? ", " : " and ";
        g_string_append_printf(list, "%s%s", joint, name ?: "");
    }
    if (count < candidates->len)
        g_string_append_printf(list, " and %u more", candidates->len - count);
    return g_string_free(list, false);
}

/* `ret` stays NULL if the value is unavailable. */
static struct error *fill_blank(const struct application *application, const char *inside,
                                bool for_shell, char **ret)
{
    const struct rule_values *values = application->values;
    enum fact fact = fact_find(inside, true, NULL);
    if (fact == FACT_NONE) {
        SCOPED(formula) struct formula *formula = NULL;
        TRY(rule_values_compile(values, inside, &formula));
        double value = rule_values_evaluate(values, formula);
        if (!isnan(value))
            *ret = g_strdup(numeral_grouped(value).text);
        return NULL;
    }
    g_autofree char *text = fact == FACT_MATCHES
                                ? list_subjects(application, for_shell)
                                : fact_text(values->evidence, &values->subject, fact);
    bool needs_quotes = text && for_shell && fact != FACT_PROGRAM && fact != FACT_FILE;
    *ret = needs_quotes ? text_command((const char *[]){ text, NULL }) : g_steal_pointer(&text);
    return NULL;
}

/* Appends `lead` and the filled template, or nothing if one of its values is unavailable. */
static struct error *fill(const struct application *application, const char *lead,
                          const char *template, bool for_shell, GString *out)
{
    size_t length = out->len;
    g_string_append(out, lead);
    for (const char *start, *end;; template = end) {
        g_autofree char *inside = headline_next_name(template, &start, &end), *value = NULL;
        if (!inside)
            break;
        TRY(fill_blank(application, inside, for_shell, &value));
        if (!value) {
            g_string_truncate(out, length);
            return NULL;
        }
        g_string_append_len(out, template, start - template);
        g_string_append(out, value);
    }
    g_string_append(out, template);
    return NULL;
}

static struct error *write_sentences(const struct application *application, const char *template,
                                     GString *out)
{
    for (const char *at = template; *at;) {
        const char *stop = strstr(at, ". ");
        g_autofree char *sentence = g_strndup(at, stop ? (size_t)(stop + 1 - at) : strlen(at));
        TRY(fill(application, out->len ? " " : "", sentence, false, out));
        at += strlen(sentence) + !!stop;
    }
    return NULL;
}

static struct error *write_optional(const struct application *application, const char *template,
                                    char **ret)
{
    g_autoptr(GString) text = g_string_new(NULL);
    TRY(write_sentences(application, template ?: "", text));
    *ret = text->len ? g_strdup(text->str) : NULL;
    return NULL;
}

static struct error *add_match(const struct application *application,
                               const struct candidate *candidate, bool names_run, GArray *matches)
{
    struct rule_values *values = application->values;
    const struct rule *rule = values->rule;
    const struct row *row = candidate->subject.row;
    if (row)
        rule_values_take_row(values, candidate->subject.rows, row);
    values->subject = candidate->subject;
    struct match match = { rule, rule->severity, .worth = candidate->worth };
    g_autoptr(GString) text = g_string_new(NULL);
    if (names_run)
        TRY(fill(application, "", "In run {this}:", false, text));
    TRY(write_sentences(application, rule->text, text));
    if (match.severity == SEVERITY_ERROR && values->is_mixed) {
        match.severity = SEVERITY_WARNING;
        g_string_append(
            text, " But only some of these events include the kernel, which may be the cause.");
    } else if (candidate->is_within_margin) {
        match.severity = SEVERITY_NOTE;
        g_string_append(text, " But these counts are estimates, and can be that far off.");
    }
    match.words_length = text->len;
    if (rule->next)
        TRY(fill(application, FINDING_NEXT, rule->next, true, text));
    match.text = g_strdup(text->str);
    if (values->evidence->inquiry)
        match.location = inquiry_locate(values->evidence->inquiry, row);
    g_array_append_val(matches, match);
    struct match *added = &g_array_index(matches, struct match, matches->len - 1);
    TRY(write_optional(application, rule->change, &added->change));
    return write_optional(application, rule->expect, &added->expect);
}

/* ---- Subjects. ---- */

static bool holds(const struct application *application, double margin)
{
    application->values->margin = margin;
    double value = rule_values_evaluate(application->values, application->when);
    return !isnan(value) && value != 0;
}

static double gain_of(const struct application *application)
{
    return application->gain ? rule_values_evaluate(application->values, application->gain) : NAN;
}

static void try_subject(const struct application *application)
{
    struct rule_values *values = application->values;
    if (!holds(application, TIGHT_MARGIN))
        return;
    struct candidate candidate = { values->subject, NAN };
    candidate.is_within_margin =
        values->rule->severity != SEVERITY_NOTE && !holds(application, values->wide_margin);
    candidate.gain = gain_of(application);
    if (values->evidence->inquiry) {
        candidate.worth =
            inquiry_weigh(values->evidence->inquiry, values->subject.row, candidate.gain);
        if (!candidate.worth.is_enough)
            return;
    }
    g_array_append_val(application->candidates, candidate);
}

static void try_events(const struct application *application)
{
    const struct evidence *evidence = application->values->evidence;
    for (unsigned i = 0; i < evidence->event_count; i++) {
        application->values->subject =
            (struct subject){ evidence->events[i],
                              &g_array_index(evidence->stored, struct event_count, i) };
        try_subject(application);
    }
}

static struct error *try_rows(const struct application *application, const char *by,
                              struct breakdown **ret)
{
    struct rule_values *values = application->values;
    struct inquiry *inquiry = values->evidence->inquiry;
    const struct grouping *grouping;
    if (inquiry) {
        bool has_rows;
        TRY(inquiry_find_rows(inquiry, gain_of(application), &has_rows));
        if (!has_rows)
            return NULL;
        grouping = inquiry->grouping;
    } else {
        TRY(error_at(values->rule->file, values->rule->line, grouping_find(by, &grouping)));
    }
    TRY(breakdown_create(values->evidence->summary, grouping, names_of(values->columns), ret));
    for (guint i = 0; i < (*ret)->rows->len; i++) {
        const struct row *row = (*ret)->rows->pdata[i];
        if (!row->key.owner || (inquiry && !inquiry_admits(inquiry, row)))
            continue;
        rule_values_take_row(values, *ret, row);
        try_subject(application);
    }
    return NULL;
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    if (a->is_within_margin != b->is_within_margin)
        return a->is_within_margin - b->is_within_margin;
    double gains[] = { isnan(a->gain) ? -INFINITY : a->gain, isnan(b->gain) ? -INFINITY : b->gain };
    return ORDER(gains[1], gains[0]);
}

static struct error *apply(const struct evidence *evidence, const struct rule *rule,
                           GArray *matches)
{
    SCOPED(rule_values) struct rule_values values = rule_values_create(evidence, rule);
    if (values.is_hopeless)
        return NULL;
    SCOPED(formula) struct formula *when = NULL, *gain = NULL;
    TRY(rule_values_compile(&values, rule->when, &when));
    if (rule->gain)
        TRY(rule_values_compile(&values, rule->gain, &gain));
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    struct application application = { &values, when, gain, candidates };
    SCOPED(breakdown) struct breakdown *rows = NULL;
    bool is_total = g_ascii_strcasecmp(rule->each, "total") == 0;
    TRY(rule_values_take_totals(&values));
    if (is_total)
        try_subject(&application);
    else if (g_ascii_strcasecmp(rule->each, "event") == 0)
        try_events(&application);
    else
        TRY(try_rows(&application, rule->each, &rows));

    /* One impossible run can hide in the sum of many. */
    bool by_run = is_total && !evidence->inquiry && !candidates->len &&
                  rule->severity == SEVERITY_ERROR && evidence->summary->result->runs->len > 2 &&
                  values.condition_columns > 1;
    if (by_run)
        TRY(try_rows(&application, "run", &rows));
    g_array_sort(candidates, compare_candidates);
    guint limit = by_run || strcasestr(rule->text, "{matches}") ? 1 : rule->limit;
    for (guint i = 0; i < MIN(candidates->len, limit); i++)
        TRY(add_match(&application, &g_array_index(candidates, struct candidate, i), by_run,
                      matches));
    return NULL;
}

static void clear_match(void *element)
{
    struct match *match = element;
    g_free(match->text);
    g_free(match->change);
    g_free(match->expect);
    release_location(&match->location);
}

struct error *matches_find(const struct evidence *evidence, const GArray *rules, GArray **ret)
{
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct match));
    g_array_set_clear_func(matches, clear_match);
    for (guint i = 0; i < rules->len; i++)
        TRY(apply(evidence, &g_array_index(rules, struct rule, i), matches));
    *ret = g_steal_pointer(&matches);
    return NULL;
}
