/* Takes first-level misses through the other levels, and charges them. */
#include "engine/model/counters.h"
#include "engine/model/model.h"
#include "engine/model/objects.h"
#include "engine/model/strides.h"

enum {
    NEAR_LINES = 2,
    LINE_REGION_SHIFT = 12,
    PAGE_REGION_SHIFT = 21
};

static const enum ledger_record_type record_types[TIERS][SIDES] = {
    [TIER_CACHES] = { LEDGER_DATA_MISSES, LEDGER_FETCH_MISSES },
    [TIER_TLBS] = { LEDGER_DATA_TLB_MISSES, LEDGER_FETCH_TLB_MISSES },
};

static uint32_t find_counters(enum tier tier, struct access_site *site, uintptr_t address,
                              bool has_objects)
{
    uint32_t object = has_objects ? object_obtain(address) : LEDGER_NONE;
    uint32_t first =
        counters_for(record_types[tier][site->side], site->position, object, LEDGER_MISS_COUNTERS);
    __atomic_store_n(&site->last_counters, (uint64_t)object << 32 | (first + 1), __ATOMIC_RELAXED);
    return first;
}

INLINE uint64_t *counters_of(struct models *models, enum tier tier, struct access_site *site,
                             uintptr_t address)
{
    bool has_objects = site->side == SIDE_DATA && models->tiers[tier].has_objects;
    uint64_t last = __atomic_load_n(&site->last_counters, __ATOMIC_RELAXED);
    if (last && (!has_objects || last >> 32 == object_at(address)))
        return models->slab + (uint32_t)last - 1;
    return models->slab + find_counters(tier, site, address, has_objects);
}

uint64_t *miss_counters(struct models *models, enum tier tier, struct access_site *site,
                        uintptr_t address)
{
    return counters_of(models, tier, site, address);
}

/* Whether a miss is next to the last one in its region, or goes on from the region beside it. */
INLINE bool follows_recent_miss(uint64_t *recent, uint64_t number, unsigned region_shift,
                                uint64_t reach)
{
    uint64_t *own = &recent[(number >> region_shift) % RECENT_MISSES], last = *own;
    uint64_t below = recent[((number - 1) >> region_shift) % RECENT_MISSES];
    uint64_t above = recent[((number + 1) >> region_shift) % RECENT_MISSES];
    *own = number;
    return (number - last + reach <= 2 * reach) | (below == number - 1) | (above == number + 1);
}

/* The length of a stride that repeats the site's last one, or else UINT32_MAX. The state is the low
 * half of its last missed address, and its last stride. */
INLINE uint32_t repeated_stride(uint64_t *state, uintptr_t address)
{
    uint32_t stride = address - *state, last_stride = *state >> 32;
    *state = (uint64_t)stride << 32 | (uint32_t)address;
    return ((int32_t)stride < 0 ? -stride : stride) | -(uint32_t)(stride != last_stride);
}

INLINE void charge(uint64_t *level_counters, bool streamed, bool loads)
{
    level_counters[LEDGER_FIRST_MISSES]++;
    level_counters[LEDGER_FIRST_STREAMED] += streamed;
    level_counters[LEDGER_FIRST_LOAD_MISSES] += loads;
}

/* Returns whether a prefetcher could have seen it coming. */
INLINE bool charge_first(struct hierarchy *own, unsigned index, unsigned shift, bool hit_second,
                         uint64_t *counters)
{
    struct queued_miss miss = own->queue[index];
    unsigned region_shift = LINE_REGION_SHIFT - shift;
    uint64_t line = miss.address >> shift, *recent = own->recent_misses[miss.site->side];
    uint64_t last_in_region = recent[(line >> region_shift) % RECENT_MISSES];
    bool is_near = follows_recent_miss(recent, line, region_shift, NEAR_LINES);
    uint32_t stride = repeated_stride(&counters[LEDGER_LAST_MISS], miss.address);
    bool streamed =
        is_near | (stride <= LEDGER_LONGEST_STRIDE) | ((miss.site->flags & ACCESS_PREFETCHES) != 0);
    charge(counters + LEDGER_FIRST_MISSES, streamed, miss.site->flags & ACCESS_LOADS);
    /* One test passes over no stride, a stride of 0 and one of a line. */
    if (__builtin_expect((int32_t)(stride & ~(1U << shift)) > 0, 0) &&
        (!is_near || last_in_region == line || !(stride >> shift)))
        strides_count(own, index, stride, hit_second, counters);
    return streamed;
}

/* Returns a bit for each queued miss that goes on. The third level is too large for the real
 * caches, so its sets are fetched now for later. */
static uint64_t pass_second_cache(const struct hierarchy *own, unsigned shift)
{
    const struct level second = own->second, third = own->third;
    uint64_t missed = 0;
    for (unsigned i = 0, count = own->queued; i < count; i++) {
        uint64_t line = own->queue[i].address >> shift;
        if (level_access(&second, line))
            continue;
        missed |= UINT64_C(1) << i;
        if (third.sets)
            level_prefetch(&third, line);
    }
    return missed;
}

static bool pass_lines(struct hierarchy *own, uint64_t *const *counters)
{
    unsigned shift = own->fronts[SIDE_DATA].shift, count = own->queued;
    uint64_t went_on = pass_second_cache(own, shift);
    bool streamed[MISS_QUEUE];
    for (unsigned i = 0; i < count; i++)
        streamed[i] = charge_first(own, i, shift, !(went_on >> i & 1), counters[i]);
    const struct level third = own->third;
    for (uint64_t left = went_on; left; left &= left - 1) {
        unsigned i = __builtin_ctzll(left);
        charge(counters[i] + LEDGER_SECOND_MISSES, streamed[i],
               own->queue[i].site->flags & ACCESS_LOADS);
        if (third.sets && !level_access(&third, own->queue[i].address >> shift)) {
            counters[i][LEDGER_THIRD_MISSES]++;
            counters[i][LEDGER_THIRD_STREAMED] += streamed[i];
        }
    }
    return count && went_on >> (count - 1);
}

/* Copies, which the compiler need not read again after each store to a counter. */
struct levels {
    struct level second, third;
    unsigned shift;
};

INLINE bool is_first_touch(uintptr_t address)
{
    struct page *page = page_obtain(address);
    return !(page->state & PAGE_TOUCHED) &&
           !(__atomic_fetch_or(&page->state, PAGE_TOUCHED, __ATOMIC_RELAXED) & PAGE_TOUCHED);
}

INLINE bool pass_page(struct hierarchy *own, const struct levels *levels, struct queued_miss miss,
                      uint64_t *counters)
{
    bool huge = own->has_huge_pages && page_size_of(miss.address) == PAGE_HUGE;
    unsigned shift = huge ? HUGE_PAGE_SHIFT : levels->shift;
    uint64_t number = miss.address >> shift;
    bool loads = miss.site->flags & ACCESS_LOADS;
    bool streamed = follows_recent_miss(own->recent_misses[miss.site->side], number,
                                        PAGE_REGION_SHIFT - SMALL_PAGE_SHIFT, 1);
    charge(counters + LEDGER_FIRST_MISSES, streamed, loads);
    bool hit_if_huge = level_access(&levels->third, miss.address >> HUGE_PAGE_SHIFT);
    if (level_access(&levels->second, number | (huge ? KEY_HUGE : 0)))
        return false;
    charge(counters + LEDGER_SECOND_MISSES, streamed, loads);
    counters[LEDGER_SECOND_MISSES_IF_HUGE] += !hit_if_huge || shift == HUGE_PAGE_SHIFT;
    counters[LEDGER_TRAPS] += is_first_touch(number << shift);
    return true;
}

static bool pass_pages(struct hierarchy *own, uint64_t *const *counters)
{
    const struct levels levels = { own->second, own->third, own->fronts[SIDE_DATA].shift };
    bool went_on = false;
    for (unsigned i = 0, count = own->queued; i < count; i++)
        went_on = pass_page(own, &levels, own->queue[i], counters[i]);
    return went_on;
}

/* Short passes let the real CPU overlap its own misses. */
bool misses_drain(struct models *models, enum tier tier)
{
    struct hierarchy *own = &models->tiers[tier];
    uint64_t *counters[MISS_QUEUE];
    for (unsigned i = 0, count = own->queued; i < count; i++)
        __builtin_prefetch(page_find(own->queue[i].address));
    for (unsigned i = 0, count = own->queued; i < count; i++) {
        counters[i] = counters_of(models, tier, own->queue[i].site, own->queue[i].address);
        __builtin_prefetch(counters[i]);
    }
    bool went_on = tier == TIER_CACHES ? pass_lines(own, counters) : pass_pages(own, counters);
    own->drained += own->queued;
    own->queued = 0;
    return went_on;
}

static void forget_range(struct level *level, uint64_t first, uint64_t last, uint64_t flag)
{
    if (last - first < level->sets) {
        for (uint64_t number = first; number <= last; number++)
            level_forget(level, number | flag);
        return;
    }
    for (size_t i = 0; i < (size_t)level->sets * level->ways; i++) {
        if (level->keys[i] > (first | flag) && level->keys[i] <= (last | flag) + 1)
            level_forget(level, level->keys[i] - 1);
    }
}

void tlbs_forget(struct models *models, uintptr_t start, uintptr_t end)
{
    struct hierarchy *own = &models->tiers[TIER_TLBS];
    unsigned shift = tier_shift(TIER_TLBS);
    for (size_t side = 0; side < SIDES; side++)
        front_forget(&own->fronts[side], start, end);
    forget_range(&own->second, start >> shift, (end - 1) >> shift, 0);
    forget_range(&own->second, start >> HUGE_PAGE_SHIFT, (end - 1) >> HUGE_PAGE_SHIFT, KEY_HUGE);
}
