/* The part of store.h that keeps quantities and raw counters, with their totals. */
#include "store/store_private.h"

#include <math.h>

static struct provenance keep_provenance(struct store *store, const struct provenance *provenance)
{
    struct provenance copy = *provenance;
    copy.note = keep(store, copy.note);
    return copy;
}

uint32_t store_find_quantity(const struct store *store, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(store->quantity_numbers, name));
}

bool store_has_quantity(const struct store *store, const char *name)
{
    return store_find_quantity(store, name) != 0;
}

uint32_t store_quantity(struct store *store, const char *name, const struct provenance *provenance)
{
    uint32_t number = store_find_quantity(store, name);
    if (!number) {
        number = store->quantities->len;
        struct quantity quantity = { .name = keep(store, name) };
        g_array_append_val(store->quantities, quantity);
        g_hash_table_insert(store->quantity_numbers, (void *)quantity.name,
                            GUINT_TO_POINTER(number));
    }
    quantity_of(store, number)->provenance = keep_provenance(store, provenance);
    return number;
}

void store_set_total(struct store *store, uint32_t quantity, long double total,
                     const struct provenance *provenance)
{
    struct quantity *entry = quantity_of(store, quantity);
    entry->has_own_total = true;
    entry->total = total;
    entry->total_provenance = keep_provenance(store, provenance);
}

/* Adds the executions of each form to the sums of its quantities, and forgets them. */
static void sum_executions(struct store *store)
{
    for (guint number = 1; number < store->forms->len; number++) {
        struct form *form = &g_array_index(store->forms, struct form, number);
        for (uint32_t i = 0; i < form->weight_count; i++) {
            struct weight weight =
                g_array_index(store->weights, struct weight, form->first_weight + i);
            quantity_of(store, weight.quantity)->sum += form->executions * weight.amount;
            quantity_of(store, weight.quantity)->has_values = true;
        }
        form->executions = 0;
    }
}

void store_add_event(struct store *store, const struct event_count *event)
{
    struct event_count kept = *event;
    kept.name = keep(store, event->name);
    kept.provenance.note = keep(store, event->provenance.note);
    if (store->repeats.is_level)
        g_array_append_val(store->repeats.run_events, kept);
    else
        tables_insert(&store->tables, TABLE_EVENTS, "snp", kept.name, kept.value, &kept.provenance);
}

void store_end_repeat(struct store *store)
{
    sum_executions(store);
    for (guint number = 1; number < store->quantities->len; number++) {
        struct quantity *it = quantity_of(store, number);
        struct event_count run = { it->name, it->sum - it->earlier_sum, it->provenance };
        if (it->has_own_total)
            run = (struct event_count){ it->name, it->total, it->total_provenance };
        else if (it->is_flag)
            run.value = it->sum;
        repeated_total_add(&it->repeated, &store->tables, TOTAL_OF_QUANTITY, &run,
                           store->repeats.is_level(store->repeats.context, it->name));
        if (it->is_flag)
            it->repeated.value = it->sum;
        it->earlier_sum = it->sum;
        it->earlier_samples += it->provenance.samples;
    }
    GArray *all = store->repeats.events, *run = store->repeats.run_events;
    g_array_set_size(all, MAX(all->len, run->len));
    for (guint i = 0; i < run->len; i++)
        repeated_total_add(&g_array_index(all, struct repeated_total, i), &store->tables,
                           TOTAL_OF_EVENT, &g_array_index(run, struct event_count, i), false);
    g_array_set_size(run, 0);
}

void store_write_quantities(struct store *store)
{
    sum_executions(store);
    for (guint i = 0; store->repeats.is_level && i < store->repeats.events->len; i++) {
        struct repeated_total *all =
            &g_array_index(store->repeats.events, struct repeated_total, i);
        tables_insert(&store->tables, TABLE_EVENTS, "snp", all->name, all->value, &all->provenance);
    }
    for (guint number = 1; number < store->quantities->len; number++) {
        struct quantity *quantity = quantity_of(store, number);
        if (quantity->repeated.runs) {
            quantity->total = quantity->repeated.value;
            quantity->total_provenance = quantity->repeated.provenance;
            quantity->provenance.samples = quantity->earlier_samples;
            /* A last run too short for a sample does not make the others' samples exact. */
            if (quantity->earlier_samples && quantity->provenance.origin != ORIGIN_UNAVAILABLE)
                quantity->provenance.origin = ORIGIN_SAMPLED;
        }
        if (!quantity->has_own_total) {
            quantity->total = quantity->sum;
            quantity->total_provenance = quantity->provenance;
            quantity->has_values = true;
        }
        if (quantity->total_provenance.origin == ORIGIN_UNAVAILABLE)
            quantity->total = NAN;
        bool has_values = quantity->has_values && quantity->provenance.origin != ORIGIN_UNAVAILABLE;
        tables_insert(&store->tables, TABLE_QUANTITIES, "snpip", quantity->name, quantity->total,
                      &quantity->total_provenance, has_values, &quantity->provenance);
    }
}
