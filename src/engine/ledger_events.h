/* The parts of the ledger that are about traps, regions and calls. Included by ledger.h. */
#pragma once

#include "engine/ledger_model.h"

/* ---- Traps. System calls and signals need LEDGER_WATCH_TRAPS. Faults and split locks need the
 * TLB model with 4K pages and LEDGER_MODEL_FAULTS, which then counts no misses. ---- */

/* A restarted call counts once. The time is wall time. */
enum ledger_syscall_counter {
    LEDGER_SYSCALL_CALLS,
    LEDGER_SYSCALL_NS,
    LEDGER_SYSCALL_ERRORS,
    LEDGER_SYSCALL_SWITCHES, /* voluntary */
    LEDGER_SYSCALL_BYTES,    /* that reads, writes, sends and receives moved */
    LEDGER_SYSCALL_COUNTERS,
};

/* Where the engine follows calls, a system call's `to` has this bit. Above the call's number it
 * then has that of an object, whose frames are the callers. */
#define LEDGER_SYSCALL_HAS_CALLERS (1U << 31)
enum {
    LEDGER_SYSCALL_NUMBER_BITS = 10
};

/* The kernel's own count, for a touch that the engine makes just before the program would, or for
 * a system call that the engine only passes on. Faults in fetching code are not seen. */
enum ledger_fault_counter {
    LEDGER_MINOR_FAULTS,
    LEDGER_MAJOR_FAULTS,
    LEDGER_FAULT_COUNTERS,
};

/* ---- Regions. A marker is `nopl DISPLACEMENT(%rax)` with a 32-bit displacement; rdi is the name
 * for a begin, end or mark. The marker itself counts on the side that it ends. ---- */

enum ledger_marker {
    LEDGER_MARKER_BEGIN = 0x4a55a700,
    LEDGER_MARKER_END,
    LEDGER_MARKER_PAUSE, /* the calling thread counts nothing until it resumes; does not nest */
    LEDGER_MARKER_RESUME,
    LEDGER_MARKER_MARK,
    LEDGER_MARKER_PROBE, /* sets eax to 1, so that the library knows that it is under the engine */
};

enum {
    LEDGER_REGION_NAME_SIZE = 256, /* longer names are cut */
    LEDGER_REGION_DEPTH = 64,      /* deeper regions are part of the one around them */
    LEDGER_ONLY_NAMES_SIZE = 4096,
};

/* The counters that each region takes. Sum them over a thread's stretches, modulo 2^64. Entering
 * subtracts CLOCK_MONOTONIC from the time and leaving adds it, so add OPEN times the thread's end.
 * The child of a fork is inside the regions that its parent was in, without having entered them. */
enum ledger_region_counter {
    LEDGER_REGION_ENTRIES,
    LEDGER_REGION_NS,
    LEDGER_REGION_OPEN,
    LEDGER_REGION_MARKS,
    LEDGER_REGION_UNENDED,   /* closed by the end of a region around it, or of its thread */
    LEDGER_REGION_UNMATCHED, /* ends that came while it was not open */
    LEDGER_REGION_COUNTERS,
};

/* One for each path of nested names. Numbered from 1 in log order, and inherited across a fork.
 * Marks outside any region belong to one with an empty name and no parent. */
struct LEDGER_RECORD ledger_region {
    uint32_t tag;
    uint32_t parent; /* or 0 */
    char name[];
};

/* Comes just after the tallies that close the thread's stretches, so that those hold what the
 * thread counted since its last mark, or since it started. */
struct LEDGER_RECORD ledger_mark {
    uint32_t tag;
    uint32_t thread;
    uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds */
    char name[];
};

/* ---- Calls, with LEDGER_CALLS. The mailbox's `variables` are then the file's functions, without
 * parts such as foo.cold: a jump to the start of one, from another, is a tail call. ---- */

/* The counters that each arc takes. Sum them over a thread's stretches, modulo 2^64. Entering
 * subtracts the thread's instructions so far from INCLUSIVE and leaving adds them, so add OPEN
 * times the thread's total. Without LEDGER_CALL_PATHS, that is done only for the callee's outermost
 * frame, so that its arcs add up to its inclusive cost with recursion counted once. */
enum ledger_arc_counter {
    LEDGER_ARC_CALLS,
    LEDGER_ARC_INCLUSIVE,
    LEDGER_ARC_OPEN,
    LEDGER_ARC_COUNTERS,
};

enum ledger_arc_kind {
    LEDGER_ARC_CALL,
    LEDGER_ARC_TAIL,   /* the jumper's frame stays open around it */
    LEDGER_ARC_SIGNAL, /* a handler, inside the frames that it interrupts */
    LEDGER_ARC_ROOT, /* where a thread or fibre starts, which may be in the middle of a function */
};

enum {
    LEDGER_MAX_ARCS = 1 << 23,
};

/* Numbered from 0 in log order, and inherited across a fork. A call or jump to a PLT stub is an arc
 * to where the stub jumps, and the stub's instructions are in the caller's inclusive cost; but a
 * conditional jump to a stub, or the first call through one that is bound lazily, enters the stub
 * as a function. */
struct LEDGER_RECORD ledger_arc {
    uint32_t tag;
    uint32_t kind; /* enum ledger_arc_kind */
    uint32_t at;   /* position of the call or jump, or LEDGER_NONE if it is not known */
    /* With LEDGER_CALL_PATHS, the arc of the frame around it. Without, and only if `at` is not
     * known, some arc to the caller. Otherwise LEDGER_NONE. */
    uint32_t parent;
    struct ledger_frame callee; /* where it enters */
};
