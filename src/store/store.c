/* Begins, ends and completes a result. */
#include "store/store_private.h"

#include "base/containers.h"
#include "symbols/binary.h"

static void clear_label(void *label)
{
    g_strfreev((char **)((struct label *)label)->facts);
}

struct store *store_create(struct output *output)
{
    struct store *store = g_new0(struct store, 1);
    tables_open(&store->tables, output);
    store->strings = g_string_chunk_new(4096);
    store->quantities = numbered_array_create(sizeof(struct quantity));
    store->forms = numbered_array_create(sizeof(struct form));
    store->modules = numbered_array_create(sizeof(struct code));
    g_array_set_clear_func(store->modules, (GDestroyNotify)code_clear);
    store->labels = numbered_array_create(sizeof(struct label));
    g_array_set_clear_func(store->labels, clear_label);
    store->weights = g_array_new(false, false, sizeof(struct weight));
    store->quantity_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    store->settings = g_hash_table_new(g_str_hash, g_str_equal);
    store->fingerprints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store->form_set = record_set_create();
    store->scope_set = record_set_create();
    store->values = g_string_new(NULL);
    return store;
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    tables_close(&store->tables);
    if (store->repeats.is_level) {
        g_array_unref(store->repeats.events);
        g_array_unref(store->repeats.run_events);
        g_hash_table_unref(store->repeats.modules);
        g_hash_table_unref(store->repeats.findings);
        g_ptr_array_unref(store->repeats.binaries);
    }
    g_array_unref(store->quantities);
    g_array_unref(store->forms);
    g_array_unref(store->modules);
    g_array_unref(store->labels);
    g_array_unref(store->weights);
    g_hash_table_destroy(store->quantity_numbers);
    g_hash_table_destroy(store->settings);
    g_hash_table_destroy(store->fingerprints);
    record_set_destroy(&store->form_set);
    record_set_destroy(&store->scope_set);
    stack_tree_clear(&store->stacks);
    g_string_free(store->values, true);
    g_string_chunk_free(store->strings);
    g_free(store);
}

void store_begin_repeats(struct store *store,
                         bool (*is_level)(const void *context, const char *quantity),
                         const void *context)
{
    store->repeats.is_level = is_level;
    store->repeats.context = context;
    store->repeats.events = g_array_new(false, true, sizeof(struct repeated_total));
    store->repeats.run_events = g_array_new(false, false, sizeof(struct event_count));
    store->repeats.modules = g_hash_table_new(g_str_hash, g_str_equal);
    store->repeats.findings = g_hash_table_new(g_str_hash, g_str_equal);
    store->repeats.binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_close);
}

void store_end_run(struct store *store, const struct run *run)
{
    tables_insert(&store->tables, TABLE_RUNS, "svsssliii", run->measurement, run->command,
                  run->source, run->host, run->processor, run->started, run->rank, run->exit_status,
                  run->cut_short);
    if (store->repeats.is_level)
        store_end_repeat(store);
}

struct error *store_commit(struct store *store)
{
    store_write_values(store);
    store_write_modules(store);
    store_write_labels(store);
    store_write_quantities(store);
    store_write_settings(store);
    TRY(tables_commit(&store->tables));
    return output_publish(store->tables.output);
}
