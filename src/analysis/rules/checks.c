#include "analysis/rules/checks.h"

#include "analysis/rules/matches.h"

struct error *checks_run(struct summary *summary, const struct summary_options *options)
{
    g_autoptr(GArray) rules = NULL, matches = NULL;
    TRY(rules_load(summary->definitions, RULES_CHECK, result_has_counters(summary->result),
                   &rules));
    if (!rules->len && !options->cpu)
        return NULL;
    SCOPED(evidence) struct evidence *evidence = NULL;
    TRY(evidence_create(summary, options->name ?: summary->result->path, options->cpu, &evidence));
    TRY(matches_find(evidence, rules, &matches));
    for (guint i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        struct finding finding = { match->rule->name, match->severity,
                                   g_string_chunk_insert(summary->definitions->strings,
                                                         match->text) };
        /* A source may have said it already. */
        if (!result_has_finding(summary->result, finding.id))
            g_array_append_val(summary->findings, finding);
    }
    const struct processor *processor = evidence->interpreter.processor;
    if (processor->is_known)
        summary->checked_cpu =
            g_string_chunk_insert(summary->definitions->strings, processor->name);
    summary->checked_events = evidence->event_count;
    summary->checked_rules = rules->len;
    return NULL;
}
