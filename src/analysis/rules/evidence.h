/* What rules are applied to: a result, its processor, and what its events are. */
#pragma once

#include "analysis/breakdown.h"
#include "meanings/meaning.h"
#include "plan/rules.h"

struct evidence {
    struct summary *summary;
    const char *file; /* as the user named it */
    struct interpreter interpreter;
    bool is_system_wide, is_imported;
    bool overrides_cpu; /* so quantities come from the events afresh */

    GArray *stored; /* struct event_count: the result's, and those behind its quantities */
    /* These follow `stored`. */
    unsigned event_count;
    const struct named_event **events;
    const struct named_event **used; /* NULL if it was not counted, or is in a spare scope */
    struct scaled_count *counts;

    GArray *meanings;
    enum privilege usual_privilege;

    struct inquiry *inquiry; /* borrowed; NULL unless the rules are advice */
};

bool result_has_counters(const struct result *result);

/* `cpu` is --cpu, or NULL to take what the result says. */
MUST_CHECK struct error *evidence_create(struct summary *summary, const char *file, const char *cpu,
                                         struct evidence **ret);
void evidence_destroy(struct evidence *evidence); /* accepts NULL */
DEFINE_SCOPED(evidence, evidence_destroy)

/* How the events give a quantity, or NULL. */
const struct meaning *evidence_meaning(const struct evidence *evidence, const char *quantity);

/* The result's own figure, unless it has none or that was worked out for another CPU. */
const struct figure *evidence_figure(const struct evidence *evidence, const char *quantity);

/* What one application of a rule is about. All zero is the whole result. */
struct subject {
    const struct named_event *event;
    const struct event_count *stored;
    const struct breakdown *rows;
    const struct row *row;
};

/* Facts that do not depend on values in rows (facts.c). They give NAN, or NULL, if they do not
 * apply. Text is for g_free. */
double fact_number(const struct evidence *evidence, const struct subject *subject, enum fact fact,
                   const char *argument);
char *fact_text(const struct evidence *evidence, const struct subject *subject, enum fact fact);
