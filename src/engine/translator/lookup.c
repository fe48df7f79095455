#include "engine/translator/lookup.h"

#include <cpuid.h>
#include <sys/mman.h>

#include "engine/journal/shared.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/translator/emit.h"

enum {
    SLOTS = 1 << 16
};
#define HIGHEST_TABLES (2 * GIB - 2 * HUGE_PAGE) /* AddressSanitizer's shadow starts just above */

/* What lies just before a pad: the jump to the rest of its chain. */
struct pad_link {
    uint8_t *next;
    uint8_t jump[6];
} __attribute__((packed));

uintptr_t lookup_tables;

static uint8_t *misses[LOOKUP_KINDS];
static bool loop_is_fast;

static uint8_t **slot_of(enum arrival kind, uintptr_t target)
{
    return (uint8_t **)lookup_tables + (size_t)kind * SLOTS + target % SLOTS;
}

static struct address slot_in_rcx(enum arrival kind)
{
    return (struct address){ (int64_t)slot_of(kind, 0), NO_REGISTER, RCX, 3 };
}

void lookup_init(void)
{
    lookup_tables = HIGHEST_TABLES;
    while (!memory_try_map(lookup_tables, HUGE_PAGE, PROT_READ | PROT_WRITE)) {
        lookup_tables -= HUGE_PAGE;
        if (!lookup_tables)
            engine_fail("the program leaves no room for the engine below 2 GiB",
                        "build it as a position-independent executable", 0);
    }
    sys(SYS_madvise, lookup_tables, HUGE_PAGE, MADV_HUGEPAGE);
    unsigned unused, vendor;
    __cpuid(0, unused, vendor, unused, unused);
    /* An audit takes the other vendor's way, so that any machine tests both. */
    loop_is_fast = (vendor == signature_AMD_ebx) != has_option(LEDGER_AUDIT);
}

uint8_t *lookup_first_pad(enum arrival kind, uintptr_t target)
{
    return __atomic_load_n(slot_of(kind, target), __ATOMIC_ACQUIRE);
}

void lookup_emit_spills(void)
{
    emit_spill(lookup_rax, RAX);
    emit_spill(lookup_rcx, RCX);
}

void lookup_emit_branch(enum arrival kind)
{
    emit_registers(OP_LOAD_WORD, RCX, RAX);
    emit_memory(kind == ARRIVAL_LOOKUP_CALL ? OP_CALL : OP_JUMP, 0, slot_in_rcx(kind));
}

static uint8_t *new_miss(struct arena *arena, enum arrival kind)
{
    struct exit *exit = arena_new_exit(arena, EXIT_LOOKUP_MISS);
    exit->arrival = kind;
    return exit->stub;
}

static void fill_tables(struct arena *arena)
{
    for (enum arrival kind = 0; kind < LOOKUP_KINDS; kind++) {
        misses[kind] = new_miss(arena, kind);
        uint8_t **slots = slot_of(kind, 0);
        size_t count = SLOTS;
        __asm__ volatile("rep stosq" : "+D"(slots), "+c"(count) : "a"(misses[kind]) : "memory");
    }
}

/* A return that came to the wrong landing has left its address just below the stack pointer. */
static uint8_t *emit_return_miss(enum arrival kind)
{
    uint8_t *start = emit_cursor;
    lookup_emit_spills();
    emit_memory(WIDE | OP_LOAD, RAX, at_register(RSP, -8));
    lookup_emit_branch(kind);
    return start;
}

void lookup_emit_routines(struct arena *arena)
{
    if (!misses[0])
        fill_tables(arena);
    arena->stray_landing = emit_cursor;
    emit_step_over_slot();
    emit_spill(scratch, RCX);
    arena->return_miss = emit_cursor;
    emit_reload(RCX, scratch);
    emit_return_miss(ARRIVAL_LOOKUP_JUMP);
    arena->return_miss_late = emit_return_miss(ARRIVAL_LOOKUP_RETURN);
}

/* Prepares rcx for a test, without flags, of whether `reg` holds `value`. `loop` falls through on a
 * match, but on Intel it takes longer than a taken jrcxz. */
static void emit_difference(enum reg reg, uint64_t value)
{
    int64_t offset = (loop_is_fast ? 1 : 0) - (int64_t)value;
    if (fits_int32(offset)) {
        emit_memory(WIDE | OP_LEA, RCX, at_register(reg, offset));
    } else {
        emit_constant(RCX, offset);
        emit_memory(WIDE | OP_LEA, RCX, (struct address){ 0, RCX, reg });
    }
}

void lookup_emit_unless_rcx_is(int32_t value, const uint8_t *target)
{
    emit_difference(RCX, value);
    if (loop_is_fast) /* into a nop, whose last five bytes are the jump */
        EMIT(SHORT_LOOP, 3, 0x0f, 0x1f, 0x84);
    else
        EMIT(SHORT_IF_RCX_ZERO, 5);
    emit_branch(ALWAYS, target);
}

uint8_t *lookup_emit_pad(uintptr_t target)
{
    struct pad_link *link = (struct pad_link *)align_up((uintptr_t)emit_cursor, sizeof(void *));
    emit_cursor = link->jump;
    emit_memory(OP_JUMP, 0, at_register(RIP, (int64_t)link));

    uint8_t *pad = emit_cursor;
    emit_difference(RAX, target);
    if (!loop_is_fast)
        EMIT(SHORT_IF_RCX_ZERO, 2);
    EMIT(loop_is_fast ? SHORT_LOOP : SHORT_JUMP, (uint8_t)(link->jump - (emit_cursor + 2)));
    return pad;
}

void lookup_emit_reloads(uint16_t dead_registers)
{
    if (!(dead_registers & 1 << RAX))
        emit_reload(RAX, lookup_rax);
    if (!(dead_registers & 1 << RCX))
        emit_reload(RCX, lookup_rcx);
}

static uint8_t **slot_of_pad(const struct entry *pad)
{
    return slot_of(pad->arrival, place_guest((struct place){ pad->fragment, pad->index }));
}

static uint8_t **next_of(uint8_t *pad)
{
    return (uint8_t **)(pad - sizeof(struct pad_link));
}

void lookup_insert(struct entry *pad)
{
    if (pad->in_table) /* another thread missed at the same time */
        return;
    pad->in_table = true;
    *next_of(pad->host) = *slot_of_pad(pad);
    __atomic_store_n(slot_of_pad(pad), pad->host, __ATOMIC_RELEASE);
}

void lookup_remove(struct entry *pad)
{
    if (!pad->in_table)
        return;
    uint8_t **link = slot_of_pad(pad);
    while (*link != pad->host)
        link = next_of(*link);
    __atomic_store_n(link, *next_of(pad->host), __ATOMIC_RELEASE);
    pad->in_table = false;
}
