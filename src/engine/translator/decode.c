/* Finds an instruction's shape by its leading bytes: prefixes, opcode, ModRM and SIB. No such key
 * is the start of another, so any key that matches is the right one. */
#include "engine/ledger.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"
#include "engine/translator/instruction.h"

enum {
    FIRST_SLOTS_LOG2 = 12,
    MARKER_LENGTH = 7
};

struct slot {
    uint64_t low, high; /* the key, padded with zeros, and its length in the last byte */
    struct shape *shape;
};

static struct slot *slots;
static unsigned slots_log2;
static size_t slots_used;

/* By an instruction's first two bytes, the key lengths that have been seen: bit n for n + 1. */
static uint16_t key_lengths[1 << 16];

static inline struct slot key_of(const uint8_t bytes[static 16], unsigned length)
{
    uint64_t words[2];
    __builtin_memcpy(words, bytes, sizeof(words));
    uint64_t tag = (uint64_t)length << 56;
    if (length <= 8)
        return (struct slot){ words[0] & (UINT64_MAX >> (64 - 8 * length)), tag };
    return (struct slot){ words[0], (words[1] & (UINT64_MAX >> (128 - 8 * length))) | tag };
}

/* The slot that holds a key, or the empty one where it belongs. */
static inline struct slot *slot_for(struct slot key)
{
    size_t mask = ((size_t)1 << slots_log2) - 1;
    size_t index = hash_bits(key.low + key.high, slots_log2);
    while (slots[index].shape && (slots[index].low != key.low || slots[index].high != key.high))
        index = (index + 1) & mask;
    return &slots[index];
}

static void grow(void)
{
    struct slot *old = slots;
    size_t old_count = old ? (size_t)1 << slots_log2 : 0;
    slots_log2 = old ? slots_log2 + 2 : FIRST_SLOTS_LOG2;
    slots = memory_map(sizeof(*slots) << slots_log2);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].shape)
            *slot_for(old[i]) = old[i];
    }
    if (old)
        memory_unmap(old, old_count * sizeof(*old));
}

static struct shape *learn(const uint8_t bytes[static 16])
{
    static struct shape invalid;
    struct shape described;
    shape_describe(bytes, &described);
    if (described.traits & TRAIT_INVALID) { /* data after a call that never returns is common */
        if (!invalid.length)
            invalid = described;
        return &invalid;
    }
    struct shape *shape = memory_allocate(sizeof(*shape));
    *shape = described;
    if (!shape->key_length)
        return shape;
    if (++slots_used * 4 > (size_t)3 << slots_log2)
        grow();
    struct slot key = key_of(bytes, shape->key_length);
    key.shape = shape;
    *slot_for(key) = key;
    return shape;
}

static inline struct shape *find_shape(const uint8_t bytes[static 16])
{
    uint16_t *lengths = &key_lengths[bytes[0] << 8 | bytes[1]];
    for (unsigned left = *lengths; left; left &= left - 1) {
        struct shape *shape = slot_for(key_of(bytes, __builtin_ctz(left) + 1))->shape;
        if (shape)
            return shape;
    }
    /* After a one-byte key the second byte can be anything, so the hint may only be missing. */
    struct shape *shape = slots ? slot_for(key_of(bytes, 1))->shape : NULL;
    if (!shape)
        shape = learn(bytes);
    *lengths |= shape->key_length ? 1U << (shape->key_length - 1) : 0;
    return shape;
}

/* The one case in which a displacement decides. */
static inline struct shape *shape_of(const uint8_t bytes[static 16])
{
    static struct shape marker;
    struct shape *shape = find_shape(bytes);
    if (shape->kind != KIND_NOP || shape->length != MARKER_LENGTH)
        return shape;
    uint32_t displacement;
    __builtin_memcpy(&displacement, bytes + shape->displacement_offset, sizeof(displacement));
    if (displacement < LEDGER_MARKER_BEGIN || displacement > LEDGER_MARKER_PROBE)
        return shape;
    if (!marker.length) {
        marker = *shape;
        marker.kind = KIND_MARKER;
    }
    return &marker;
}

bool instruction_decode(uintptr_t address, uintptr_t limit, struct instruction *ret)
{
    size_t available = limit - address;
    ret->address = address;
    if (available >= sizeof(ret->bytes)) {
        __builtin_memcpy(ret->bytes, (const void *)address, sizeof(ret->bytes));
        ret->shape = shape_of(ret->bytes);
        return true;
    }
    memset(ret->bytes, 0, sizeof(ret->bytes));
    memcpy(ret->bytes, (const void *)address, available);
    ret->shape = shape_of(ret->bytes);
    return ret->shape->length <= available && !(ret->shape->traits & TRAIT_INVALID);
}
