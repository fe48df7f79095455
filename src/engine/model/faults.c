#include "engine/model/faults.h"

#include <sys/resource.h>

#include "engine/model/counters.h"
#include "engine/model/objects.h"
#include "engine/space/access.h"

enum {
    LOCKED_LINE = 64
};

struct usage thread_usage(void)
{
    struct rusage usage;
    usage.ru_minflt = usage.ru_majflt = usage.ru_nvcsw = 0;
    sys(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (struct usage){ usage.ru_minflt, usage.ru_majflt, usage.ru_nvcsw };
}

void faults_charge(struct models *models, uint32_t position, uintptr_t address, struct usage before,
                   struct usage after)
{
    if (after.minor_faults == before.minor_faults && after.major_faults == before.major_faults)
        return;
    bool named = tier_has(TIER_TLBS, LEDGER_MODEL_OBJECTS) && address >= PAGE;
    uint64_t *counters = models->slab + counters_for(LEDGER_FAULTS, position,
                                                     named ? object_obtain(address) : LEDGER_NONE,
                                                     LEDGER_FAULT_COUNTERS);
    counters[LEDGER_MINOR_FAULTS] += after.minor_faults - before.minor_faults;
    counters[LEDGER_MAJOR_FAULTS] += after.major_faults - before.major_faults;
}

/* False if the program will fault there by itself. */
static bool touch_page(struct models *models, const struct access_site *site, uintptr_t address)
{
    bool stores = site->flags & ACCESS_STORES;
    const struct front *front = &models->tiers[TIER_TLBS].fronts[stores ? SIDE_FETCH : SIDE_DATA];
    struct slot *slot = &front->slots[slot_index(address, SMALL_PAGE_SHIFT)];
    if (slot->start == align_down(address, PAGE))
        return true;
    struct page *page = page_obtain(address);
    uint8_t needed = PAGE_TOUCHED | (stores ? PAGE_WRITTEN : 0);
    if (~page->state & needed) {
        uintptr_t word;
        struct usage before = thread_usage();
        if (!(stores ? guest_touch_for_write(address)
                     : guest_read_word(&word, align_down(address, 8))))
            return false;
        faults_charge(models, site->position, address, before, thread_usage());
        __atomic_fetch_or(&page->state, needed, __ATOMIC_RELAXED);
    }
    *slot = (struct slot){ align_down(address, PAGE), &models->unread_stamp };
    return true;
}

void faults_touch(struct models *models, const struct access_site *site, uintptr_t address,
                  size_t size)
{
    if ((site->flags & ACCESS_LOCKS) && address % LOCKED_LINE + size > LOCKED_LINE)
        models->slab[counters_for(LEDGER_SPLIT_LOCKS, site->position, LEDGER_NONE, 1)]++;
    for (uintptr_t at = address; at - address < size; at = align_down(at, PAGE) + PAGE)
        touch_page(models, site, at);
}

void faults_touch_ahead(struct models *models, const struct access_site *site, uintptr_t address,
                        uint64_t rounds, bool downwards)
{
    uint64_t size = smaller(rounds, UINT64_MAX >> 8) * site->size;
    uintptr_t at = downwards ? address + site->size - 1 : address;
    while (size && touch_page(models, site, at)) {
        uint64_t step = smaller(size, downwards ? at % PAGE + 1 : PAGE - at % PAGE);
        at += downwards ? -step : step;
        size -= step;
    }
}

void faults_forget(struct models *models, uintptr_t start, uintptr_t end)
{
    for (size_t side = 0; side < SIDES; side++) {
        const struct front *front = &models->tiers[TIER_TLBS].fronts[side];
        for (size_t i = 0; i < smaller((end - start) / PAGE, FRONT_SLOTS); i++) {
            struct slot *slot = &front->slots[slot_index(start + i * PAGE, SMALL_PAGE_SHIFT)];
            if (slot->start >= start && slot->start < end)
                slot_clear(front, slot);
        }
    }
}
