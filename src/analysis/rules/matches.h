/* Applies rules to a result: to its totals, to each of its events, or to each of its rows. */
#pragma once

#include "analysis/rules/evidence.h"
#include "analysis/rules/inquiry.h"

struct match {
    const struct rule *rule;
    enum severity severity; /* the rule's, or less where the counts cannot prove it */
    char *text;             /* ends in FINDING_NEXT and a command, if the rule has one */
    size_t words_length;    /* of the text before that */

    /* Only for advice. */
    struct worth worth;
    struct location location;
    char *change, *expect; /* NULL if the rule has none */
};

/* `ret` is an array of struct match for g_array_unref: by rule, and then by gain. */
MUST_CHECK struct error *matches_find(const struct evidence *evidence, const GArray *rules,
                                      GArray **ret);
