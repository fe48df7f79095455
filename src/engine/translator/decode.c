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
static unsigned slots_log2, longest_key;
static size_t slots_used;

/* What was last found with an opcode and the byte after it, both counted from the opcode. */
struct guess {
    uint8_t key_length : 4, length : 4;
};
static struct guess guesses[2][1 << 16]; /* the second after 0F */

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
    longest_key = larger(longest_key, shape->key_length);
    *slot_for(key) = key;
    return shape;
}

static struct shape *search(const uint8_t bytes[static 16])
{
    for (unsigned length = 1; length <= longest_key; length++) {
        struct shape *shape = slot_for(key_of(bytes, length))->shape;
        if (shape)
            return shape;
    }
    return learn(bytes);
}

/* Passes over the usual bytes before an opcode, without a branch. */
static inline struct guess *guess_for(const uint8_t bytes[static 16], unsigned *passed)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof(word));
    unsigned count = ((uint8_t)word == 0x66) | (((uint8_t)word | 1) == 0xf3);
    count += (word >> 8 * count & 0xf0) == 0x40;
    bool escaped = (uint8_t)(word >> 8 * count) == 0x0f;
    *passed = count + escaped;
    return &guesses[escaped][__builtin_bswap16(word >> 8 * *passed)];
}

/* A shape is two cache misses away. The length comes from the guess, which a branch confirms, so
 * that the CPU can start on the next instruction meanwhile. */
static inline void find_shape(struct instruction *instruction)
{
    const uint8_t *bytes = instruction->bytes;
    unsigned passed;
    struct guess *guess = guess_for(bytes, &passed);
    unsigned length = passed + guess->length;
    instruction->length = length;
    __asm__("" : "+r"(length)); /* or gcc would store the shape's length, as the same thing */
    struct shape *shape =
        guess->key_length
            ? slot_for(key_of(bytes, smaller(passed + guess->key_length, LONGEST_INSTRUCTION)))
                  ->shape
            : NULL;
    if (__builtin_expect(!shape || shape->length != length, 0)) {
        shape = shape ?: search(bytes);
        instruction->length = shape->length;
        if (shape->key_length > passed)
            *guess = (struct guess){ shape->key_length - passed, shape->length - passed };
    }
    instruction->shape = shape;
}

/* The one case in which a displacement decides. */
static struct shape *tell_marker_from_nop(const struct instruction *nop)
{
    static struct shape marker;
    uint32_t displacement;
    __builtin_memcpy(&displacement, nop->bytes + nop->shape->displacement_offset,
                     sizeof(displacement));
    if (displacement < LEDGER_MARKER_BEGIN || displacement > LEDGER_MARKER_PROBE)
        return nop->shape;
    if (!marker.length) {
        marker = *nop->shape;
        marker.kind = KIND_MARKER;
    }
    return &marker;
}

bool instruction_decode(uintptr_t address, uintptr_t limit, struct instruction *ret)
{
    size_t available = limit - address;
    bool ample = available >= sizeof(ret->bytes);
    ret->address = address;
    if (ample) {
        __builtin_memcpy(ret->bytes, (const void *)address, sizeof(ret->bytes));
    } else {
        memset(ret->bytes, 0, sizeof(ret->bytes));
        memcpy(ret->bytes, (const void *)address, available);
    }
    find_shape(ret);
    if (ret->shape->kind == KIND_NOP && ret->length == MARKER_LENGTH)
        ret->shape = tell_marker_from_nop(ret);
    return ample || (ret->length <= available && !(ret->shape->traits & TRAIT_INVALID));
}
