#include "engine/space/space.h"

#include <sys/mman.h>

#include "engine/journal/shared.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"

/* Far from where the kernel puts anything by itself, under any stack limit. */
#define CHOSEN_TOP UINT64_C(0x500000000000)
#define CHOSEN_BOTTOM UINT64_C(0x400000000000)

static struct mapping *mappings; /* sorted, and never overlapping */
static size_t count, capacity;

static uintptr_t end_of(const void *all, size_t index)
{
    return ((const struct mapping *)all)[index].end;
}

static size_t index_from(uintptr_t address)
{
    return first_ending_after(address, count, mappings, end_of);
}

const struct mapping *space_from(uintptr_t address)
{
    size_t index = index_from(address);
    return index < count ? &mappings[index] : NULL;
}

const struct mapping *space_find(uintptr_t address)
{
    const struct mapping *mapping = space_from(address);
    return mapping && mapping->start <= address ? mapping : NULL;
}

struct ledger_frame space_name_code(uintptr_t address, uintptr_t within)
{
    const struct mapping *mapping = space_find(within);
    return (struct ledger_frame){ mapping && mapping->module ? mapping->module->number
                                                             : LEDGER_NONE,
                                  address };
}

bool space_covers(uintptr_t start, uintptr_t end)
{
    for (size_t i = index_from(start); i < count && start < end && mappings[i].start <= start; i++)
        start = mappings[i].end;
    return start >= end;
}

static void insert(size_t index, struct mapping mapping)
{
    mappings = memory_make_room(mappings, &capacity, count, sizeof(*mappings));
    memmove(&mappings[index + 1], &mappings[index], (count++ - index) * sizeof(*mappings));
    mappings[index] = mapping;
}

static void erase(size_t first, size_t last)
{
    memmove(&mappings[first], &mappings[last], (count - last) * sizeof(*mappings));
    count -= last - first;
}

/* Makes `address` a boundary, and gives the index of the first mapping past it. */
static size_t split_at(uintptr_t address)
{
    size_t index = index_from(address);
    if (index == count || mappings[index].start >= address)
        return index;
    insert(index, mappings[index]);
    mappings[index].end = mappings[index + 1].start = address;
    return index + 1;
}

/* Heaps grow a page at a time: joining keeps the table as short as the kernel's. */
static void join_at(size_t index)
{
    if (index == 0 || index >= count)
        return;
    struct mapping *low = &mappings[index - 1], *high = &mappings[index];
    if (low->end == high->start && low->module == high->module &&
        low->protection == high->protection && !low->shared && !high->shared &&
        low->was_writable == high->was_writable && low->stack == high->stack &&
        low->paging == high->paging && low->object == high->object) {
        low->end = high->end;
        erase(index, index + 1);
    }
}

static void join_between(size_t first, size_t last)
{
    for (size_t i = last + 1; i-- > first;)
        join_at(i);
}

void space_remove(uintptr_t start, uintptr_t end)
{
    size_t first = split_at(start);
    erase(first, split_at(end));
}

void space_add(struct mapping mapping)
{
    mapping.was_writable |= (mapping.protection & PROT_WRITE) != 0;
    space_remove(mapping.start, mapping.end);
    size_t index = index_from(mapping.start);
    insert(index, mapping);
    join_between(index, index + 1);
}

void space_protect(uintptr_t start, uintptr_t end, int protection)
{
    size_t first = split_at(start), last = split_at(end);
    for (size_t i = first; i < last; i++) {
        mappings[i].protection = protection & (PROT_READ | PROT_WRITE | PROT_EXEC);
        mappings[i].was_writable |= (protection & PROT_WRITE) != 0;
    }
    join_between(first, last);
}

void space_advise(uintptr_t start, uintptr_t end, enum paging paging)
{
    size_t first = split_at(start), last = split_at(end);
    for (size_t i = first; i < last; i++) {
        if (mappings[i].paging < PAGING_ALWAYS_HUGE)
            mappings[i].paging = paging;
    }
    join_between(first, last);
}

uintptr_t space_choose(size_t size)
{
    if (!has_option(LEDGER_REPEATABLE) || size > CHOSEN_TOP - CHOSEN_BOTTOM)
        return 0;
    /* The highest gap that fits, as the kernel would choose. */
    uint64_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : PAGE;
    for (uintptr_t top = CHOSEN_TOP; top >= CHOSEN_BOTTOM + size;) {
        uintptr_t start = align_down(top - size, alignment), end = start + size;
        const struct mapping *obstacle = space_from(start);
        if (obstacle && obstacle->start < end)
            top = obstacle->start;
        else if (memory_first_overlap(&start, &end))
            top = start;
        else
            return start;
    }
    return 0;
}
