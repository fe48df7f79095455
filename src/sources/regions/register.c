#include "sources/regions/register.h"

#include <inttypes.h>

enum {
    NAMES_SHOWN = 5
};

struct region_register {
    struct store *store;
    GHashTable *labels; /* by "kind parent name" */
    GHashTable *names;  /* by label; they point into those keys */
    struct complaint {
        uint64_t count;
        GPtrArray *names;
    } complaints[IMBALANCE_COUNT];
};

struct region_register *register_create(struct store *store)
{
    struct region_register *regions = g_new(struct region_register, 1);
    *regions =
        (struct region_register){ store,
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                  g_hash_table_new(NULL, NULL) };
    for (enum imbalance kind = 0; kind < IMBALANCE_COUNT; kind++)
        regions->complaints[kind].names = g_ptr_array_new();
    return regions;
}

void register_destroy(struct region_register *regions)
{
    if (!regions)
        return;
    for (enum imbalance kind = 0; kind < IMBALANCE_COUNT; kind++)
        g_ptr_array_unref(regions->complaints[kind].names);
    g_hash_table_unref(regions->labels);
    g_hash_table_unref(regions->names);
    g_free(regions);
}

uint32_t register_label(struct region_register *regions, enum label_kind kind, uint32_t parent,
                        const char *name)
{
    name = *name ? name : "[unnamed]";
    g_autofree char *key = g_strdup_printf("%d %" PRIu32 " %s", kind, parent, name);
    uint32_t label = GPOINTER_TO_UINT(g_hash_table_lookup(regions->labels, key));
    if (label)
        return label;
    label = store_add_label(regions->store, &(struct label){ kind, parent, name });
    g_hash_table_insert(regions->names, GUINT_TO_POINTER(label), key + strlen(key) - strlen(name));
    g_hash_table_insert(regions->labels, g_steal_pointer(&key), GUINT_TO_POINTER(label));
    return label;
}

static uint32_t add(struct region_register *regions, enum label_kind kind, uint32_t label,
                    const char *name, const struct provenance *provenance, uint64_t value)
{
    uint32_t quantity = store_quantity(regions->store, name, provenance);
    struct scope scope = { 0 };
    scope.labels[kind] = label;
    store_add_value(regions->store, store_scope(regions->store, &scope), 0,
                    store_present_run(regions->store), quantity, value);
    return quantity;
}

uint32_t register_add(struct region_register *regions, enum label_kind kind, uint32_t label,
                      const char *figure, const struct provenance *provenance, uint64_t value)
{
    g_autofree char *name = g_strconcat(figure, own_figure_suffix(kind), NULL);
    return add(regions, kind, label, name, provenance, value);
}

void register_gap(struct region_register *regions, enum label_kind kind, uint32_t label,
                  const char *figure)
{
    g_autofree char *name = g_strconcat(figure, own_figure_suffix(kind), GAPS_SUFFIX, NULL);
    add(regions, kind, label, name, &(struct provenance){ ORIGIN_EXACT }, 1);
}

void register_imbalance(struct region_register *regions, enum imbalance kind, uint32_t label,
                        uint64_t count)
{
    struct complaint *complaint = &regions->complaints[kind];
    complaint->count += count;
    if (!count || !label)
        return;
    register_add(regions, LABEL_REGION, label, "region.unbalanced",
                 &(struct provenance){ ORIGIN_EXACT }, count);
    char *name = g_hash_table_lookup(regions->names, GUINT_TO_POINTER(label));
    if (complaint->names->len <= NAMES_SHOWN &&
        !g_ptr_array_find_with_equal_func(complaint->names, name, g_str_equal, NULL))
        g_ptr_array_add(complaint->names, name);
}

void register_store_findings(struct region_register *regions)
{
    static const struct {
        const char *what, *consequence;
    } texts[IMBALANCE_COUNT] = {
        [IMBALANCE_STRAY_END] = { "assay_region_end named a region that was not open in its thread",
                                  "Those calls were ignored" },
        [IMBALANCE_UNENDED] = { "A region was begun and never ended",
                                "It lasted until the region around it or its thread ended" },
        [IMBALANCE_TOO_DEEP] = { "A region was begun inside 64 others",
                                 "It counts as part of the one around it; an end may be missing" },
        [IMBALANCE_REPEATED_PAUSE] = { "assay_pause was called in a thread that was paused",
                                       "Pauses do not nest: the first assay_resume ends them all" },
        [IMBALANCE_STRAY_RESUME] = { "assay_resume was called in a thread that was not paused",
                                     "What ran before it was measured" },
    };
    for (enum imbalance kind = 0; kind < IMBALANCE_COUNT; kind++) {
        const struct complaint *it = &regions->complaints[kind];
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint i = 0; i < MIN(it->names->len, NAMES_SHOWN); i++)
            g_string_append_printf(names, "%s'%s'", i ? ", " : ": ", (char *)it->names->pdata[i]);
        if (it->count)
            store_add_finding(regions->store, "regions-unbalanced", SEVERITY_WARNING,
                              "%s, %" PRIu64 " time%s%s%s. %s.", texts[kind].what, it->count,
                              it->count == 1 ? "" : "s", names->str,
                              it->names->len > NAMES_SHOWN ? " and others" : "",
                              texts[kind].consequence);
    }
}
