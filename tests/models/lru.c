/* The engine's two kinds of level against a plain LRU, on seeded random traces. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "engine/model/front.h"

enum {
    SEEDS = 200,
    ACCESSES = 6000
};

struct way {
    uint64_t key, used; /* `used` is 0 while it is empty */
};

static bool plain_access(struct way *all, struct ledger_level shape, uint64_t key, uint64_t now)
{
    struct way *set = all + KEY_NUMBER(key) % shape.sets * shape.ways, *oldest = set;
    for (struct way *way = set; way < set + shape.ways; way++) {
        if (way->used && way->key == key) {
            way->used = now;
            return true;
        }
        if (way->used < oldest->used)
            oldest = way;
    }
    *oldest = (struct way){ key, now };
    return false;
}

static struct ledger_level random_shape(GRand *random)
{
    static const uint32_t sets[] = { 1, 2, 3, 7, 16, 64, 96 };
    static const uint32_t ways[] = { 1, 2, 3, 4, 8, 9, 12, 15, 16, 17, 24, 96 };
    return (struct ledger_level){ sets[g_rand_int(random) % G_N_ELEMENTS(sets)],
                                  ways[g_rand_int(random) % G_N_ELEMENTS(ways)] };
}

/* Half are recent or next to one, and some differ only above the bits that choose a slot. */
static uint64_t next_number(GRand *random, const uint64_t *trace, size_t length, uint32_t entries)
{
    uint32_t choice = g_rand_int(random) % 8;
    if (length && choice < 4)
        return trace[length - 1 - g_rand_int(random) % MIN(length, 2 * (size_t)entries)] +
               (choice == 0);
    return 1024 + g_rand_int(random) % (2 * entries + 1) +
           (choice == 7 ? (uint64_t)(g_rand_int(random) % 4) * FRONT_SLOTS : 0);
}

typedef bool accessor(void *model, uint64_t number, uint64_t key, uint64_t now);

static void compare(GRand *random, struct ledger_level shape, bool with_huge, accessor *access,
                    void *model)
{
    uint32_t entries = shape.sets * shape.ways, hits = 0;
    g_autofree struct way *plain = g_new0(struct way, entries);
    g_autofree uint64_t *trace = g_new(uint64_t, ACCESSES);
    for (size_t i = 0; i < ACCESSES; i++) {
        trace[i] = next_number(random, trace, i, entries);
        uint64_t number = with_huge ? trace[i] * 37 : trace[i], extent = number / PARTS_OF_HUGE;
        uint64_t key = with_huge && extent % 3 == 0 ? extent | KEY_HUGE : number;
        bool hit = plain_access(plain, shape, key, i + 1);
        assert_int_equal(access(model, number, key, i + 1), hit);
        hits += hit;
    }
    assert_in_range(hits, 1, ACCESSES - 1);
}

static bool access_level(void *level, G_GNUC_UNUSED uint64_t number, uint64_t key,
                         G_GNUC_UNUSED uint64_t now)
{
    return level_access(level, key);
}

/* As translated code does, and then the engine if the probe fails. */
static bool access_front(void *model, uint64_t number, uint64_t key, uint64_t now)
{
    struct front *front = model;
    uint64_t start = number << front->shift;
    struct slot *slot = &front->slots[slot_index(start, front->shift)];
    if (slot->start == start) {
        *slot->stamp = now;
        return true;
    }
    bool missed;
    size_t entry = front_access(front, front->ways, set_of(key, front->sets), key, now, &missed);
    front_give_slot(front, entry, slot, start, key & KEY_HUGE);
    return !missed;
}

static void levels_are_lru(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct ledger_level shape = random_shape(random);
        g_autofree void *memory = g_malloc0(level_memory(shape));
        struct level level;
        level_init(&level, shape, memory);
        compare(random, shape, seed % 2, access_level, &level);
    }
}

static void fronts_are_lru(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct ledger_level shape = random_shape(random);
        g_autofree void *memory = g_malloc0(front_memory(shape));
        g_autofree struct slot *slots = g_new0(struct slot, FRONT_SLOTS);
        bool with_huge = seed % 2;
        struct front front;
        front_init(&front, shape, with_huge ? SMALL_PAGE_SHIFT : 6, slots, memory);
        compare(random, shape, with_huge, access_front, &front);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_are_lru),
        cmocka_unit_test(fronts_are_lru),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
