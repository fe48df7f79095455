#include "store/known_names.h"

#include "base/order.h"

/* A span starts at the first address that had a value, so it is its end that results agree on. */
struct entry {
    uint64_t end;
    guint call_count;    /* the empty spans before it */
    struct span spans[]; /* those, and then itself */
};

struct known_names {
    GHashTable *entries;
};

struct known_names *known_names_create(void)
{
    struct known_names *names = g_new(struct known_names, 1);
    names->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return names;
}

void known_names_destroy(struct known_names *names)
{
    g_hash_table_destroy(names->entries);
    g_free(names);
}

static const char *keep(GStringChunk *strings, const char *string)
{
    return string ? g_string_chunk_insert_const(strings, string) : NULL;
}

void known_names_add(struct known_names *names, const GArray *spans, GStringChunk *strings)
{
    for (guint i = 0, calls = 0; i < spans->len; i++) {
        const struct span *span = &g_array_index(spans, struct span, i);
        if (span->start == span->end) {
            calls++;
            continue;
        }
        struct entry *entry = g_hash_table_lookup(names->entries, &span->end);
        uint64_t start =
            entry ? MIN(span->start, entry->spans[entry->call_count].start) : span->start;
        if (!entry || entry->call_count < calls) {
            entry = g_malloc(sizeof(*entry) + (calls + 1) * sizeof(*span));
            *entry = (struct entry){ span->end, calls };
            for (guint j = 0; j <= calls; j++) {
                entry->spans[j] = (span - calls)[j];
                entry->spans[j].name = keep(strings, entry->spans[j].name);
                entry->spans[j].inlined = keep(strings, entry->spans[j].inlined);
            }
            g_hash_table_add(names->entries, entry);
        }
        entry->spans[entry->call_count].start = start;
        calls = 0;
    }
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return ORDER(a->end, b->end);
}

GString *known_names_pack(const struct known_names *names)
{
    g_autoptr(GList) entries = g_list_sort(g_hash_table_get_keys(names->entries), compare_entries);
    struct span_packer packer;
    span_packer_init(&packer);
    for (GList *link = entries; link; link = link->next) {
        const struct entry *entry = link->data;
        uint64_t start = MAX(entry->spans[entry->call_count].start, packer.previous.end);
        for (guint i = 0; i <= entry->call_count; i++) {
            struct span span = entry->spans[i];
            span.start = start;
            span.end = i < entry->call_count ? start : entry->end;
            span_packer_add(&packer, &span);
        }
    }
    return span_packer_finish(&packer);
}
