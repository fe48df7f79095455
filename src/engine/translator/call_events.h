/* The code that LEDGER_CALLS needs: it keeps the clock at the number of instructions run, and tells
 * the runtime of calls and returns. Otherwise none of this emits anything. */
#pragma once

#include "engine/translator/builder.h"

/* In the order of switch_events. */
enum call_event_kind {
    EVENT_CALL,
    EVENT_RETURN,
    EVENT_TAIL_CALL,
    EVENT_FAR_CALL, /* these three follow a load of rsp */
    EVENT_FAR_JUMP,
    EVENT_FAR_RETURN,
    EVENT_KINDS,
};

struct call_event {
    uintptr_t target; /* 0 if it is in rax */
    const struct arc *last_arc;
    uint32_t position;
};

/* Adds the instructions since the last time, and `more`, to the clock. */
void emit_clock_advance(struct builder *builder, unsigned more);

/* Around an instruction with TRAIT_LOADS_STACK. */
void emit_note_rsp(const struct shape *shape, struct address place);

/* A target of 0 is in rax. */
void emit_call_event(enum call_event_kind kind, uint32_t position, uintptr_t target);
void emit_event_of_call(struct builder *builder, uintptr_t target);

/* For a jump from `position`, or LEDGER_NONE, if its target is the start of a function. */
void emit_tail_call_event(uint32_t position, uintptr_t target);
