/* A fragment is the translation of instructions that follow each other in guest memory. It runs on
 * past conditional branches and calls, and can be entered at any instruction.
 *
 * Where an instruction's host code starts is a clean point: every register is the guest's, and the
 * counters say that control has come exactly this far. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/ledger.h"

/* How control comes to a target, which decides the code that goes before it. */
enum arrival {
    ARRIVAL_LOOKUP_JUMP,   /* the three lookups come first: each has a table */
    ARRIVAL_LOOKUP_CALL,   /* with the host's return address still on the stack */
    ARRIVAL_LOOKUP_RETURN, /* a mispredicted return whose check has changed the flags */
    ARRIVAL_JUMP,
    ARRIVAL_CALL, /* with the host's return address still on the stack */
    ARRIVAL_TAKEN,
    ARRIVAL_TAIL, /* uncounted */
};
#define LOOKUP_KINDS (ARRIVAL_LOOKUP_RETURN + 1)

/* Why translated code leaves for the runtime. */
enum exit_kind {
    EXIT_LINK,
    EXIT_LOOKUP_MISS,
    EXIT_SYSCALL,
    EXIT_MARKER,
    EXIT_STALE, /* checked code has changed, or its zone's budget is spent */
    EXIT_RSEQ_ABORT,
    EXIT_UNSUPPORTED,
    EXIT_SCOPE_ENTER,
    EXIT_FRAME_RETURN,

    /* These go on where they left. */
    EXIT_MAIN,
    EXIT_SCOPE_LEAVE,
    EXIT_ALLOCATOR,
    EXIT_REPEATING,
    EXIT_REPEATED,
    EXIT_FLAGS_AWAITED, /* the code after this call reads the flags */

    /* So do these, and they see the stolen registers as they really are. */
    EXIT_CPUID,
    EXIT_XGETBV,
    EXIT_RANDOM,
    EXIT_CLOCK,
    EXIT_REVEAL_MXCSR,
    EXIT_CONCEAL_MXCSR,
    EXIT_WATCH_BEGIN,
    EXIT_WATCH_END,
};

/* Lives in an arena, since it ends in code. */
struct exit {
    struct fragment *fragment;
    struct exit *next_incoming;
    uintptr_t target;
    uint16_t resume; /* host offset just after the branch that leads here */
    uint8_t index;
    uint8_t kind : 5;    /* enum exit_kind */
    uint8_t arrival : 3; /* enum arrival */
    uint32_t operand;    /* a counter or register; for an abort, the signature before its code */
    uint8_t stub[17];
    uint8_t undo, borrowed; /* as in a hazard, for an exit from the middle of an instruction */
};

/* What the runtime must undo if host code is interrupted in the middle of an instruction. */
enum undo {
    UNDO_LOOKUP = 1 << 0,    /* rax and rcx are in their lookup spills */
    UNDO_FLAGS = 1 << 1,     /* the flags are in rax */
    UNDO_REPEAT = 1 << 2,    /* a rep is part done: count its rounds so far */
    UNDO_GS_SOURCE = 1 << 3, /* rsi has the guest's GS base added to it */
    UNDO_CLOCK = 1 << 4,     /* the model's clock has lent its register to the guest */
    UNDO_ADVANCE = 1 << 5,   /* the clock of LEDGER_CALLS is ahead, by `counter` */
    UNDO_AT_ONCE = 1 << 6,   /* a signal need not step on to a clean point */
};

struct hazard {
    uint16_t from, to; /* host offsets */
    uint8_t pushed;    /* bytes */
    uint8_t undo;      /* enum undo */
    uint8_t borrowed;  /* enum reg */
    bool narrow;
    uint32_t counter;
};

/* Code that leads to an instruction in one way, or the counter of departures just before it. */
enum {
    ENTRY_DEPARTURE = ARRIVAL_TAIL + 1
};
struct entry {
    struct entry *next_in_bucket, *next_in_fragment;
    struct fragment *fragment;
    union {
        uint8_t *host;
        uint32_t counter;
    };
    uint8_t index;
    uint8_t arrival; /* enum arrival or ENTRY_DEPARTURE */
    bool in_table;
};

struct point {
    uint16_t host, guest : 11; /* offsets */
    uint16_t enterable : 1;    /* from another fragment */
    uint16_t unclocked : 4;    /* instructions before it that LEDGER_CALLS has yet to add up */
};
enum {
    MOST_UNCLOCKED = 15
};

struct fragment {
    uintptr_t guest;
    uint8_t *host;
    struct zone *zone;
    struct fragment *next_in_zone, *previous_in_arena;
    struct exit *incoming;
    struct entry *entries;
    struct hazard *hazards;
    uint32_t position; /* of its first instruction, in the ledger */
    uint16_t hazard_count;
    uint8_t count;
    bool checked : 1, dead : 1;
    uint8_t round : 6;     /* see struct plan */
    struct point points[]; /* one for each instruction, and one for the end */
};

/* One instruction of a fragment. */
struct place {
    struct fragment *fragment;
    unsigned index;
};

static inline uintptr_t place_guest(struct place place)
{
    return place.fragment->guest + place.fragment->points[place.index].guest;
}

static inline uint8_t *place_host(struct place place)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers hold a translated place */
    return place.fragment->host + place.fragment->points[place.index].host;
}

static inline uint32_t place_position(struct place place)
{
    return place.fragment->position + place.index;
}

static inline struct place exit_place(const struct exit *exit)
{
    return (struct place){ exit->fragment, exit->index };
}

static inline uint8_t *exit_resume(const struct exit *exit)
{
    return exit->fragment->host + exit->resume;
}
