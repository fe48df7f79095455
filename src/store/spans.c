#include "store/spans.h"

enum {
    NEARBY = 8
};

void span_packer_init(struct span_packer *packer)
{
    *packer = (struct span_packer){ g_string_new(NULL), g_hash_table_new(NULL, NULL) };
}

/* A string is written out after its number when that is first used. */
static void pack_name(struct span_packer *packer, const char *name)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(packer->strings, name));
    if (!name || number) {
        pack_number(packer->bytes, number);
        return;
    }
    number = g_hash_table_size(packer->strings) + 1;
    g_hash_table_insert(packer->strings, (void *)name, GUINT_TO_POINTER(number));
    pack_number(packer->bytes, number);
    pack_string(packer->bytes, name);
}

void span_packer_add(struct span_packer *packer, const struct span *span)
{
    pack_number(packer->bytes, span->start - packer->previous.end);
    pack_number(packer->bytes, span->end - span->start);
    pack_step(packer->bytes, packer->previous.number, span->number);
    pack_name(packer, span->name);
    pack_name(packer, span->inlined);
    packer->previous = *span;
}

GString *span_packer_finish(struct span_packer *packer)
{
    g_hash_table_destroy(packer->strings);
    return packer->bytes;
}

static const char *unpack_name(struct unpacker *in, GPtrArray *strings)
{
    uint32_t number = unpack_below(in, strings->len + 1);
    if (number == strings->len)
        g_ptr_array_add(strings, (void *)unpack_string(in));
    return strings->pdata[number];
}

GArray *spans_unpack(struct unpacker *in)
{
    GArray *spans = g_array_new(false, false, sizeof(struct span));
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_ptr_array_add(strings, NULL);
    for (struct span span = { 0 }; in->at != in->end;) {
        if (__builtin_add_overflow(span.end, unpack_number(in), &span.start) ||
            __builtin_add_overflow(span.start, unpack_number(in), &span.end))
            unpack_fail(in);
        span.number = unpack_step(in, span.number);
        span.name = unpack_name(in, strings);
        span.inlined = unpack_name(in, strings);
        g_array_append_val(spans, span);
    }
    return spans;
}

static int compare_address(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct span *span = element;
    return (address >= span->end) - (address < span->start);
}

const struct span *spans_find(const GArray *spans, uint64_t address, guint *hint)
{
    if (!spans || !spans->len)
        return NULL;
    const struct span *all = (const struct span *)spans->data;
    for (guint i = *hint; i < MIN(spans->len, *hint + NEARBY) && all[i].start <= address; i++) {
        if (address < all[i].end)
            return &all[*hint = i];
    }
    const struct span *found = bsearch(&address, all, spans->len, sizeof(*all), compare_address);
    if (found)
        *hint = found - all;
    return found;
}
