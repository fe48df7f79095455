/* Jumps, conditional branches, and the other ways in which a fragment is left. */
#include "engine/translator/branches.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/translator/branch_log.h"
#include "engine/translator/call_events.h"
#include "engine/translator/link.h"
#include "engine/translator/lookup.h"
#include "engine/translator/shapes.h"
#include "engine/translator/stolen.h"

void emit_link(struct builder *builder, enum condition condition, enum arrival arrival,
               uintptr_t target)
{
    struct exit *exit = emit_exit(builder, condition, EXIT_LINK);
    exit->arrival = arrival;
    exit->target = target;
    struct zone *zone = builder->plan->zone;
    const struct entry *entry = arrival == ARRIVAL_CALL && zone_holds(zone, target)
                                    ? zone_find_entry(zone, target, arrival)
                                    : NULL;
    if (entry && emit_reaches((uintptr_t)entry->host)) {
        link_note(exit, entry->fragment);
        store32(emit_cursor - 4, entry->host - emit_cursor);
    }
}

/* The fragment's last branch. `counted` says that the flow down the fragment does not tell how
 * often it runs. */
static void emit_transfer(struct builder *builder, uintptr_t target, bool counted)
{
    struct zone *zone = builder->plan->zone;
    bool stays = !builder->plan->checked && zone_holds(zone, target) &&
                 zone_holds(zone, target + LONGEST_INSTRUCTION);
    counted |= target < instruction_next(builder->instruction);
    struct place known = { 0 };
    if (stays) {
        known = (struct place){ builder->fragment, plan_step_at(builder->plan, target) };
        if (known.index == NO_STEP || !known.fragment->points[known.index].enterable)
            known = zone_find(zone, target);
    }
    if (!known.fragment || !emit_reaches((uintptr_t)place_host(known))) {
        emit_link(builder, ALWAYS, stays && !counted ? ARRIVAL_TAIL : ARRIVAL_JUMP, target);
        return;
    }
    if (counted)
        emit_count(journal_counter(LEDGER_ARRIVE, LEDGER_NONE, place_position(known)),
                   liveness_at(zone, target));
    else
        journal_uncounted_edge(LEDGER_TAIL, builder_position(builder), place_position(known));
    struct exit *exit = emit_exit(builder, ALWAYS, EXIT_LINK);
    exit->arrival = ARRIVAL_TAIL; /* for good: the ledger has its target */
    link_note(exit, known.fragment);
    store32(emit_cursor - 4, place_host(known) - emit_cursor);
}

void emit_run_on(struct builder *builder)
{
    const struct instruction *last = builder->instruction;
    emit_transfer(builder, instruction_next(last), instruction_calls(last));
}

/* Emits what must go before the branch, and gives the condition for it. loop, jrcxz and xbegin have
 * no rel32 form of use to us, so they hop to a jmp. */
static enum condition emit_condition(const struct instruction *instruction, uint8_t **not_taken)
{
    const struct shape *shape = instruction->shape;
    uint8_t opcode = instruction->bytes[shape->immediate_offset - 1];
    if (opcode >= 0x70 && opcode <= 0x8f)
        return opcode & 0xf;
    if (opcode == 0xf8) {
        EMIT(0xc7, 0xf8, 5, 0, 0, 0, 0xc6, 0xf8, 0); /* xbegin taken; xabort: counters would undo */
    } else {
        if (shape->narrow)
            EMIT(0x67);
        EMIT(opcode, 2);
    }
    *not_taken = emit_short_branch(SHORT_JUMP);
    return ALWAYS;
}

static void emit_conditional(struct builder *builder)
{
    unsigned local = builder->plan->steps[builder->index].local_target;
    uint8_t *not_taken = NULL;
    emit_log_conditional(builder);
    enum condition condition = emit_condition(builder->instruction, &not_taken);
    if (local == NO_STEP)
        emit_link(builder, condition, ARRIVAL_TAKEN, instruction_target(builder->instruction));
    else if (local <= builder->index)
        emit_branch(condition, builder->loop_heads[local]);
    else
        builder->skips[builder->index] = emit_branch(condition, NULL);
    if (not_taken)
        emit_land(not_taken);
    emit_log_not_taken();
    /* Counting the side that falls through spares the taken side a detour. */
    if (builder->skips[builder->index])
        emit_count(journal_counter(LEDGER_SKIP, builder_position(builder),
                                   builder->fragment->position + local),
                   builder_liveness(builder, instruction_next(builder->instruction)));
}

static void emit_read_target(struct builder *builder)
{
    const struct shape *shape = builder->instruction->shape;
    if (shape->first_register != NO_REGISTER) {
        if (shape->first_register != RAX)
            emit_registers(WIDE | OP_LOAD, RAX, shape->first_register);
        return;
    }
    struct address address = instruction_address(builder->instruction);
    if (address.segment == SEGMENT_GS ||
        (address.base == RIP && (address.narrow || !emit_reaches(address.displacement))))
        address = emit_operand_address(builder, RAX);
    uint8_t *start = emit_cursor;
    emit_memory(WIDE | OP_LOAD, RAX, address);
    builder_add_hazard(builder, start,
                       (struct hazard){ .undo = UNDO_LOOKUP, .borrowed = NO_REGISTER });
}

void emit_load_target(struct builder *builder, const struct instruction *branch)
{
    const struct instruction *own = builder->instruction;
    builder->instruction = branch;
    lookup_emit_spills();
    const uint8_t *lent_from = emit_lend_stolen(builder);
    emit_read_target(builder);
    emit_reclaim_stolen(builder, lent_from);
    builder->instruction = own;
    emit_log_indirect(builder);
}

/* The scope of --only ends when the stack pointer passes the return address that it began with. */
void emit_scope_check(struct builder *builder, enum condition leaves)
{
    if (!has_option(LEDGER_SCOPED))
        return;
    emit_save_flags();
    emit_memory(WIDE | OP_COMPARE, RSP, GS_FIELD(guest.scope_rsp));
    emit_exit(builder, leaves, EXIT_SCOPE_LEAVE);
    emit_restore_flags();
}

bool fold_stub(struct builder *builder, struct instruction *ret)
{
    struct zone *zone = builder->plan->zone;
    struct instruction stub[2];
    unsigned count = 0;
    uintptr_t address = instruction_target(builder->instruction);
    const struct hook *hook = module_hook_from(zone->module, address);
    do {
        if (models_memory() || models_branches || zone->paged || !zone_holds(zone, address) ||
            (hook && hook->address == address) ||
            !instruction_decode(address, zone->end, &stub[count]))
            return false;
        address += stub[count].shape->length;
    } while (stub[count++].shape->kind == KIND_NOP && count < LENGTH_OF(stub));
    const struct instruction *jump = &stub[count - 1];
    if (jump->shape->kind != KIND_JUMP_INDIRECT || jump->shape->base != RIP)
        return false;

    uint32_t shapes[LENGTH_OF(stub)];
    for (unsigned i = 0; i < count; i++)
        shapes[i] = shape_number(&stub[i]);
    journal_uncounted_edge(LEDGER_STUB, builder_position(builder),
                           journal_fragment(zone->module->number, stub[0].address, shapes, count));
    emit_clock_advance(builder, count);
    *ret = *jump;
    return true;
}

static void emit_indirect_jump(struct builder *builder, const struct instruction *jump)
{
    if (builder->stack_loaded)
        emit_scope_check(builder, IF_ABOVE);
    uintptr_t constant = zone_constant_target(builder->plan->zone, jump);
    if (!constant)
        emit_load_target(builder, jump);
    if (builder->stack_loaded)
        emit_call_event(EVENT_FAR_JUMP, LEDGER_NONE, constant);
    if (!constant) {
        lookup_emit_branch(ARRIVAL_LOOKUP_JUMP);
        return;
    }
    emit_tail_call_event(builder_position(builder), constant);
    emit_link(builder, ALWAYS, ARRIVAL_JUMP, constant);
}

static void emit_direct_jump(struct builder *builder)
{
    struct instruction stub_jump;
    if (fold_stub(builder, &stub_jump)) {
        emit_indirect_jump(builder, &stub_jump);
        return;
    }
    uintptr_t target = instruction_target(builder->instruction);
    emit_tail_call_event(builder_position(builder), target);
    emit_transfer(builder, target, false);
}

/* The CPU raises the signal itself, so that it has the right details. int 0x80 comes back. */
static void emit_interrupt(struct builder *builder)
{
    if (builder->instruction->shape->traits & TRAIT_INVALID)
        EMIT(0x0f, 0x0b); /* ud2 */
    else
        emit_copy(builder);
    emit_link(builder, ALWAYS, ARRIVAL_JUMP, instruction_next(builder->instruction));
}

void emit_control(struct builder *builder)
{
    switch (builder->instruction->shape->kind) {
    case KIND_CONDITIONAL:
        emit_conditional(builder);
        break;
    case KIND_CALL:
    case KIND_CALL_INDIRECT:
        emit_call(builder);
        break;
    case KIND_JUMP:
        emit_direct_jump(builder);
        break;
    case KIND_JUMP_INDIRECT:
        emit_indirect_jump(builder, builder->instruction);
        break;
    case KIND_RETURN:
        emit_return(builder);
        break;
    case KIND_SYSCALL:
        emit_exit(builder, ALWAYS, EXIT_SYSCALL);
        break;
    case KIND_MARKER:
        emit_exit(builder, ALWAYS, EXIT_MARKER)->operand =
            instruction_field(builder->instruction,
                              builder->instruction->shape->displacement_offset, sizeof(uint32_t));
        break;
    case KIND_INTERRUPT:
        emit_interrupt(builder);
        break;
    default:
        emit_exit(builder, ALWAYS, EXIT_UNSUPPORTED);
    }
}
