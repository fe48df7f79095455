#include "analysis/digest.h"

enum {
    MAX_DIGEST_SIZE = 8 << 20
};

struct entry {
    struct place place;
    uint64_t sums[];
};

struct digest {
    uint32_t *quantities;
    unsigned count;
    GArray *entries; /* NULL once they are too many */
};

struct digest *digest_create(const uint32_t *quantities, unsigned count)
{
    struct digest *digest = g_new(struct digest, 1);
    *digest = (struct digest){ g_memdup2(quantities, count * sizeof(*quantities)), count,
                               g_array_new(false, true,
                                           sizeof(struct entry) + count * sizeof(uint64_t)) };
    return digest;
}

void digest_destroy(struct digest *digest)
{
    if (!digest)
        return;
    g_clear_pointer(&digest->entries, g_array_unref);
    g_free(digest->quantities);
    g_free(digest);
}

static size_t offset_of(const struct digest *digest, size_t index)
{
    return index * (sizeof(struct entry) + digest->count * sizeof(uint64_t));
}

static struct entry *entry_at(const struct digest *digest, size_t index)
{
    return (struct entry *)(digest->entries->data + offset_of(digest, index));
}

uint64_t *digest_sums(struct digest *digest, struct place place, uint32_t *hint)
{
    if (digest->entries && offset_of(digest, digest->entries->len) > MAX_DIGEST_SIZE)
        g_clear_pointer(&digest->entries, g_array_unref);
    if (!digest->entries)
        return NULL;
    if (!*hint || entry_at(digest, *hint - 1)->place.scope != place.scope) {
        *hint = g_array_set_size(digest->entries, digest->entries->len + 1)->len;
        entry_at(digest, *hint - 1)->place = place;
    }
    return entry_at(digest, *hint - 1)->sums;
}

bool digest_has(const struct digest *digest, const uint32_t *quantities, unsigned count)
{
    if (!digest || !digest->entries)
        return false;
    for (unsigned i = 0; i < count; i++) {
        unsigned own = 0;
        while (own < digest->count && digest->quantities[own] != quantities[i])
            own++;
        if (own == digest->count)
            return false;
    }
    return true;
}

void digest_scan(const struct digest *digest, const struct value_visitor *visitor, void *context)
{
    for (guint i = 0; i < digest->entries->len; i++) {
        const struct entry *entry = entry_at(digest, i);
        for (unsigned j = 0; j < digest->count; j++)
            visitor->value(context, entry->place, digest->quantities[j], entry->sums[j]);
    }
}
