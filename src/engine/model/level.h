/* A cache or TLB behind the first level: sets of keys under true LRU. It sees only misses, so it
 * needs no help from translated code. Zeroed memory is an empty level. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "engine/ledger_model.h"
#include "engine/support/sys.h"

enum {
    PACKED_WAYS = 16
};

/* Up to PACKED_WAYS, a set is searched and reordered a word at a time. */
struct packed_set {
    uint64_t prints[2]; /* a byte of each way's key; 0 if the way is empty */
    uint64_t order;     /* way numbers from the newest up, a nibble each, xor IN_ORDER */
    uint64_t padding;
};

struct level {
    uint32_t sets, ways;
    uint64_t order_mask;
    struct packed_set *packed; /* NULL if there are more ways; then keys are kept newest first */
    uint64_t *keys;            /* plus 1, so that 0 is empty */
};

#define IN_ORDER UINT64_C(0xfedcba9876543210)

size_t level_memory(struct ledger_level shape);
void level_init(struct level *level, struct ledger_level shape, void *memory);
void level_forget(struct level *level, uint64_t key);
bool level_access_wide(uint64_t *keys, uint32_t ways, uint64_t key);

/* A key is a line or page number, perhaps with flags in its top bits. */
#define KEY_NUMBER(key) ((key) & (UINT64_MAX >> 2))

static inline size_t set_of(uint64_t key, uint32_t sets)
{
    return sets & (sets - 1) ? KEY_NUMBER(key) % sets : key & (sets - 1);
}

/* Bit 7 of each byte that is zero, and perhaps of higher bytes too. */
static inline uint64_t zero_bytes(uint64_t word)
{
    return (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
}

static inline uint64_t order_with_newest(uint64_t order, unsigned way)
{
    uint64_t others = order ^ way * UINT64_C(0x1111111111111111);
    uint64_t found =
        (others - UINT64_C(0x1111111111111111)) & ~others & UINT64_C(0x8888888888888888);
    uint64_t moved = found ^ (found - 1); /* its nibble and the newer ones */
    return (order & ~moved) | (order << 4 & moved) | way;
}

/* Must be inlined early, or gcc finds that it has no effect and drops it. */
INLINE void level_prefetch(const struct level *level, uint64_t key)
{
    size_t index = set_of(key, level->sets);
    __builtin_prefetch(&level->packed[index]);
    __builtin_prefetch(&level->keys[index * level->ways]);
    __builtin_prefetch(&level->keys[(index + 1) * level->ways - 1]);
}

/* Returns whether it was a hit. A miss brings the key in. */
static inline __attribute__((always_inline)) bool level_access(const struct level *level,
                                                               uint64_t key)
{
    size_t index = set_of(key, level->sets);
    uint64_t *keys = level->keys + index * level->ways;
    if (!level->packed)
        return level_access_wide(keys, level->ways, key);
    struct packed_set *set = &level->packed[index];
    uint64_t order = set->order ^ IN_ORDER;
    uint64_t print = hash_bits(key, 8);
    print += !print;
    uint64_t spread = print * UINT64_C(0x0101010101010101);
    uint64_t matches =
        zero_bytes(set->prints[0] ^ spread) >> 7 | zero_bytes(set->prints[1] ^ spread) >> 6;
    for (; matches; matches &= matches - 1) {
        unsigned bit = __builtin_ctzll(matches), way = bit / 8 + bit % 8 * 8;
        if (way < level->ways && keys[way] == key + 1) {
            set->order = order_with_newest(order, way) ^ IN_ORDER;
            return true;
        }
    }
    unsigned oldest = order >> (4 * (level->ways - 1)) & 15, shift = oldest % 8 * 8;
    uint64_t *prints = &set->prints[oldest / 8]; /* a whole word, which the next load can use */
    *prints = (*prints & ~(UINT64_C(0xff) << shift)) | print << shift;
    keys[oldest] = key + 1;
    set->order = ((order << 4 | oldest) & level->order_mask) ^ IN_ORDER;
    return false;
}
