/* The ways to divide a result into rows: what `--by` names. */
#pragma once

#include "base/containers.h"
#include "store/result.h"
#include "symbols/demangle.h"

/* Places with equal keys share a row. All zero is the row of what cannot be attributed. */
struct row_key {
    uint64_t owner; /* a module, thread, label or the like */
    uint64_t number;
    const void *tag;
};

guint row_key_hash(const void *key);
gboolean row_key_equal(const void *a, const void *b);

enum {
    MAX_FIELDS = 12,
    MAX_LABEL_DEPTH = 64, /* parents beyond are not followed */
};

/* What a row is, as named fields. The first is named after the grouping. */
struct description {
    struct field {
        char *text; /* NULL if the row has no such field */
        bool is_number;
    } fields[MAX_FIELDS];
    char *remark; /* the other fields in a few words, for a line beneath the row; or NULL */
};

void release_description(struct description *description);

struct field text_field(const char *text); /* copied; may be NULL */
struct field number_field(int64_t number);

/* What a grouping is asked about. */
struct site {
    const struct grouping *grouping;
    const struct result *result;
    struct place place;
    /* Only when a row is described; `place` is then any one of that row's. */
    struct row_key key;
    enum demangle_detail detail;
    struct paths *paths;         /* for a grouping that has `steps` */
    uint32_t label, label_count; /* for one that has `fold`: the row's chief label, of so many */
};

/* What `locate` returns if the address does not matter. */
#define ANY_ADDRESS UINT64_MAX

struct grouping {
    const char *name;
    const char *fields[MAX_FIELDS]; /* after the first; ends in NULL */
    /* Sets the key of a place. Returns the address up to which, in this scope and module, it stays
     * the same. NULL for a grouping that has no rows. */
    uint64_t (*locate)(const struct site *at, struct row_key *ret);
    void (*describe)(const struct site *at, struct description *ret);
    bool needs_lines;
    /* If rows are whole runs: the key of one. They then have the totals that no place has. */
    struct row_key (*key_of_run)(const struct result *result, uint32_t run);
    bool is_ordered;               /* rows come in the order of their keys' numbers, not by size */
    bool has_waiters, has_holders; /* see parties.h */
    bool may_nest; /* rows may overlap, so nothing is added to make them meet the totals */
    enum label_kind label_kind;
    /* For labels that nest and have figures of their own (store/model.h): the key of the row that
     * a label goes into, once all is summed. Usually NULL. */
    struct row_key (*fold)(const struct result *result, uint32_t label);
    /* Divides each row further, by the function in its second field. Its keys have the same owner.
     * Usually NULL. */
    const struct grouping *parts;
    bool is_coarse;     /* within a scope, and without stacks, a function's places have one key */
    bool is_within_run; /* each row belongs to one run, so repeats have rows of their own */
    bool is_by_call;    /* only a counted call graph has values for it */
    bool is_by_code;    /* its rows are on stacks, and so have inclusive values */
    const char *steps;  /* the grouping of which its rows are paths; usually NULL */
};

/* Whether its rows are named after functions: one, a call or a stack. */
bool grouping_names_functions(const struct grouping *grouping);

MUST_CHECK struct error *grouping_find(const char *name, const struct grouping **ret);
struct names grouping_names(void); /* release with SCOPED(names) */

/* The name of the function at a place, or of its module with "[unknown]"; for g_free. */
char *function_name(const struct result *result, uint32_t module, uint64_t address,
                    enum demangle_detail detail);

/* "worker (1234)"; for g_free. */
char *thread_title(const struct result *result, uint32_t number);

/* "exit 0", "SIGSEGV", "still running"; for g_free. */
char *process_ending(const struct process *process);
