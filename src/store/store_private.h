/* What the files that implement store.h and lifecycle.h share. */
#pragma once

#include "store/code.h"
#include "store/lifecycle.h"
#include "store/record_set.h"
#include "store/repeats.h"
#include "store/stack_tree.h"
#include "store/tables.h"

struct quantity {
    const char *name;
    struct provenance provenance, total_provenance;
    long double total;
    uint64_t sum;
    bool is_flag, has_own_total, has_values;
    struct repeated_total repeated;
    uint64_t earlier_sum, earlier_samples; /* of the repeats that have ended */
};

struct form {
    uint64_t executions;
    uint32_t length, first_weight, weight_count;
};

struct store {
    struct tables tables;
    GStringChunk *strings;
    GArray *quantities, *forms, *modules; /* by number; a module is a struct code */
    GArray *labels;                       /* by number */
    GArray *weights;
    GHashTable *quantity_numbers, *settings;
    GHashTable *fingerprints; /* those that are stored, as text: merged results repeat them */
    struct record_set form_set, scope_set;
    struct stack_tree stacks;

    uint64_t *diverted;
    struct {
        bool (*is_level)(const void *context, const char *quantity); /* NULL if there are none */
        const void *context;
        GArray *events, *run_events;    /* struct repeated_total; struct event_count */
        GHashTable *modules, *findings; /* the number, and the run that first had it */
        GPtrArray *binaries;            /* of modules that were added again */
    } repeats;

    GString *values; /* records that are not yet in a blob */
    uint32_t scope, module;
    uint64_t address; /* where the last record ended */
};

static inline char *keep(struct store *store, const char *string)
{
    return string ? g_string_chunk_insert_const(store->strings, string) : NULL;
}

static inline struct code *code_of(struct store *store, uint32_t module)
{
    return &g_array_index(store->modules, struct code, module);
}

static inline struct quantity *quantity_of(struct store *store, uint32_t quantity)
{
    return &g_array_index(store->quantities, struct quantity, quantity);
}

void store_end_repeat(struct store *store);

/* The steps of store_commit. */
void store_write_values(struct store *store);
void store_write_modules(struct store *store);
void store_write_labels(struct store *store);
void store_write_quantities(struct store *store);
void store_write_settings(struct store *store);
