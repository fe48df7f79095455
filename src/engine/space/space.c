#include "engine/space/space.h"

#include <sys/mman.h>

#include "engine/journal/shared.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"

/* Far from where the kernel puts anything by itself, under any stack limit. */
#define CHOSEN_TOP UINT64_C(0x500000000000)
#define CHOSEN_BOTTOM UINT64_C(0x400000000000)

/* Libraries lie just under the engine's tables, and the executable under its first arena: below
 * most libraries, as it does natively. Half of what MAP_32BIT hands out stays free. */
#define LIBRARIES_TOP (2 * GIB - 8 * MIB)
#define EXECUTABLE_TOP (LOW_ARENAS_TOP - 68 * MIB)
#define LOW_CODE_BOTTOM (2 * GIB - 512 * MIB)
#define LOW_CODE_SLIDE (32 * MIB)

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
        low->paging == high->paging && low->object == high->object && low->inode == high->inode &&
        low->file_base == high->file_base) {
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

/* The highest gap that fits, as the kernel would choose; or 0. */
static uintptr_t find_gap(size_t size, uintptr_t bottom, uintptr_t top)
{
    uint64_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : PAGE;
    while (top > bottom && top - bottom >= size) {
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

uintptr_t space_choose(size_t size)
{
    return has_option(LEDGER_REPEATABLE) ? find_gap(size, CHOSEN_BOTTOM, CHOSEN_TOP) : 0;
}

uintptr_t space_choose_for_code(size_t size, enum code_role role)
{
    if (has_option(LEDGER_HIGH_CODE))
        return space_choose(size);
    /* The engine's own address is random just when the program's would have been. */
    uintptr_t slide = has_option(LEDGER_REPEATABLE) ? 0 : (uintptr_t)&mappings % LOW_CODE_SLIDE;
    uintptr_t top = (role == CODE_EXECUTABLE ? EXECUTABLE_TOP : LIBRARIES_TOP) - slide;
    return find_gap(size, LOW_CODE_BOTTOM, top) ?: space_choose(size);
}

bool space_has_low_code(uintptr_t start, uintptr_t end)
{
    for (size_t i = index_from(larger(start, LOW_CODE_BOTTOM));
         i < count && mappings[i].start < smaller(end, LIBRARIES_TOP); i++) {
        if (mappings[i].module)
            return !has_option(LEDGER_HIGH_CODE);
    }
    return false;
}
