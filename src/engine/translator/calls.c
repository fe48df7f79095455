/* Calls and returns.
 *
 * A guest call and its return stay a host call and return, so that the CPU predicts them:
 *
 *     call:     push GUEST_RETURN ; call entry
 *     landing:  step over the slot ; check that it holds GUEST_RETURN, or else look that up
 *     entry:    pop reg ; mov gs:[esp], reg     the host's return address goes to the twin slot
 *     ret:      push gs:[esp] ; ret             `ret 8` takes a cycle longer
 *
 * longjmp, exceptions and fibres need nothing more: a stale twin leads to a landing's check.
 * That check may change the flags, until a call is made whose result comes back in them. */
#include "engine/journal/journal.h"
#include "engine/translator/branch_log.h"
#include "engine/translator/branches.h"
#include "engine/translator/call_events.h"
#include "engine/translator/call_shortcuts.h"
#include "engine/translator/frames.h"
#include "engine/translator/lookup.h"

static void add_push_hazard(struct builder *builder, const uint8_t *from, uint8_t pushed,
                            enum undo undo)
{
    builder_add_hazard(builder, from,
                       (struct hazard){ .pushed = pushed, .undo = undo, .borrowed = NO_REGISTER });
}

static bool landing_keeps_flags(const struct builder *builder)
{
    return returns_carry_flags || builder->after_call.dead_flags != FLAGS_ARITHMETIC;
}

static void emit_push_return(struct builder *builder)
{
    uintptr_t next = instruction_next(builder->instruction);
    /* A load cannot be served from two stores, and the check without flags loads all 8 bytes. */
    if (!fits_int32((int64_t)next) && (landing_keeps_flags(builder) || !predict_returns)) {
        emit_memory(OP_PUSH, 0,
                    at_register(RIP, (int64_t)arena_add_constant(builder->arena, next)));
        return;
    }
    EMIT(0x68);
    emit32(next);
    if (!fits_int32((int64_t)next)) {
        emit_memory(OP_STORE_IMMEDIATE, 0, at_register(RSP, 4));
        emit32(next >> 32);
    }
}

static void emit_return_check(const struct arena *arena, uintptr_t expected)
{
    bool low = fits_int32((int64_t)expected);
    emit_step_over_slot();
    emit_memory((low ? WIDE : 0) | OP_COMPARE_IMMEDIATE, 0, at_register(RSP, -8));
    emit32(expected);
    if (!low) {
        uint8_t *differs = emit_short_branch(SHORT_IF_NOT_EQUAL);
        emit_memory(OP_COMPARE_IMMEDIATE, 0, at_register(RSP, -4));
        emit32(expected >> 32);
        emit_land(differs);
    }
    emit_branch(IF_NOT_EQUAL, arena->return_miss_late);
}

/* Pops the slot into rcx, which it leaves spilled. lea cannot subtract 64 bits, so it takes the
 * halves in turn. */
static void emit_return_check_without_flags(const struct arena *arena, uintptr_t expected)
{
    emit_spill(scratch, RCX);
    emit_take_slot(RCX);
    uint64_t rest = expected;
    while (rest > INT32_MAX) {
        if ((uint32_t)rest == 0) {
            EMIT(0x48, 0x0f, 0xc9); /* bswap rcx */
            rest = __builtin_bswap64(rest);
            continue;
        }
        int64_t part = rest <= UINT32_MAX ? -(int64_t)smaller(rest, 2 * GIB) : (int32_t)-rest;
        emit_memory(WIDE | OP_LEA, RCX, at_register(RCX, part));
        rest += part;
    }
    lookup_emit_unless_rcx_is((int32_t)rest, arena->return_miss);
}

static void emit_landing(struct builder *builder)
{
    uintptr_t next = instruction_next(builder->instruction);
    struct liveness liveness = builder->after_call;
    bool spilled = landing_keeps_flags(builder);
    frames_emit_mark(next);
    if (spilled)
        emit_return_check_without_flags(builder->arena, next);
    else
        emit_return_check(builder->arena, next);
    frames_emit_clear();
    if (builder->index + 1 < builder->plan->count)
        emit_count(journal_counter(LEDGER_LANDING, LEDGER_NONE, builder_position(builder) + 1),
                   spilled ? with_only_dead(liveness, RCX) : liveness);
    if (spilled && !(liveness.dead_registers & 1 << RCX))
        emit_reload(RCX, scratch);
}

static void emit_call_to(struct builder *builder, uintptr_t target)
{
    emit_log_call(builder);
    emit_event_of_call(builder, target);
    emit_push_return(builder);
    uint8_t *start = emit_cursor;
    emit_link(builder, predict_returns ? AS_CALL : ALWAYS,
              predict_returns ? ARRIVAL_CALL : ARRIVAL_JUMP, target);
    add_push_hazard(builder, start, 8, 0);
}

/* `branch` is the call itself, or the jump of the stub that it calls. */
static void emit_call_through(struct builder *builder, const struct instruction *branch)
{
    uintptr_t constant = zone_constant_target(builder->plan->zone, branch);
    if (constant) {
        emit_call_to(builder, constant);
        return;
    }
    emit_load_target(builder, branch);
    uint8_t *start = emit_cursor;
    emit_event_of_call(builder, 0);
    emit_push_return(builder);
    add_push_hazard(builder, start, 0, UNDO_LOOKUP);
    start = emit_cursor;
    lookup_emit_branch(predict_returns ? ARRIVAL_LOOKUP_CALL : ARRIVAL_LOOKUP_JUMP);
    add_push_hazard(builder, start, 8, UNDO_LOOKUP);
}

void emit_call(struct builder *builder)
{
    const struct instruction *call = builder->instruction;
    struct instruction stub_jump;
    builder->after_call = builder_liveness(builder, instruction_next(call));
    if (!instruction_calls(call)) {
        emit_push_return(builder);
        return;
    }
    if (builder->after_call.reads_flags && predict_returns && !returns_carry_flags)
        emit_exit(builder, ALWAYS, EXIT_FLAGS_AWAITED);
    if (builder->stack_loaded)
        emit_call_event(EVENT_FAR_CALL, LEDGER_NONE, 0);
    if (call->shape->kind == KIND_CALL_INDIRECT)
        emit_call_through(builder, call);
    else if (fold_stub(builder, &stub_jump))
        emit_call_through(builder, &stub_jump);
    else
        emit_call_to(builder, instruction_target(call));
    builder->stack_loaded = builder->top_written = false;
    if (predict_returns)
        emit_landing(builder);
}

void emit_return(struct builder *builder)
{
    uint16_t extra = (uint16_t)instruction_immediate(builder->instruction);
    bool predicted = predict_returns && !extra && !builder->top_written && !builder->stack_loaded;
    emit_log_return(builder);
    if (predicted && call_shortcuts_apply()) {
        emit_memory(OP_PUSH, 0, TWIN_OF_TOP);
        emit_branch(ALWAYS, builder->arena->predicted_return);
        return;
    }
    emit_call_event(builder->stack_loaded ? EVENT_FAR_RETURN : EVENT_RETURN, LEDGER_NONE, 0);
    emit_scope_check(builder, IF_ABOVE_OR_EQUAL);
    if (predicted) {
        emit_memory(OP_PUSH, 0, TWIN_OF_TOP);
        EMIT(0xc3);
        return;
    }
    lookup_emit_spills();
    emit_pop(RAX);
    if (extra)
        emit_memory(WIDE | OP_LEA, RSP, at_register(RSP, extra));
    lookup_emit_branch(ARRIVAL_LOOKUP_JUMP);
}
