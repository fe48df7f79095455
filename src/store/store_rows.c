/* The part of store.h that says who ran, and what is known about the run. */
#include "store/store_private.h"

#include <stdarg.h>
#include <string.h>

uint32_t store_add_process(struct store *store, const struct process *process)
{
    return tables_insert(&store->tables, TABLE_PROCESSES, "uuisviis", store_present_run(store),
                         process->parent, process->pid, process->name, process->command,
                         process->state, process->wait_status, process->unmeasured);
}

uint32_t store_add_thread(struct store *store, const struct thread *thread)
{
    return tables_insert(&store->tables, TABLE_THREADS, "uis", thread->process, thread->tid,
                         thread->name);
}

uint32_t store_present_run(const struct store *store)
{
    return store->tables.row_counts[TABLE_RUNS] + 1;
}

uint32_t store_process_count(const struct store *store)
{
    return store->tables.row_counts[TABLE_PROCESSES];
}

uint32_t store_thread_count(const struct store *store)
{
    return store->tables.row_counts[TABLE_THREADS];
}

void store_replace_label(struct store *store, uint32_t number, const struct label *label)
{
    if (label->module)
        address_set_add(&code_of(store, label->module)->addresses, label->address);
    struct label *kept = &g_array_index(store->labels, struct label, number);
    g_strfreev((char **)kept->facts);
    *kept = *label;
    kept->name = keep(store, label->name);
    kept->facts = (const char *const *)g_strdupv((char **)label->facts);
}

uint32_t store_add_label(struct store *store, const struct label *label)
{
    uint32_t number = store->labels->len;
    g_array_set_size(store->labels, number + 1);
    store_replace_label(store, number, label);
    return number;
}

void store_write_labels(struct store *store)
{
    for (guint number = 1; number < store->labels->len; number++) {
        struct label *label = &g_array_index(store->labels, struct label, number);
        tables_insert(&store->tables, TABLE_LABELS, "iusullv", label->kind, label->parent,
                      label->name, label->module, label->address, label->size, label->facts);
    }
}

void store_set_setting(struct store *store, const char *name, const char *value)
{
    g_hash_table_insert(store->settings, keep(store, name), keep(store, value));
}

void store_add_finding(struct store *store, const char *id, enum severity severity,
                       const char *format, ...)
{
    if (store->repeats.is_level) {
        void *run = GUINT_TO_POINTER(store_present_run(store));
        if ((g_hash_table_lookup(store->repeats.findings, id) ?: run) != run)
            return;
        g_hash_table_insert(store->repeats.findings, keep(store, id), run);
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tables_insert(&store->tables, TABLE_FINDINGS, "sis", id, severity, text);
}

void store_add_definitions(struct store *store, const char *name, const char *text)
{
    tables_insert(&store->tables, TABLE_DEFINITIONS, "ss", name, text);
}

void store_write_settings(struct store *store)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(store->settings), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next)
        tables_insert(&store->tables, TABLE_SETTINGS, "ss", name->data,
                      g_hash_table_lookup(store->settings, name->data));
}
