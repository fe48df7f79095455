/* Holds a comparison to limits. */
#pragma once

#include "analysis/diff/comparison.h"
#include "plan/gate_limits.h"

enum gate_verdict {
    GATE_PASSED,
    GATE_EXCEEDED,
    GATE_MISSING,
    GATE_NOT_COMPARABLE,
};

struct judgement {
    const struct limit *limit;
    enum gate_verdict verdict;
    struct change change;
    const char *unit;
    const char *reason; /* for the last two verdicts; lasts as long as the comparison */
};

/* Returns a struct judgement for each limit. */
MUST_CHECK struct error *gate_judge(const struct comparison *comparison, const GArray *limits,
                                    GArray **ret);
guint gate_count_failures(const GArray *judgements);

const char *gate_verdict_name(enum gate_verdict verdict);
