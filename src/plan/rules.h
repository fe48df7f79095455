/* Rules: a condition on a result, and what to say if it holds (docs/definitions.md).
 * This is their grammar; analysis/rules/matches.h applies them. */
#pragma once

#include "base/ini_file.h"
#include "plan/formula.h"
#include "store/model.h"

/* Each has a kind of section, and a folder of data/ for its built-in rules. */
enum rule_family {
    RULES_CHECK,
    RULES_ADVICE,
    RULE_FAMILY_COUNT,
};

/* What rules can speak of besides quantities and metrics: X(identifier, name, is_text). A name that
 * ends in a dot takes another name after it. analysis/rules/facts.c gives the values. */
#define RULE_FACTS(X)                                      \
    X(MARGIN, "margin", false)                             \
    X(COUNT, "count.", false)                              \
    X(TOTAL, "total.", false)                              \
    X(RUNNING, "running.", false)                          \
    X(IS_IMPORTED, "is_imported", false)                   \
    X(CPU_IS, "cpu.is.", false)                            \
    X(CPU_IS_KNOWN, "cpu.is_known", false)                 \
    X(CPU_WIDTH, "cpu.width", false)                       \
    X(CPU_HAS_SMT, "cpu.has_smt", false)                   \
    X(EVENT_IS, "event.is.", false)                        \
    X(EVENT_GIVES, "event.gives.", false)                  \
    X(EVENT_VALUE, "event.value", false)                   \
    X(EVENT_RUNNING, "event.running", false)               \
    X(EVENT_RUNNING_ON_ALL, "event.running_on_all", false) \
    X(EVENT_SAMPLES, "event.samples", false)               \
    X(EVENT_CODE, "event.code", false)                     \
    X(EVENT_IS_CORE, "event.is_core", false)               \
    X(EVENT_IS_TYPED, "event.is_of_core_type", false)      \
    X(EVENT_IS_RAW, "event.is_raw", false)                 \
    X(EVENT_IS_LISTED, "event.is_listed", false)           \
    X(EVENT_IS_ELSEWHERE, "event.is_elsewhere", false)     \
    X(EVENT_NEEDS_CPU, "event.needs_cpu", false)           \
    X(EVENT_HAS_USER, "event.has_user", false)             \
    X(EVENT_HAS_KERNEL, "event.has_kernel", false)         \
    X(EVENT_IS_ODD, "event.has_odd_scope", false)          \
    X(EVENT_IS_ANY_THREAD, "event.is_any_thread", false)   \
    X(EVENT_ERRATA_COUNT, "event.errata_count", false)     \
    X(RUN_SECONDS, "run.seconds", false)                   \
    X(RUN_CLOCK, "run.clock", false)                       \
    X(RUN_THREADS, "run.threads", false)                   \
    X(RUN_PROCESSES, "run.processes", false)               \
    X(ROW_SECONDS, "row.seconds", false)                   \
    X(ROW_LOOPED, "row.looped_percent", false)             \
    X(ROW_CHASED, "row.chased_percent", false)             \
    X(ROW_RECURRENT, "row.recurrent_percent", false)       \
    X(ROW_PER_EXECUTION, "row.per_execution", false)       \
    X(ROW_DIVIDING, "row.dividing_percent", false)         \
    X(ROW_KERNEL, "row.kernel_percent", false)             \
    X(ROW_SPINNING, "row.runtime_percent", false)          \
    X(ROW_IS_OWN, "row.is_own", false)                     \
    X(ROW_DATA_SIZE, "row.data_size", false)               \
    X(ROW_INCLUSIVE, "row.inclusive_instructions", false)  \
    X(ROW_WORKERS, "row.working_threads", false)           \
    X(PEERS_COUNT, "peers.count", false)                   \
    X(PEERS_EXCESS, "peers.excess_percent", false)         \
    X(FUNCTION, "function", true)                          \
    X(CALLEE, "callee", true)                              \
    X(DATA, "data", true)                                  \
    X(PROGRAM, "program", true)                            \
    X(FILE, "file", true)                                  \
    X(CPU, "cpu", true)                                    \
    X(SUBJECT, "this", true)                               \
    X(MATCHES, "matches", true)                            \
    X(EVENT_NAME, "event.name", true)                      \
    X(EVENT_BARE, "event.bare", true)                      \
    X(EVENT_SCOPE, "event.scope", true)                    \
    X(EVENT_DESCRIPTION, "event.description", true)        \
    X(EVENT_COUNTERS, "event.counters", true)              \
    X(EVENT_ELSEWHERE, "event.elsewhere", true)            \
    X(EVENT_PROBLEM, "event.problem", true)                \
    X(EVENT_ERRATA, "event.errata", true)

enum fact {
#define FACT_ENUMERATOR(identifier, name, is_text) FACT_##identifier,
    RULE_FACTS(FACT_ENUMERATOR)
#undef FACT_ENUMERATOR
    FACT_NONE
};

static inline bool fact_is_of_advice(enum fact fact)
{
    return fact >= FACT_RUN_SECONDS && fact <= FACT_DATA;
}

/* `argument`, which may be NULL, is set to what follows a name that ends in a dot. */
enum fact fact_find(const char *word, bool is_text, const char **argument);

/* The time that a gain is a part of. */
enum bound {
    BOUND_CPU,
    BOUND_FUNCTIONS, /* the same; and it is at most what a profile gives the row's functions */
    BOUND_WALL,
};

struct rule {
    enum rule_family family;
    const char *name, *file;
    int line;
    const char *each;        /* "total", "event", or a grouping */
    const char *when, *gain; /* formulas; the second may be NULL */
    const char *text, *next; /* with {formulas} and {facts}; the second may be NULL */
    enum severity severity;
    unsigned limit; /* of matches; those with the greatest gain are kept */

    /* Only for advice (docs/definitions.md). Any text may be NULL. */
    const char *title, *needs;
    const char *change, *expect; /* like `text` */
    const char *weight;          /* quantities; the first that a result has says where in a row */
    const char *minus;           /* a quantity that is taken off the weight at each place */
    const char *callees;         /* patterns; rows are then by the function that calls those */
    enum bound bound;
    double least; /* the smallest gain to report, as a percentage of the run */
};

/* Rules named ID and ID.VARIANT give findings with one id. For g_free. */
char *rule_id(const struct rule *rule);

/* `ret` says whether the section is a rule's. If so, it replaces any of that name in `rules`. */
MUST_CHECK struct error *rules_add_section(GArray *rules, const char *file,
                                           const struct ini_section *section, bool *ret);

/* The user's rules of a family, and with `built_in` ours. For g_array_unref. */
MUST_CHECK struct error *rules_load(struct definitions *definitions, enum rule_family family,
                                    bool built_in, GArray **ret);

/* One of the rule's formulas, in the form that formula.h takes. */
struct definition rule_formula(const struct rule *rule, const char *text);

/* Its condition, its gain and the formulas in its blanks. For g_ptr_array_unref. */
GPtrArray *rule_list_formulas(const struct rule *rule);

/* Compiles all that the rule has. */
MUST_CHECK struct error *rule_verify(struct calculator *calculator,
                                     const struct definitions *definitions,
                                     const struct rule *rule);
