#include "engine/translator/shapes.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/support/memory.h"

_Static_assert(LEDGER_SHAPES >= sizeof(struct ledger_header) &&
                   LEDGER_SHAPES + sizeof(struct shared_shapes) <= LEDGER_PROCESSES,
               "layout");

struct shape_table shape_table;

static uint32_t *numbers; /* by serial, and plus 1; 0 until the shape is logged */
static size_t number_capacity = SHARED_SHAPES + PAGE, serial_count = SHARED_SHAPES;

void shapes_init(int ledger_descriptor)
{
    struct shared_shapes *shared = ledger_map(ledger_descriptor, LEDGER_SHAPES, sizeof(*shared));
    shape_table = (struct shape_table){ shared, shared->slots, SHARED_SLOTS_LOG2 };
    numbers = memory_map(number_capacity * sizeof(*numbers));
}

/* If two processes add the same key at once, it has two shapes that are alike. */
static void insert(const struct known_shape *known)
{
    size_t mask = ((size_t)1 << shape_table.slots_log2) - 1;
    uint64_t hash = shape_hash(known->key);
    uint64_t distance = (uintptr_t)known - (uintptr_t)shape_table.shared;
    int64_t slot = (int64_t)(distance << TAG_BITS | (uint16_t)hash);
    for (size_t i = hash >> TAG_BITS;
         !atomic_compare_exchange_strong(&shape_table.slots[i], &(int64_t){ 0 }, slot);)
        i = (i + 1) & mask;
}

static void grow(void)
{
    _Atomic int64_t *old = shape_table.slots;
    size_t old_count = (size_t)1 << shape_table.slots_log2++;
    shape_table.slots = memory_map(2 * old_count * sizeof(*old));
    for (size_t i = 0; i < old_count; i++) {
        if (old[i])
            insert(shape_in_slot(old[i]));
    }
    if (old != shape_table.shared->slots)
        memory_unmap(old, old_count * sizeof(*old));
}

static struct known_shape *keep_own(const struct shape *shape)
{
    struct known_shape *known = memory_allocate(sizeof(*known));
    numbers = memory_make_room(numbers, &number_capacity, serial_count, sizeof(*numbers));
    known->shape = *shape;
    known->shape.serial = serial_count++;
    return known;
}

const struct shape *shapes_keep_apart(const struct shape *shape)
{
    return &keep_own(shape)->shape;
}

static struct known_shape *keep(const struct shape *shape)
{
    struct shared_shapes *shared = shape_table.shared;
    bool shares = shape_table.slots == shared->slots;
    uint32_t serial = shares ? shared->claimed++ : SHARED_SHAPES;
    if (serial < SHARED_SHAPES) {
        shared->known[serial].shape = *shape;
        shared->known[serial].shape.serial = serial;
        return &shared->known[serial];
    }
    while (shape_table.slots == shared->slots || serial_count * 4 > (size_t)3
                                                                        << shape_table.slots_log2)
        grow();
    return keep_own(shape);
}

const struct shape *shapes_learn(const uint8_t bytes[static 16])
{
    static const struct shape *invalid;
    struct shape described;
    shape_describe(bytes, &described);
    if (described.traits & TRAIT_INVALID) /* data after a call that never returns is common */
        return invalid = invalid ?: shapes_keep_apart(&described);
    if (!described.key_length)
        return shapes_keep_apart(&described);
    struct known_shape *known = keep(&described);
    known->key = shape_key_of(bytes, described.key_length);
    if (!(shape_table.shared->key_lengths & 1U << described.key_length))
        shape_table.shared->key_lengths |= 1U << described.key_length;
    insert(known);
    return &known->shape;
}

uint32_t shape_number(const struct instruction *instruction)
{
    const struct shape *shape = instruction->shape;
    uint32_t *number = &numbers[shape->serial];
    if (!*number) {
        const uint8_t *bytes = shape->traits & TRAIT_INVALID ? (const uint8_t *)"\x06" /* push es */
                                                             : instruction->bytes;
        *number = journal_shape(bytes, shape->length) + 1;
    }
    return *number - 1;
}
