#include "engine/translator/call_shortcuts.h"

#include "engine/journal/shared.h"
#include "engine/model/arcs.h"
#include "engine/translator/call_events.h"
#include "engine/translator/stolen.h"

#define FIELD(reg, type, field) at_register(reg, offsetof(struct type, field))
#define COUNTER(reg, counter) at_register(reg, (counter) * sizeof(uint64_t))

bool call_shortcuts_apply(void)
{
    return has_option(LEDGER_CALLS) && !has_option(LEDGER_CALL_PATHS) &&
           !has_option(LEDGER_SCOPED) && predict_returns;
}

static void emit_load(enum reg reg, struct address from)
{
    emit_memory(WIDE | OP_LOAD, reg, from);
}

static void emit_store(struct address to, enum reg reg)
{
    emit_memory(WIDE | OP_STORE, reg, to);
}

static void emit_if_null(enum reg reg, const uint8_t *target)
{
    emit_registers(WIDE | OP_TEST, reg, reg);
    emit_branch(IF_EQUAL, target);
}

static void emit_unless_counting(const uint8_t *target)
{
    emit_memory(OP_COMPARE_BYTE, 0, GS_FIELD(calls.counting));
    EMIT(0);
    emit_branch(IF_EQUAL, target);
}

/* The guest's rsp is one word above the real one, before and after. */
static void emit_event_in_runtime(enum call_event_kind kind)
{
    emit_spill(scratch, ADDRESS);
    emit_memory(WIDE | OP_LEA, ADDRESS, at_register(RSP, 8));
    emit_reload(RSP, stack_top);
    emit_memory(OP_PUSH, 0, GS_FIELD(scratch));
    emit_memory(OP_CALL, 0, GS_FIELD(event_routines[kind]));
    emit_memory(WIDE | OP_LEA, RSP, at_register(ADDRESS, -8));
}

static void emit_counter_address(enum reg reg, struct address number)
{
    emit_memory(OP_LOAD, reg, number);
    emit_registers(WIDE | OP_SHIFT_LEFT, 0, reg);
    EMIT(3);
    emit_memory(WIDE | OP_ADD, reg, GS_FIELD(calls.slab));
}

/* For the arc in rax. Until its last way out to `slow`, it changes only rcx. */
static void emit_open_frame(const uint8_t *slow)
{
    emit_unless_counting(slow);
    emit_reload(RCX, calls.top);
    emit_memory(WIDE | OP_COMPARE, RSP, FIELD(RCX, call_frame, slot));
    emit_branch(IF_ABOVE_OR_EQUAL, slow);
    emit_load(RCX, FIELD(RCX, call_frame, inner));
    emit_if_null(RCX, slow);

    emit_spill(calls.top, RCX);
    emit_store(FIELD(RCX, call_frame, slot), RSP);
    emit_store(FIELD(RCX, call_frame, arc), RAX);
    emit_counter_address(ADDRESS, FIELD(RAX, arc, depth_counter));
    emit_counter_address(RAX, FIELD(RAX, arc, counters));
    emit_store(FIELD(RCX, call_frame, depth), ADDRESS);
    emit_memory(WIDE | OP_INCREMENT, 0, COUNTER(RAX, LEDGER_ARC_CALLS));
    emit_memory(WIDE | OP_COMPARE_SMALL, 0, COUNTER(ADDRESS, 0));
    EMIT(0);
    emit_memory(WIDE | OP_LOAD_IF_NOT_EQUAL, RAX, GS_FIELD(calls.untimed));
    emit_memory(WIDE | OP_INCREMENT, 0, COUNTER(ADDRESS, 0));
    emit_store(FIELD(RCX, call_frame, timing), RAX);
    emit_memory(WIDE | OP_SUBTRACT_FROM, CLOCK, COUNTER(RAX, LEDGER_ARC_INCLUSIVE));
    emit_memory(WIDE | OP_INCREMENT, 0, COUNTER(RAX, LEDGER_ARC_OPEN));
}

static void emit_leave_direct(bool keeps_flags)
{
    emit_reload(RCX, lookup_rcx);
    if (keeps_flags) {
        emit_reload(RAX, borrowed);
        emit_flags_from_rax();
    }
    emit_reload(RAX, flags_rax);
}

/* Called with the event in ADDRESS. */
static uint8_t *emit_direct_call(bool keeps_flags)
{
    uint8_t *slow = emit_cursor;
    emit_leave_direct(keeps_flags);
    emit_event_in_runtime(EVENT_CALL);
    EMIT(0xc3);

    uint8_t *start = emit_cursor;
    emit_spill(flags_rax, RAX);
    if (keeps_flags) {
        emit_flags_to_rax();
        emit_spill(borrowed, RAX);
    }
    emit_spill(lookup_rcx, RCX);
    emit_load(RAX, FIELD(ADDRESS, call_event, last_arc));
    emit_if_null(RAX, slow);
    emit_open_frame(slow);
    emit_leave_direct(keeps_flags);
    EMIT(0xc3);
    return start;
}

static void emit_leave_indirect(void)
{
    emit_reload(RAX, borrowed);
    emit_restore_flags();
}

/* Called with the event in ADDRESS, the target in rax, and rcx free. */
static uint8_t *emit_indirect_call(void)
{
    uint8_t *slow = emit_cursor;
    emit_leave_indirect();
    emit_event_in_runtime(EVENT_CALL);
    EMIT(0xc3);

    uint8_t *start = emit_cursor;
    emit_registers(WIDE | OP_LOAD, RCX, RAX);
    emit_save_flags();
    emit_spill(borrowed, RAX);
    emit_registers(OP_LOAD, RAX, RCX); /* as recent_arc does */
    emit_memory(OP_ADD, RAX, FIELD(ADDRESS, call_event, position));
    emit_registers(OP_AND_IMMEDIATE, 0, RAX);
    emit32(RECENT_ARCS - 1);
    emit_constant(RCX, (uintptr_t)recent_arcs);
    emit_load(RAX, (struct address){ 0, RCX, RAX, 3 });
    emit_if_null(RAX, slow);
    emit_reload(RCX, flags_rax);
    emit_memory(WIDE | OP_COMPARE, RCX, FIELD(RAX, arc, callee));
    emit_branch(IF_NOT_EQUAL, slow);
    emit_memory(OP_LOAD, RCX, FIELD(ADDRESS, call_event, position));
    emit_memory(OP_COMPARE, RCX, FIELD(RAX, arc, position));
    emit_branch(IF_NOT_EQUAL, slow);
    emit_open_frame(slow);
    emit_leave_indirect();
    EMIT(0xc3);
    return start;
}

static void emit_leave_return(void)
{
    emit_reload(RCX, borrowed);
    emit_restore_flags();
}

static void emit_compare_slot(void)
{
    emit_memory(WIDE | OP_LEA, RCX, at_register(RSP, 8));
    emit_memory(WIDE | OP_COMPARE, RCX, FIELD(ADDRESS, call_frame, slot));
}

/* Jumped to in place of the `ret` that ends a return. */
static uint8_t *emit_predicted_return(void)
{
    uint8_t *slow = emit_cursor;
    emit_leave_return();
    emit_event_in_runtime(EVENT_RETURN);
    EMIT(0xc3);

    uint8_t *start = emit_cursor;
    emit_save_flags();
    emit_spill(borrowed, RCX);
    emit_unless_counting(slow);
    emit_reload(ADDRESS, calls.top);
    emit_compare_slot();
    emit_branch(IF_BELOW, slow);
    uint8_t *again = emit_cursor;
    emit_load(RCX, FIELD(ADDRESS, call_frame, depth));
    emit_memory(WIDE | OP_DECREMENT, 0, COUNTER(RCX, 0));
    emit_load(RCX, FIELD(ADDRESS, call_frame, timing));
    emit_memory(WIDE | OP_ADD_TO, CLOCK, COUNTER(RCX, LEDGER_ARC_INCLUSIVE));
    emit_memory(WIDE | OP_DECREMENT, 0, COUNTER(RCX, LEDGER_ARC_OPEN));
    emit_load(ADDRESS, FIELD(ADDRESS, call_frame, outer));
    emit_compare_slot();
    emit_branch(IF_ABOVE_OR_EQUAL, again);
    emit_spill(calls.top, ADDRESS);
    emit_leave_return();
    EMIT(0xc3);
    return start;
}

void call_shortcuts_emit(struct arena *arena)
{
    if (!call_shortcuts_apply())
        return;
    arena->direct_call = emit_direct_call(false);
    arena->direct_call_with_flags = emit_direct_call(true);
    arena->indirect_call = emit_indirect_call();
    arena->predicted_return = emit_predicted_return();
}
