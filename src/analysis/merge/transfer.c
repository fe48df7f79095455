#include "analysis/merge/transfer.h"

#include "analysis/summary.h"

#include <inttypes.h>

struct transfer {
    struct store *store;
    GHashTable *known_modules, *known_labels; /* from a description to the store's number */

    /* From the numbers of the result at hand to the store's. */
    const struct target_quantity *quantities;
    uint32_t *modules, *scopes, *forms, *stacks;
    const struct result *result;
    uint32_t earlier_runs;
};

struct transfer *transfer_create(struct store *store)
{
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer =
        (struct transfer){ store, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return transfer;
}

void transfer_destroy(struct transfer *transfer)
{
    if (!transfer)
        return;
    g_hash_table_destroy(transfer->known_modules);
    g_hash_table_destroy(transfer->known_labels);
    g_free(transfer);
}

/* One file may have different paths on different machines. Generated code is each process's own. */
static uint32_t copy_module(struct transfer *transfer, const struct stored_module *module)
{
    const char *key = module->module.build_id ?: module->module.path;
    bool is_shared = *key != '[' || !module->functions || !module->functions->len;
    uint32_t number =
        is_shared ? GPOINTER_TO_UINT(g_hash_table_lookup(transfer->known_modules, key)) : 0;
    if (!number) {
        number = store_add_known_module(transfer->store, &module->module);
        if (is_shared)
            g_hash_table_insert(transfer->known_modules, g_strdup(key), GUINT_TO_POINTER(number));
    }
    store_add_known_names(transfer->store, number, module->functions, module->lines);
    return number;
}

static uint32_t copy_label(struct transfer *transfer, struct label label, const uint32_t *labels)
{
    label.parent = labels[label.parent];
    label.module = transfer->modules[label.module];
    g_autofree char *key = g_strdup_printf("%d %u %u %" PRIu64 " %s", label.kind, label.parent,
                                           label.module, label.address, label.name ?: "");
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(transfer->known_labels, key));
    if (!number) {
        number = store_add_label(transfer->store, &label);
        g_hash_table_insert(transfer->known_labels, g_steal_pointer(&key),
                            GUINT_TO_POINTER(number));
    }
    return number;
}

static void copy_scopes(struct transfer *transfer, const struct result *result,
                        const uint32_t *processes)
{
    g_autofree uint32_t *threads = g_new0(uint32_t, result->threads->len);
    g_autofree uint32_t *labels = g_new0(uint32_t, result->labels->len);
    for (guint number = 1; number < result->threads->len; number++) {
        struct thread thread = *result_thread(result, number);
        thread.process = processes[thread.process];
        threads[number] = store_add_thread(transfer->store, &thread);
    }
    for (guint number = 1; number < result->labels->len; number++)
        labels[number] = copy_label(transfer, *result_label(result, number), labels);
    for (guint number = 1; number < result->scopes->len; number++) {
        struct scope scope = *result_scope(result, number);
        scope.thread = threads[scope.thread];
        for (int kind = 0; kind < LABEL_KIND_COUNT; kind++)
            scope.labels[kind] = labels[scope.labels[kind]];
        transfer->scopes[number] = store_scope(transfer->store, &scope);
    }
}

static void copy_forms(struct transfer *transfer, const struct result *result)
{
    g_autofree struct weight *weights = g_new(struct weight, result->quantities->len);
    for (guint number = 1; number < result->forms->len; number++) {
        const struct stored_form *form = result_form(result, number);
        for (uint32_t i = 0; i < form->weight_count; i++) {
            weights[i] = *result_weight(result, form->first_weight + i);
            weights[i].quantity = transfer->quantities[weights[i].quantity].number;
        }
        transfer->forms[number] =
            store_form(transfer->store, form->length, weights, form->weight_count);
    }
}

static void copy_executions(void *context, struct place place, uint64_t executions,
                            const uint32_t *forms, size_t count)
{
    const struct transfer *transfer = context;
    uint32_t copies[MAX_RUN_LENGTH];
    for (size_t i = 0; i < count; i++)
        copies[i] = transfer->forms[forms[i]];
    store_add_executions(transfer->store, transfer->scopes[place.scope],
                         transfer->modules[place.module], place.address, executions, copies, count);
}

static void copy_value(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    const struct transfer *transfer = context;
    struct target_quantity target = transfer->quantities[quantity];
    uint32_t scope = transfer->scopes[place.scope], module = transfer->modules[place.module];
    if (!module && place.address &&
        quantity_is_own_figure(result_quantity(transfer->result, quantity)->name))
        place.address += transfer->earlier_runs;
    if (target.is_flag)
        store_add_flag(transfer->store, module, place.address, target.number);
    else if (place.stack)
        store_add_stack_value(transfer->store, scope, transfer->stacks[place.stack], target.number,
                              value);
    else
        store_add_value(transfer->store, scope, module, place.address, target.number, value);
}

struct error *transfer_values(struct transfer *transfer, struct result *result,
                              const uint32_t *processes, const struct target_quantity *quantities)
{
    TRY(result_open_lines(result, LINES_STORED));
    g_autofree uint32_t *modules = transfer->modules = g_new0(uint32_t, result->modules->len);
    g_autofree uint32_t *stacks = transfer->stacks = g_new0(uint32_t, result->stacks->len);
    g_autofree uint32_t *scopes = g_new0(uint32_t, result->scopes->len);
    g_autofree uint32_t *forms = g_new0(uint32_t, result->forms->len);
    transfer->result = result;
    transfer->earlier_runs = store_present_run(transfer->store) - (result->runs->len - 1);
    transfer->scopes = scopes;
    transfer->forms = forms;
    transfer->quantities = quantities;
    store_add_fingerprints(transfer->store, result->fingerprints);
    for (guint number = 1; number < result->modules->len; number++)
        modules[number] = copy_module(transfer, result_module(result, number));
    copy_scopes(transfer, result, processes);
    copy_forms(transfer, result);
    for (guint number = 1; number < result->stacks->len; number++) {
        const struct stack_node *node = result_stack(result, number);
        stacks[number] = store_frame(transfer->store, stacks[node->caller],
                                     (struct stack_frame){ modules[node->module], node->address });
    }
    return result_scan(result, &(struct value_visitor){ copy_executions, copy_value }, transfer);
}
