#include "engine/translator/arena.h"

#include <sys/mman.h>

#include "engine/journal/shared.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/translator/call_shortcuts.h"
#include "engine/translator/emit.h"
#include "engine/translator/lookup.h"

#define NEAR_ENOUGH (2 * GIB - 2 * MIB)
#define COMFORTABLY_NEAR GIB /* leaves reach for the data that follows the code */
#define FAR_AWAY UINT64_C(0x200000000000)
#define SMALL_PAGES (512 * KIB) /* a short program would only pay for clearing a huge page */
enum {
    MAX_ARENAS = 1024,
    EXECUTABLE = PROT_READ | PROT_WRITE | PROT_EXEC
};

const char *arena_exit_routine;

static struct arena arenas[MAX_ARENAS];
static _Atomic uint32_t arena_count;

static _Noreturn void out_of_room(void)
{
    engine_fail("there is no room for more translated code",
                "raise the limit on address space (ulimit -v), or measure a shorter run", 0);
}

static size_t arena_size(void)
{
    return memory_is_scarce ? 8 * MIB : 64 * MIB;
}

static bool is_near(uintptr_t arena, uintptr_t start, uintptr_t end)
{
    uintptr_t span = larger(arena + arena_size(), end) - smaller(arena, start);
    /* Low code has its data below 2 GiB too. */
    return span < (end < 2 * GIB ? NEAR_ENOUGH : COMFORTABLY_NEAR + (end - start));
}

static uint8_t *map_at(uintptr_t address)
{
    const struct mapping *next = space_from(address);
    if (next && next->start < address + arena_size() + MIB) /* the stack's room, and its guard */
        return NULL;
    return memory_try_map(address, arena_size(), EXECUTABLE);
}

static uint8_t *map_near(uintptr_t start, uintptr_t end)
{
    size_t size = arena_size();
    uint8_t *memory = NULL;
    if (has_option(LEDGER_FAR_CODE))
        return memory_try_map(FAR_AWAY + GIB * 4 * arena_count, size, EXECUTABLE);
    if (end < 2 * GIB) {
        for (uintptr_t at = LOW_ARENAS_TOP; !memory && at > size; at -= size)
            memory = map_at(at - size);
        return memory;
    }
    /* Upwards first: the kernel hands out addresses downwards, and so does space_choose. */
    for (uintptr_t at = align_up(end, HUGE_PAGE); !memory && is_near(at, start, end); at += size)
        memory = map_at(at);
    for (uintptr_t at = align_down(start, HUGE_PAGE) - size; !memory && is_near(at, start, end);
         at -= size)
        memory = map_at(at);
    return memory;
}

/* Starts a part of an arena so that it comes to its first huge page after SMALL_PAGES. */
static uint8_t *begin_part(uint8_t *start, const uint8_t *end)
{
    uintptr_t huge = align_up((uintptr_t)start + SMALL_PAGES, HUGE_PAGE);
    sys(SYS_madvise, huge, (uintptr_t)end - huge, MADV_HUGEPAGE);
    return (uint8_t *)(huge - SMALL_PAGES);
}

static struct arena *arena_create(uint8_t *memory)
{
    if (!memory || arena_count == MAX_ARENAS)
        out_of_room();
    struct arena *arena = &arenas[arena_count];
    arena->number = arena_count;
    arena->start = memory;
    arena->end = memory + arena_size();
    arena->hot_end = memory + arena_size() / 2;
    arena->cold_next = begin_part(arena->hot_end, arena->end);
    arena->last_starting_by = memory_map(arena_size() / 2 / INDEX_GRAIN * sizeof(void *));

    emit_cursor = arena->leave = begin_part(memory, arena->hot_end);
    emit_memory(OP_STORE_IMMEDIATE, 0, GS_FIELD(exit_arena));
    emit32(arena->number);
    emit_jump_anywhere(arena_exit_routine);
    lookup_emit_routines(arena);
    call_shortcuts_emit(arena);
    arena->hot_next = emit_cursor;
    arena_count++;
    return arena;
}

bool arena_has_room(const struct arena *arena)
{
    return arena->hot_end - arena->hot_next > 2 * FRAGMENT_ROOM + arena->constant_count * 8L &&
           arena->end - arena->cold_next > 4 * FRAGMENT_ROOM;
}

struct arena *arena_near(uintptr_t start, uintptr_t end)
{
    struct arena *far = NULL;
    for (struct arena *arena = arenas; arena < arenas + arena_count; arena++) {
        if (!arena_has_room(arena))
            continue;
        if (is_near((uintptr_t)arena->start, start, end))
            return arena;
        far = arena;
    }
    bool wants_own = !far || !has_option(LEDGER_FAR_CODE) || end < 2 * GIB;
    uint8_t *memory = wants_own ? map_near(start, end) : NULL;
    if (!memory && far)
        return far;
    return arena_create(memory ? memory : memory_try_map(0, arena_size(), EXECUTABLE));
}

struct exit *arena_new_exit(struct arena *arena, enum exit_kind kind)
{
    struct exit *exit = (struct exit *)arena->cold_next;
    arena->cold_next += sizeof(*exit);
    exit->kind = kind;
    uint8_t *hot = emit_cursor;
    emit_cursor = exit->stub;
    emit_memory(OP_STORE_IMMEDIATE, 0, GS_FIELD(exit_offset));
    emit32((uint8_t *)exit - arena->start);
    emit_branch(ALWAYS, arena->leave);
    emit_cursor = hot;
    return exit;
}

uintptr_t arena_add_constant(struct arena *arena, uint64_t value)
{
    uint64_t *constant = (uint64_t *)arena->hot_end - ++arena->constant_count;
    *constant = value;
    return (uintptr_t)constant;
}

uint8_t *arena_bridge(const uint8_t *site, const uint8_t *target)
{
    for (struct arena *arena = arenas; arena < arenas + arena_count; arena++) {
        emit_cursor = arena->cold_next;
        if (!emit_reaches((uintptr_t)site) || arena->end - arena->cold_next < FRAGMENT_ROOM)
            continue;
        uint8_t *bridge = emit_cursor;
        emit_jump_anywhere(target);
        arena->cold_next += 16;
        return bridge;
    }
    out_of_room();
}

void arena_add_fragment(struct arena *arena, struct fragment *fragment)
{
    size_t first = (size_t)(fragment->host - arena->start) / INDEX_GRAIN;
    size_t last = (size_t)(emit_cursor - arena->start) / INDEX_GRAIN;
    fragment->previous_in_arena = arena->newest;
    arena->newest = fragment;
    for (size_t i = first; i <= last; i++)
        __atomic_store_n(&arena->last_starting_by[i], fragment, __ATOMIC_RELEASE);
}

struct arena *arena_first(void)
{
    return arenas;
}

struct arena *arena_holding(uintptr_t host)
{
    for (struct arena *arena = arenas; arena < arenas + arena_count; arena++) {
        if (host >= (uintptr_t)arena->start && host < (uintptr_t)arena->end)
            return arena;
    }
    return NULL;
}

struct exit *arena_exit(uint32_t arena_number, uint32_t offset)
{
    return (struct exit *)(arenas[arena_number].start + offset);
}

struct place arena_place_of(const struct arena *arena, uintptr_t host)
{
    if (host >= (uintptr_t)arena->hot_end)
        return (struct place){ 0 };
    struct fragment *fragment =
        arena->last_starting_by[(host - (uintptr_t)arena->start) / INDEX_GRAIN];
    while (fragment && (uintptr_t)fragment->host > host)
        fragment = fragment->previous_in_arena;
    if (!fragment || host - (uintptr_t)fragment->host >= fragment->points[fragment->count].host)
        return (struct place){ 0 };
    /* A nop has no host code, and is done by the time that its successor is reached. */
    struct place place = { fragment, fragment->count - 1 };
    while ((uintptr_t)place_host(place) > host)
        place.index--;
    return place;
}
