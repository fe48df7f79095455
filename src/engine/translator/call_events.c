#include "engine/translator/call_events.h"

#include "engine/journal/shared.h"
#include "engine/space/space.h"
#include "engine/support/memory.h"
#include "engine/translator/call_shortcuts.h"
#include "engine/translator/stolen.h"

void emit_clock_advance(struct builder *builder, unsigned more)
{
    if (has_option(LEDGER_CALLS) && builder->unclocked + more)
        emit_memory(WIDE | OP_LEA, CLOCK, at_register(CLOCK, builder->unclocked + more));
    builder->unclocked = 0;
}

void emit_note_rsp(const struct shape *shape, struct address place)
{
    bool from_afar = (shape->traits & TRAIT_LOADS_STACK) && (shape->traits & TRAIT_ACCESSES) &&
                     shape->base != RSP && shape->base != RBP;
    if (from_afar && has_option(LEDGER_CALLS))
        emit_memory(WIDE | OP_STORE, RSP, place);
}

static struct address new_event(uint32_t position, uintptr_t target)
{
    struct call_event *event = memory_allocate(sizeof(*event));
    *event = (struct call_event){ .target = target, .position = position };
    struct arena *arena = arena_holding((uintptr_t)emit_cursor);
    return at_register(RIP, (int64_t)arena_add_constant(arena, (uintptr_t)event));
}

/* A real call, on the runtime's stack, so that the CPU predicts the way back. */
void emit_call_event(enum call_event_kind kind, uint32_t position, uintptr_t target)
{
    if (!has_option(LEDGER_CALLS))
        return;
    emit_registers(WIDE | OP_LOAD, ADDRESS, RSP);
    emit_reload(RSP, stack_top);
    if (kind == EVENT_CALL || kind == EVENT_TAIL_CALL || kind == EVENT_FAR_JUMP)
        emit_memory(OP_PUSH, 0, new_event(position, target));
    emit_memory(OP_CALL, 0, GS_FIELD(event_routines[kind]));
    emit_registers(WIDE | OP_LOAD, RSP, ADDRESS);
}

/* A shortcut's return address goes where the guest's is about to. */
void emit_event_of_call(struct builder *builder, uintptr_t target)
{
    if (!call_shortcuts_apply()) {
        emit_call_event(EVENT_CALL, builder_position(builder), target);
        return;
    }
    const struct arena *arena = builder->arena;
    emit_memory(WIDE | OP_LOAD, ADDRESS, new_event(builder_position(builder), target));
    if (!target)
        emit_branch(AS_CALL, arena->indirect_call);
    else if (builder_liveness(builder, target).dead_flags == FLAGS_ARITHMETIC)
        emit_branch(AS_CALL, arena->direct_call);
    else
        emit_branch(AS_CALL, arena->direct_call_with_flags);
}

void emit_tail_call_event(uint32_t position, uintptr_t target)
{
    const struct mapping *mapping = has_option(LEDGER_CALLS) ? space_find(target) : NULL;
    if (!mapping || !mapping->module)
        return;
    size_t index = module_variable_from(mapping->module, target);
    if (index < mapping->module->variable_count &&
        module_variable_start(mapping->module, index) == target)
        emit_call_event(EVENT_TAIL_CALL, position, target);
}
