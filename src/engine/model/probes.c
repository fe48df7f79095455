/* Settles the first level for the accesses that translated code could not. Misses are only queued,
 * so that the program's own misses still overlap on the real CPU. */
#include "engine/model/counters.h"
#include "engine/model/faults.h"
#include "engine/model/pages.h"
#include "engine/model/sharing.h"

/* What the compiler may take for granted in one copy of this code. */
struct variant {
    enum tier tier;
    enum side side;
    unsigned ways; /* if not 0, lines are COMMON_LINE_SHIFT and the sets are a power of two */
    bool thorough; /* fills or sharing may be watched */
};

enum {
    COMMON_LINE_SHIFT = 6
};

static bool decide_size(uintptr_t address)
{
    MODEL_LOCKED;
    return page_decide_size(address);
}

INLINE bool is_huge(uintptr_t address)
{
    uint8_t size = page_size_of(address);
    return size ? size == PAGE_HUGE : decide_size(address);
}

/* While a line is on its way it has no slot, so each access to it comes here. */
static bool is_under_way(struct models *models, struct access_site *site, uintptr_t address,
                         size_t entry, bool missed, uint64_t now)
{
    uint64_t *filled_at = &models->tiers[TIER_CACHES].filled_at[entry];
    if (missed)
        *filled_at = misses_drain(models, TIER_CACHES) ? now + LEDGER_FILL_ACCESSES : 0;
    else if (now < *filled_at && (site->flags & ACCESS_LOADS))
        miss_counters(models, TIER_CACHES, site, address)[LEDGER_WAITING_LOADS]++;
    return now < *filled_at;
}

INLINE void settle(struct models *models, struct variant variant, struct access_site *site,
                   uintptr_t address, unsigned shift, uint64_t now)
{
    struct hierarchy *own = &models->tiers[variant.tier];
    const struct front *front = &own->fronts[variant.side];
    struct slot *slot = &front->slots[slot_index(address, shift)];
    uint64_t start = address >> shift << shift;
    if (slot->start == start) {
        *slot->stamp = now;
        return;
    }
    bool huge = variant.tier == TIER_TLBS && own->has_huge_pages && is_huge(address);
    uint64_t key = huge ? address >> HUGE_PAGE_SHIFT | KEY_HUGE : address >> shift;
    size_t set = variant.ways ? key & (front->sets - 1) : set_of(key, front->sets);
    bool missed;
    size_t entry =
        front_access(front, variant.ways ? variant.ways : front->ways, set, key, now, &missed);
    if (missed)
        own->queue[own->queued++] = (struct queued_miss){ site, address };
    if (variant.thorough && own->filled_at &&
        is_under_way(models, site, address, entry, missed, now))
        front_add_unslotted(front, set, entry);
    else
        front_give_slot(front, entry, slot, start, huge);
    if (own->queued == MISS_QUEUE)
        misses_drain(models, variant.tier);
}

INLINE uint64_t touch(struct models *models, struct variant variant, struct access_site *site,
                      uintptr_t address, size_t size, uint64_t clock)
{
    const struct hierarchy *own = &models->tiers[variant.tier];
    unsigned shift = variant.ways ? COMMON_LINE_SHIFT : own->fronts[variant.side].shift;
    if (variant.thorough && own->watches_sharing && (site->flags & ACCESS_STORES))
        sharing_note_write(models, site->position, address, size);
    for (uint64_t last = (address + size - 1) >> shift;;
         address = ((address >> shift) + 1) << shift) {
        settle(models, variant, site, address, shift, clock++);
        if (address >> shift == last)
            return clock;
    }
}

#define SERVER(name, ...)                                                                        \
    static uint64_t name(struct probe *probe, uintptr_t address, uint64_t clock,                 \
                         struct models *models)                                                  \
    {                                                                                            \
        struct access_site *site = probe->sites, *end = site + probe->count;                     \
        do                                                                                       \
            clock = touch(models, (struct variant){ __VA_ARGS__ }, site, address + site->offset, \
                          site->size, clock);                                                    \
        while (++site < end);                                                                    \
        return clock;                                                                            \
    }
SERVER(serve_data_lines, TIER_CACHES, SIDE_DATA, .thorough = true)
SERVER(serve_data_lines_of_8, TIER_CACHES, SIDE_DATA, 8)
SERVER(serve_data_lines_of_12, TIER_CACHES, SIDE_DATA, 12)
SERVER(serve_fetched_lines, TIER_CACHES, SIDE_FETCH)
SERVER(serve_fetched_lines_of_8, TIER_CACHES, SIDE_FETCH, 8)
SERVER(serve_data_pages, TIER_TLBS, SIDE_DATA)
SERVER(serve_fetched_pages, TIER_TLBS, SIDE_FETCH)

static uint64_t touch_data(struct models *models, enum tier tier, struct access_site *site,
                           uintptr_t address, size_t size, uint64_t clock)
{
    if (tier_has(tier, LEDGER_MODEL_FAULTS)) {
        faults_touch(models, site, address, size);
        return clock;
    }
    return touch(models, (struct variant){ tier, SIDE_DATA, .thorough = true }, site, address, size,
                 clock);
}

static uint64_t serve_faults(struct probe *probe, uintptr_t address, uint64_t clock,
                             struct models *models)
{
    faults_touch(models, probe->sites, address, probe->sites->size);
    return clock;
}

static uint64_t serve_lanes(struct probe *probe, uintptr_t address, uint64_t clock,
                            struct models *models)
{
    struct access_site *site = probe->sites;
    uint64_t mask = models->lane_mask & UINT64_MAX >> (64 - probe->lanes), packed = 0;
    while (mask) {
        unsigned lane = __builtin_ctzll(mask), run = 1;
        uint64_t offset;
        if (probe->lane_kind == LANES_INDEXED) {
            const void *indices = models->lane_indices;
            int64_t index = probe->index_size == sizeof(int32_t) ? ((const int32_t *)indices)[lane]
                                                                 : ((const int64_t *)indices)[lane];
            offset = (uint64_t)index << probe->index_shift;
            mask &= mask - 1;
        } else {
            run = ~(mask >> lane) ? __builtin_ctzll(~(mask >> lane)) : 64;
            offset = (probe->lane_kind == LANES_PACKED ? packed : lane) * site->size;
            packed += run;
            mask &= mask + (mask & -mask);
        }
        clock = touch_data(models, probe->tier, site, address + offset, (size_t)run * site->size,
                           clock);
    }
    return clock;
}

/* The ways of a first-level cache that has a variant of its own; or else 0. */
static unsigned common_ways(enum side side)
{
    const struct ledger_model *caches = tier_settings[TIER_CACHES];
    struct ledger_level shape = side == SIDE_DATA ? caches->data_first : caches->fetch_first;
    bool common =
        caches->line_shift == COMMON_LINE_SHIFT && !(shape.sets & (shape.sets - 1)) &&
        (side == SIDE_FETCH || !(caches->parts & (LEDGER_MODEL_IN_FLIGHT | LEDGER_MODEL_SHARING)));
    return common ? shape.ways : 0;
}

void probe_choose_server(struct probe *probe)
{
    enum side side = probe->sites->side;
    if (probe->lane_kind)
        probe->serve = serve_lanes;
    else if (tier_has(probe->tier, LEDGER_MODEL_FAULTS))
        probe->serve = serve_faults;
    else if (probe->tier == TIER_TLBS)
        probe->serve = side == SIDE_FETCH ? serve_fetched_pages : serve_data_pages;
    else if (side == SIDE_FETCH)
        probe->serve = common_ways(side) == 8 ? serve_fetched_lines_of_8 : serve_fetched_lines;
    else
        probe->serve = common_ways(side) == 8    ? serve_data_lines_of_8
                       : common_ways(side) == 12 ? serve_data_lines_of_12
                                                 : serve_data_lines;
}

/* Takes as many rounds at once as stay within one line or page of each operand. */
void probe_serve_repeat(struct models *models, struct probe *probe, const uintptr_t *ends,
                        uint64_t rounds, bool downwards)
{
    uint64_t size = probe->sites->size, unit = UINT64_C(1) << tier_shift(probe->tier);
    unsigned count = smaller(probe->count, 2);
    for (uint64_t left = rounds, taken; left; left -= taken) {
        uintptr_t next[2];
        taken = left;
        for (unsigned i = 0; i < count; i++) {
            next[i] = downwards ? ends[i] + left * size : ends[i] - left * size;
            uint64_t room =
                downwards ? (next[i] & (unit - 1)) + size : unit - (next[i] & (unit - 1));
            taken = smaller(taken, larger(room >> __builtin_ctzll(size), 1));
        }
        for (unsigned i = 0; i < count; i++)
            models->clock = touch_data(models, probe->tier, &probe->sites[i],
                                       downwards ? next[i] - (taken - 1) * size : next[i],
                                       taken * size, models->clock);
    }
}
