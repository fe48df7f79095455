/* What to change in a program, from one result or from several of it (docs/advise.md). */
#pragma once

#include "analysis/rules/locator.h"
#include "analysis/summary.h"

enum {
    TOP_ADVICE = 3
};

/* Texts are whole sentences, but for the title and the place. Those that a rule lacks are NULL. */
struct advice {
    char *id; /* stable, for scripts: "column-order" */
    enum severity severity;
    char *title;
    struct location location;
    char *place; /* the location in words: "sum at grid.c:12, on grid" */
    char *evidence, *change;
    char *confirm, *expect;            /* a command, and what it should then show */
    char *text;                        /* all of those in one, as a struct finding has it */
    double gain_seconds, gain_percent; /* estimates; NAN if there is none */
    char *result;                      /* the path of the one that it comes from */
};

struct counsel {
    GArray *advice;      /* the greatest gain first */
    double seconds;      /* the CPU time that shares are of, or NAN */
    bool is_timed;       /* that was measured natively, and is no estimate */
    double wall_seconds; /* what the shares of waits are of */
    unsigned applied_rules;
    GPtrArray *wanted; /* the measurements that other rules need: "dcache --false-sharing" */
};

/* The TOP_ADVICE best from this result alone, whatever its filter: what a report ends with. */
MUST_CHECK struct error *counsel_for_report(struct summary *summary, struct counsel **ret);

/* `summaries` are of one program; see dossier.h. With `all`, small gains are kept too. */
MUST_CHECK struct error *counsel_create(GPtrArray *summaries, bool all, struct counsel **ret);
void counsel_destroy(struct counsel *counsel); /* accepts NULL */
DEFINE_SCOPED(counsel, counsel_destroy)

static inline const struct advice *counsel_advice(const struct counsel *counsel, guint index)
{
    return &g_array_index(counsel->advice, struct advice, index);
}
