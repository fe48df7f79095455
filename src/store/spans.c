#include "store/spans.h"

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

/* firsts[i] is the first span that ends after the start of stretch i, or else the last span. */
static void build_index(const struct span *all, guint count, struct span_index *index)
{
    while (index->shift < 63 && (all[count - 1].end - all[0].start) >> index->shift >= count)
        index->shift++;
    index->firsts = g_new(guint, count + 2);
    guint stretch = 0;
    for (guint i = 0; i < count; i++) {
        while (all[i].end > all[0].start &&
               stretch <= (all[i].end - 1 - all[0].start) >> index->shift)
            index->firsts[stretch++] = i;
    }
    while (stretch < count + 2)
        index->firsts[stretch++] = count - 1;
}

const struct span *spans_find(const GArray *spans, uint64_t address, struct span_index *index)
{
    const struct span *all = spans ? (const struct span *)spans->data : NULL;
    if (!spans || !spans->len || address < all[0].start || address >= all[spans->len - 1].end)
        return NULL;
    if (!index->firsts)
        build_index(all, spans->len, index);
    uint64_t stretch = (address - all[0].start) >> index->shift;
    guint first = index->firsts[stretch];
    /* Without the branches that bsearch would mispredict. */
    for (guint count = index->firsts[stretch + 1] - first + 1; count > 1; count -= count / 2)
        first += count / 2 & -(guint)(all[first + count / 2 - 1].end <= address);
    return address >= all[first].start ? &all[first] : NULL;
}
