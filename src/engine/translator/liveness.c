#include "engine/translator/liveness.h"

#include "engine/translator/stolen.h"

enum {
    LOOK_AHEAD = 32
};

static uint16_t flags_set_by(const struct instruction *instruction)
{
    const struct shape *shape = instruction->shape;
    if (shape->traits & TRAIT_SHIFTS)
        return instruction_immediate(instruction) & 31 ? FLAGS_ARITHMETIC : 0;
    return shape->flags_set;
}

static struct liveness look_ahead(struct zone *zone, uintptr_t address, bool wants_register)
{
    struct liveness found = { 0 };
    uint16_t open_flags = FLAGS_ARITHMETIC, open_registers = (uint16_t) ~(1U << RSP);
    bool may_fault = false;
    struct instruction instruction;
    for (unsigned i = 0; i < LOOK_AHEAD; i++) {
        if (!open_flags && (!wants_register || found.dead_registers || found.idle_registers))
            break;
        if (!zone_holds(zone, address) || !instruction_decode(address, zone->end, &instruction))
            break;
        const struct shape *shape = instruction.shape;
        found.reads_flags |= (shape->flags_read & open_flags) != 0;
        open_flags &= ~shape->flags_read;
        open_registers &= ~shape->registers_read;
        /* A handler may go on elsewhere, as Java's does, with what we took for dead. */
        may_fault |= (shape->traits & TRAIT_MAY_FAULT) != 0;
        if (shape->kind == KIND_JUMP || shape->kind == KIND_CALL) {
            address = instruction_target(&instruction);
            continue;
        }
        if (shape->kind > KIND_NOP) {
            address = zone_constant_target(zone, &instruction);
            continue;
        }
        found.dead_flags |= flags_set_by(&instruction) & open_flags;
        *(may_fault ? &found.idle_registers : &found.dead_registers) |=
            shape->registers_set & open_registers;
        open_flags &= ~found.dead_flags;
        address = instruction_next(&instruction);
    }
    if (zone->checked)
        found.dead_flags = found.dead_registers = 0;
    found.dead_registers =
        (found.dead_registers & ~stolen_registers) | (stolen_registers & 1U << ADDRESS);
    return found;
}

struct liveness liveness_at(struct zone *zone, uintptr_t address)
{
    return look_ahead(zone, address, false);
}

struct liveness liveness_at_entry(struct zone *zone, uintptr_t address)
{
    return look_ahead(zone, address, true);
}

/* Going through GS takes several cycles, so it spills what nothing is likely to wait for. */
static enum reg emit_borrow(struct liveness liveness)
{
    if (liveness.dead_registers)
        return __builtin_ctz(liveness.dead_registers);
    enum reg reg = liveness.idle_registers ? __builtin_ctz(liveness.idle_registers) : R11;
    emit_spill(scratch, reg);
    return reg;
}

static void emit_give_back(enum reg reg, struct liveness liveness)
{
    if (!liveness.dead_registers)
        emit_reload(reg, scratch);
}

static bool can_increment(struct liveness liveness)
{
    return (liveness.dead_flags | FLAG_CARRY) == FLAGS_ARITHMETIC;
}

bool count_needs_spill(struct liveness liveness)
{
    return !can_increment(liveness) && !liveness.dead_registers;
}

void emit_count(uint32_t counter, struct liveness liveness)
{
    struct address cell = at_gs(gs_counter_offset(counter));
    if (can_increment(liveness)) {
        emit_memory(WIDE | OP_INCREMENT, 0, cell);
        return;
    }
    enum reg reg = emit_borrow(liveness);
    emit_memory(WIDE | OP_LOAD, reg, cell);
    emit_memory(WIDE | OP_LEA, reg, at_register(reg, 1));
    emit_memory(WIDE | OP_STORE, reg, cell);
    emit_give_back(reg, liveness);
}

void emit_count_of_call(uint32_t counter, struct liveness liveness)
{
    enum reg reg = emit_borrow(liveness); /* far quicker than a pop to memory */
    emit_pop(reg);
    emit_memory(WIDE | OP_STORE, reg, TWIN_OF_TOP);
    emit_count(counter, with_only_dead(liveness, reg));
    emit_give_back(reg, liveness);
}

void emit_protect_flags(struct liveness liveness)
{
    if (liveness.dead_flags != FLAGS_ARITHMETIC)
        emit_save_flags();
}

void emit_release_flags(struct liveness liveness)
{
    if (liveness.dead_flags != FLAGS_ARITHMETIC)
        emit_restore_flags();
}
