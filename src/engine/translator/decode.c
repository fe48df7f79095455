/* Finds an instruction's shape, by guessing how long its key is. */
#include "engine/ledger.h"
#include "engine/support/text.h"
#include "engine/translator/shapes.h"

enum {
    MARKER_LENGTH = 7
};

static const struct shape *search(const uint8_t bytes[static 16])
{
    for (uint32_t lengths = shape_table.shared->key_lengths; lengths; lengths &= lengths - 1) {
        const struct shape *shape = shapes_find(shape_key_of(bytes, __builtin_ctz(lengths)));
        if (shape)
            return shape;
    }
    return shapes_learn(bytes);
}

/* Passes over the usual bytes before an opcode, without a branch. */
static inline struct shape_guess *guess_for(const uint8_t bytes[static 16], unsigned *passed)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof(word));
    unsigned count = ((uint8_t)word == 0x66) | (((uint8_t)word | 1) == 0xf3);
    count += (word >> 8 * count & 0xf0) == 0x40;
    bool escaped = (uint8_t)(word >> 8 * count) == 0x0f;
    *passed = count + escaped;
    return &shape_table.shared->guesses[escaped][__builtin_bswap16(word >> 8 * *passed)];
}

/* A shape is two cache misses away. The length comes from the guess, which a branch confirms, so
 * that the CPU can start on the next instruction meanwhile. */
static inline void find_shape(struct instruction *instruction)
{
    const uint8_t *bytes = instruction->bytes;
    unsigned passed;
    struct shape_guess *place = guess_for(bytes, &passed), guess;
    __atomic_load(place, &guess, __ATOMIC_RELAXED);
    unsigned length = passed + guess.length;
    instruction->length = length;
    __asm__("" : "+r"(length)); /* or gcc would store the shape's length, as the same thing */
    const struct shape *shape =
        guess.key_length ? shapes_find(shape_key_of(
                               bytes, smaller(passed + guess.key_length, LONGEST_INSTRUCTION)))
                         : NULL;
    if (__builtin_expect(!shape || shape->length != length, 0)) {
        shape = shape ?: search(bytes);
        instruction->length = shape->length;
        if (shape->key_length > passed)
            *place = (struct shape_guess){ shape->key_length - passed, shape->length - passed };
    }
    instruction->shape = shape;
}

/* The one case in which a displacement decides. */
static const struct shape *tell_marker_from_nop(const struct instruction *nop)
{
    static const struct shape *marker;
    uint32_t displacement;
    __builtin_memcpy(&displacement, nop->bytes + nop->shape->displacement_offset,
                     sizeof(displacement));
    if (displacement < LEDGER_MARKER_BEGIN || displacement > LEDGER_MARKER_PROBE)
        return nop->shape;
    if (!marker) {
        struct shape changed = *nop->shape;
        changed.kind = KIND_MARKER;
        marker = shapes_keep_apart(&changed);
    }
    return marker;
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
