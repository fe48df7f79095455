/* Reading a result. The file may be damaged or hostile: every number that refers to something has
 * been checked by the time a caller sees it, and no string is NULL unless model.h allows it. */
#pragma once

#include "base/error.h"
#include "base/scoped.h"
#include "store/database.h"
#include "store/fingerprint.h"
#include "store/model.h"
#include "store/run_total.h"
#include "store/spans.h"

struct stored_text {
    const char *name, *text;
};

struct stored_quantity {
    const char *name;
    long double total; /* NAN if unavailable */
    struct provenance provenance;
    bool has_values; /* false if there is only the total */
    struct provenance value_provenance;
};

struct stored_form {
    uint32_t length, first_weight, weight_count;
};

struct stored_module {
    struct module module;
    const char *name; /* the last part of its path */
    GArray *functions, *lines;
    struct span_index function_index, line_index;
    int64_t lines_blob;        /* 0 if the result has none */
    struct binary *debug_file; /* where lines come from then */
    struct span *recent_lines; /* of those, by address */
    bool sought_debug_file;
    GHashTable *functions_by_symbol;
};

/* Read-only for callers. Strings last until the result is closed. */
struct result {
    char *path;
    /* By number, with a blank element 0; use the accessors below. There is at least one run. */
    GArray *runs, *processes, *threads, *modules, *labels, *scopes, *quantities, *forms;
    GArray *stacks;
    /* From 0. */
    GArray *settings, *definitions; /* struct stored_text */
    GArray *findings, *events, *run_totals, *weights;
    GArray *fingerprints;

    struct database database;
    int64_t size; /* of the file */
    GArray *value_blobs;
    GPtrArray *allocations;
};

#define RESULT_ACCESSOR(name, type, array)                                                \
    static inline const type *result_##name(const struct result *result, uint32_t number) \
    {                                                                                     \
        return &g_array_index(result->array, type, number);                               \
    }
RESULT_ACCESSOR(run, struct run, runs)
RESULT_ACCESSOR(process, struct process, processes)
RESULT_ACCESSOR(thread, struct thread, threads)
RESULT_ACCESSOR(module, struct stored_module, modules)
RESULT_ACCESSOR(label, struct label, labels)
RESULT_ACCESSOR(scope, struct scope, scopes)
RESULT_ACCESSOR(stack, struct stack_node, stacks)
RESULT_ACCESSOR(quantity, struct stored_quantity, quantities)
RESULT_ACCESSOR(form, struct stored_form, forms)
RESULT_ACCESSOR(weight, struct weight, weights)
#undef RESULT_ACCESSOR

/* The number of the process that a scope's values belong to, or 0. */
static inline uint32_t result_process_in(const struct result *result, uint32_t scope)
{
    return result_thread(result, result_scope(result, scope)->thread)->process;
}

static inline bool result_has_finding(const struct result *result, const char *id)
{
    for (guint i = 0; i < result->findings->len; i++) {
        if (g_str_equal(g_array_index(result->findings, struct finding, i).id, id))
            return true;
    }
    return false;
}

/* Whether the file says that it is a result; it may still be damaged. */
bool result_is_in_file(int descriptor);

MUST_CHECK struct error *result_open(const char *path, struct result **ret);
void result_close(struct result *result); /* accepts NULL */
DEFINE_SCOPED(result, result_close)

uint32_t result_find_quantity(const struct result *result, const char *name); /* or 0 */

const char *result_find_setting(const struct result *result, const char *name); /* or NULL */
bool result_has_exit_status(const struct result *result); /* only if assay started the program */

bool result_has_labels(const struct result *result, enum label_kind kind);

const char *label_fact(const struct label *label, const char *name); /* or NULL */

/* ---- Code. ---- */

/* False if `address` is in no known function. */
bool result_find_function(const struct result *result, uint32_t module, uint64_t address,
                          struct span *ret);

enum line_sources {
    LINES_STORED, /* in the result */
    LINES_ALL,    /* or else in the debug file that has the module's build ID, which is slower */
};

/* Needed once before result_find_line, or anything about inlined functions. */
MUST_CHECK struct error *result_open_lines(struct result *result, enum line_sources sources);
/* False if there is none; then ret->end is where there may be one again. */
bool result_find_line(const struct result *result, uint32_t module, uint64_t address,
                      struct span *ret);

/* ---- Values. ---- */

struct place {
    uint32_t scope, module;
    uint64_t address;
    uint32_t stack; /* whose innermost frame this is, or 0 */
    /* Usually 0. Otherwise the place is one of the functions that are inlined into each other at
     * the address, counted from the innermost, which is 1. */
    uint32_t level;
};

/* How many levels a place on a stack has: 1 where nothing is inlined, and 0 if that is not known.
 */
uint32_t result_count_levels(const struct result *result, uint32_t module, uint64_t address);
/* The line at that level, whose file may be NULL. `inlined` is NULL at the outermost level. */
struct span result_find_level(const struct result *result, struct place place);
/* The function that is also inlined as `symbol`. If there is none, only the name is set, to one
 * pointer for equal symbols. */
struct span result_find_inlined(const struct result *result, uint32_t module, const char *symbol);

/* The innermost frame of a stack. */
static inline struct place result_frame(const struct result *result, uint32_t stack)
{
    const struct stack_node *node = result_stack(result, stack);
    return (struct place){ .module = node->module, .address = node->address, .stack = stack };
}

/* Gets what store_add_executions, store_add_value and store_add_stack_value were given.
 * `executions` may be NULL. */
struct value_visitor {
    void (*executions)(void *context, struct place place, uint64_t executions,
                       const uint32_t *forms, size_t count);
    void (*value)(void *context, struct place place, uint32_t quantity, uint64_t value);
};

MUST_CHECK struct error *result_scan(struct result *result, const struct value_visitor *visitor,
                                     void *context);
