/* The shapes that are known, by their leading bytes: prefixes, opcode, ModRM and SIB. No such key
 * is the start of another, so any key that matches is the right one.
 *
 * Learning shapes is a third of what a short program costs, so all processes of a run share them,
 * in the ledger. Once that part is full, each goes on in a table of its own. Needs the lock. */
#pragma once

#include <stdatomic.h>

#include "engine/support/sys.h"
#include "engine/translator/instruction.h"

enum {
    SHARED_SLOTS_LOG2 = 15,
    SHARED_SHAPES = 3 << (SHARED_SLOTS_LOG2 - 2),
    TAG_BITS = 16,
};

struct shape_key {
    uint64_t low, high; /* padded with zeros, and with its length in the last byte */
};

struct known_shape {
    struct shape_key key;
    struct shape shape;
};

/* What was last found with an opcode and the byte after it, both counted from the opcode. */
struct shape_guess {
    uint8_t key_length : 4, length : 4;
};

/* A slot has a shape's distance from this struct, above some bits of its hash; or 0. A shape is
 * whole before it has a slot and never changes, so a process may be killed at any time. */
struct shared_shapes {
    struct shape_guess guesses[2][1 << 16]; /* the second after 0F */
    _Atomic int64_t slots[1 << SHARED_SLOTS_LOG2];
    _Atomic uint32_t claimed, key_lengths; /* a bit for each length */
    struct known_shape known[SHARED_SHAPES];
};

extern struct shape_table {
    struct shared_shapes *shared;
    _Atomic int64_t *slots;
    unsigned slots_log2;
} shape_table;

void shapes_init(int ledger_descriptor);

/* Describes and keeps a shape that is not known. */
const struct shape *shapes_learn(const uint8_t bytes[static 16]);

/* Keeps a shape that no key leads to. */
const struct shape *shapes_keep_apart(const struct shape *shape);

/* The number that this process's log has for an instruction's shape. */
uint32_t shape_number(const struct instruction *instruction);

static inline struct shape_key shape_key_of(const uint8_t bytes[static 16], unsigned length)
{
    uint64_t words[2];
    __builtin_memcpy(words, bytes, sizeof(words));
    uint64_t last = (uint64_t)length << 56;
    if (length <= 8)
        return (struct shape_key){ words[0] & (UINT64_MAX >> (64 - 8 * length)), last };
    return (struct shape_key){ words[0], (words[1] & (UINT64_MAX >> (128 - 8 * length))) | last };
}

/* The index of the first slot to try, above the tag. */
static inline uint64_t shape_hash(struct shape_key key)
{
    return hash_bits(key.low + key.high, shape_table.slots_log2 + TAG_BITS);
}

static inline const struct known_shape *shape_in_slot(int64_t slot)
{
    return (const void *)((uintptr_t)shape_table.shared + (slot >> TAG_BITS));
}

static inline const struct shape *shapes_find(struct shape_key key)
{
    size_t mask = ((size_t)1 << shape_table.slots_log2) - 1;
    uint64_t hash = shape_hash(key);
    int64_t slot;
    for (size_t i = hash >> TAG_BITS; (slot = shape_table.slots[i]); i = (i + 1) & mask) {
        const struct known_shape *known = shape_in_slot(slot);
        if ((uint16_t)slot == (uint16_t)hash && known->key.low == key.low &&
            known->key.high == key.high)
            return &known->shape;
    }
    return NULL;
}
