/* Copies results, one after another, into a store that several share. */
#pragma once

#include "store/result.h"
#include "store/store.h"

struct transfer;

struct transfer *transfer_create(struct store *store);
void transfer_destroy(struct transfer *transfer); /* accepts NULL */
DEFINE_SCOPED(transfer, transfer_destroy)

/* A quantity of the result at hand, as the store has it. */
struct target_quantity {
    uint32_t number;
    bool is_flag;
};

/* Copies threads, modules, labels, stacks and values. `processes` and `quantities` are by the
 * result's numbers. Equal modules, labels and stacks of different results become one. */
MUST_CHECK struct error *transfer_values(struct transfer *transfer, struct result *result,
                                         const uint32_t *processes,
                                         const struct target_quantity *quantities);
