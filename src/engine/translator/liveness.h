/* Which flags and registers the code at an address overwrites before it reads them. This is proven
 * by looking ahead and never taken from the ABI, which hand-written code ignores. */
#pragma once

#include "engine/translator/zone.h"

struct liveness {
    uint16_t dead_flags, dead_registers;
    uint16_t idle_registers; /* dead, unless an instruction on the way faults */
    bool reads_flags;        /* for certain, as opposed to for all we know */
};

/* Nothing is dead outside the zone, or in a checked one. Needs the lock. */
struct liveness liveness_at(struct zone *zone, uintptr_t address);
struct liveness liveness_at_entry(struct zone *zone,
                                  uintptr_t address); /* looks on for a register */

/* The same liveness, where `reg` has been spilled. */
static inline struct liveness with_only_dead(struct liveness liveness, enum reg reg)
{
    liveness.dead_registers = 1U << reg;
    return liveness;
}

/* Adds to a counter in the cheapest way that leaves all that is live as it was. */
void emit_count(uint32_t counter, struct liveness liveness);
bool count_needs_spill(struct liveness liveness);

/* Moves the host's return address from the stack to its twin, and counts the call. */
void emit_count_of_call(uint32_t counter, struct liveness liveness);

/* Around code that changes the flags and leaves rax alone. */
void emit_protect_flags(struct liveness liveness);
void emit_release_flags(struct liveness liveness);
