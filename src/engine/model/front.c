#include "engine/model/front.h"

static size_t by_set_size(struct ledger_level shape)
{
    return align_up(shape.sets * sizeof(uint32_t), 64);
}

size_t front_memory(struct ledger_level shape)
{
    return 2 * by_set_size(shape) +
           (size_t)shape.sets * shape.ways * (4 * sizeof(uint64_t) + PARTS_OF_HUGE / 8);
}

void front_init(struct front *front, struct ledger_level shape, unsigned shift, struct slot *slots,
                void *memory)
{
    size_t entries = (size_t)shape.sets * shape.ways;
    uint64_t *rings = (uint64_t *)((char *)memory + 2 * by_set_size(shape));
    *front = (struct front){
        .sets = shape.sets,
        .ways = shape.ways,
        .shift = shift,
        .slots = slots,
        .unslotted = memory,
        .ring_starts = (uint32_t *)((char *)memory + by_set_size(shape)),
        .rings = rings,
        .stamps = rings + entries,
        .keys = rings + 2 * entries,
        .next_unslotted = (uint32_t *)(rings + 3 * entries),
        .parts = (void *)(rings + 4 * entries),
    };
    slot_clear(front, slots);
    for (size_t entry = 0; shape.ways > SCANNED_WAYS && entry < entries; entry++)
        rings[entry] = stamped_way(0, entry % shape.ways);
}

size_t front_search(const struct front *front, size_t set, uint64_t key)
{
    for (size_t entry = set * front->ways, end = entry + front->ways; entry < end; entry++) {
        if (front->keys[entry] == key && front->stamps[entry])
            return entry;
    }
    return NO_ENTRY;
}

/* Stamps only grow, so the ring holds lower bounds. Its first way is the oldest if it is still no
 * newer than the second's bound; if not, it moves to where its true stamp belongs. */
size_t front_turn_ring(const struct front *front, size_t set, uint64_t now)
{
    size_t ways = front->ways;
    uint64_t *ring = front->rings + set * ways;
    for (;;) {
        size_t place = front->ring_starts[set], way = ring[place] % LEDGER_MAX_FIRST_ENTRIES;
        size_t next = front->ring_starts[set] = place + 1 == ways ? 0 : place + 1;
        uint64_t used = stamped_way(front->stamps[set * ways + way], way);
        if (used < ring[next]) {
            ring[place] = stamped_way(now, way);
            return way;
        }
        for (size_t before; ring[before = (place ? place : ways) - 1] > used; place = before)
            ring[place] = ring[before];
        ring[place] = used;
    }
}

void front_release_parts(const struct front *front, size_t entry)
{
    uint64_t *words = front->parts[entry];
    for (size_t i = 0; i < LENGTH_OF(front->parts[0]); i++) {
        for (; words[i]; words[i] &= words[i] - 1) {
            uint64_t part = i * 64 + __builtin_ctzll(words[i]);
            struct slot *slot =
                &front->slots[(front->keys[entry] * PARTS_OF_HUGE + part) % FRONT_SLOTS];
            if (slot->stamp == &front->stamps[entry])
                slot_clear(front, slot);
        }
    }
}

/* Two resident addresses share a slot: the one that had it stays resident without. */
void front_lose_slot(const struct front *front, const struct slot *slot)
{
    size_t entry = slot->stamp - front->stamps;
    if (!(front->keys[entry] & KEY_HUGE))
        front_add_unslotted(front, set_of(front->keys[entry], front->sets), entry);
}

void front_forget(struct front *front, uint64_t start, uint64_t end)
{
    for (size_t entry = 0; entry < (size_t)front->sets * front->ways; entry++) {
        unsigned shift = front->keys[entry] & KEY_HUGE ? HUGE_PAGE_SHIFT : front->shift;
        uint64_t number = KEY_NUMBER(front->keys[entry]);
        if (number >= start >> shift && number <= (end - 1) >> shift) {
            front_release(front, entry / front->ways, entry);
            front->stamps[entry] = 0;
        }
    }
}
