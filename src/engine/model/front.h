/* A first-level cache or TLB, under true LRU, whose hits translated code handles by itself.
 *
 * A direct-mapped table of slots holds resident lines or pages only. A probe that finds its address
 * there just writes the clock to the entry's stamp. All else comes here, and a miss evicts the
 * entry of its set with the oldest stamp. */
#pragma once

#include "engine/model/level.h"
#include "engine/support/sys.h"

enum {
    FRONT_SLOTS = 1 << 16,
    SCANNED_WAYS = 16, /* wider sets keep a ring */
    SMALL_PAGE_SHIFT = 12,
    HUGE_PAGE_SHIFT = 21,
    PARTS_OF_HUGE = 1 << (HUGE_PAGE_SHIFT - SMALL_PAGE_SHIFT),
};

/* In a key: one entry that may have PARTS_OF_HUGE slots. */
#define KEY_HUGE (UINT64_C(1) << 62)
#define NO_ENTRY SIZE_MAX

struct slot {
    uint64_t start;  /* address; in an empty slot, one that belongs to another slot */
    uint64_t *stamp; /* NULL in an empty slot */
};

struct front {
    uint32_t sets, ways;
    unsigned shift;
    struct slot *slots;

    /* By set. */
    uint32_t *unslotted; /* starts a list of the small entries that have no slot; each plus 1 */
    uint32_t *ring_starts;

    /* By entry. */
    uint64_t *rings;  /* stamps as they were last seen, with their ways, from the oldest up */
    uint64_t *stamps; /* 0 if it is empty */
    uint64_t *keys;
    uint32_t *next_unslotted;
    uint64_t (*parts)[PARTS_OF_HUGE / 64]; /* which slots a huge page may have */
};

/* Not counting the slots. Both must be zeroed. */
size_t front_memory(struct ledger_level shape);
void front_init(struct front *front, struct ledger_level shape, unsigned shift, struct slot *slots,
                void *memory);

/* Drops what overlaps a range of addresses. */
void front_forget(struct front *front, uint64_t start, uint64_t end);

/* The rare parts of what follows. */
size_t front_search(const struct front *front, size_t set, uint64_t key);
size_t front_turn_ring(const struct front *front, size_t set, uint64_t now);
void front_release_parts(const struct front *front, size_t entry);
void front_lose_slot(const struct front *front, const struct slot *slot);

static inline size_t slot_index(uint64_t address, unsigned shift)
{
    return address >> shift & (FRONT_SLOTS - 1);
}

static inline void slot_clear(const struct front *front, struct slot *slot)
{
    *slot = (struct slot){ (uint64_t)(slot == front->slots) << front->shift };
}

/* One number that orders ways by their stamps. */
static inline uint64_t stamped_way(uint64_t stamp, size_t way)
{
    return stamp * LEDGER_MAX_FIRST_ENTRIES + way;
}

/* Without branches, since no CPU could predict them, and in three chains that run side by side. */
static inline __attribute__((always_inline)) size_t oldest_way(const uint64_t *stamps, size_t ways)
{
    uint64_t oldest[3] = { UINT64_MAX, UINT64_MAX, UINT64_MAX };
#pragma GCC unroll 16
    for (size_t way = 0; way < ways; way++)
        oldest[way % 3] = smaller(oldest[way % 3], stamped_way(stamps[way], way));
    __asm__("" : "+r"(oldest[0]), "+r"(oldest[1]), "+r"(oldest[2])); /* or gcc joins them again */
    return smaller(smaller(oldest[0], oldest[1]), oldest[2]) % LEDGER_MAX_FIRST_ENTRIES;
}

static inline void front_add_unslotted(const struct front *front, size_t set, size_t entry)
{
    front->next_unslotted[entry] = front->unslotted[set];
    front->unslotted[set] = entry + 1;
}

static inline size_t front_take_unslotted(const struct front *front, size_t set, uint64_t key)
{
    for (uint32_t *link = &front->unslotted[set]; *link; link = &front->next_unslotted[*link - 1]) {
        size_t entry = *link - 1;
        if (front->keys[entry] == key) {
            *link = front->next_unslotted[entry];
            return entry;
        }
    }
    return NO_ENTRY;
}

static inline void front_release(const struct front *front, size_t set, size_t entry)
{
    struct slot *slot = &front->slots[front->keys[entry] & (FRONT_SLOTS - 1)];
    if (front->keys[entry] & KEY_HUGE)
        front_release_parts(front, entry);
    else if (slot->stamp == &front->stamps[entry])
        slot_clear(front, slot);
    else if (front->stamps[entry])
        front_take_unslotted(front, set, front->keys[entry]);
}

/* For an address whose slot does not hold it: stamps the key's entry, which on a miss takes the
 * place of the oldest. The caller then gives it a slot or adds it as unslotted. `ways` is the
 * front's, where the compiler may know it. */
static inline __attribute__((always_inline)) size_t front_access(const struct front *front,
                                                                 size_t ways, size_t set,
                                                                 uint64_t key, uint64_t now,
                                                                 bool *missed)
{
    size_t entry =
        key & KEY_HUGE ? front_search(front, set, key) : front_take_unslotted(front, set, key);
    if ((*missed = entry == NO_ENTRY)) {
        entry = set * ways + (ways <= SCANNED_WAYS ? oldest_way(front->stamps + set * ways, ways)
                                                   : front_turn_ring(front, set, now));
        front_release(front, set, entry);
        front->keys[entry] = key;
    }
    front->stamps[entry] = now;
    return entry;
}

/* Lets probes of `start` hit. */
static inline void front_give_slot(const struct front *front, size_t entry, struct slot *slot,
                                   uint64_t start, bool huge)
{
    if (slot->stamp)
        front_lose_slot(front, slot);
    *slot = (struct slot){ start, &front->stamps[entry] };
    if (huge) {
        size_t part = start >> SMALL_PAGE_SHIFT & (PARTS_OF_HUGE - 1);
        front->parts[entry][part / 64] |= UINT64_C(1) << part % 64;
    }
}
