#include "engine/translator/branch_log.h"

#include "engine/model/predictor.h"
#include "engine/translator/stolen.h"

enum {
    ENTRY = sizeof(struct branch),
    OUTCOME = offsetof(struct branch, outcome)
};

static enum reg position_register(void)
{
    return logs_in_clock() ? CLOCK : INDEX;
}

static struct address in_log(int64_t offset)
{
    struct address address = MODEL_FIELD(branch_log);
    address.displacement += offset;
    address.base = position_register();
    return address;
}

/* False without the branch model. */
static bool emit_open_log(void)
{
    if (models_branches && !logs_in_clock())
        emit_memory(OP_LOAD, INDEX, MODEL_FIELD(models.log_used));
    return models_branches;
}

/* The outcome starts as 0. */
static void emit_entry(const struct builder *builder, int64_t offset, enum branch_kind kind)
{
    emit_memory(WIDE | OP_STORE_IMMEDIATE, 0, in_log(offset));
    emit32(predictor_add_site(kind, builder_position(builder), builder->instruction->address));
}

static void emit_call_entry(const struct builder *builder, int64_t offset)
{
    emit_entry(builder, offset, BRANCH_CALL);
    emit_memory(OP_STORE_IMMEDIATE, 0, in_log(offset + OUTCOME));
    emit32(instruction_next(builder->instruction));
}

static void emit_advance(int64_t size)
{
    emit_memory(OP_LEA, position_register(), at_register(position_register(), size));
    if (!logs_in_clock())
        emit_memory(OP_STORE, INDEX, MODEL_FIELD(models.log_used));
}

void emit_log_conditional(const struct builder *builder)
{
    if (!emit_open_log())
        return;
    emit_entry(builder, 0, BRANCH_CONDITIONAL);
    emit_advance(ENTRY);
}

void emit_log_not_taken(void)
{
    if (!models_branches)
        return;
    emit_memory(OP_STORE_BYTE, 0, in_log(OUTCOME - ENTRY));
    EMIT(0xff);
}

void emit_log_call(const struct builder *builder)
{
    if (!emit_open_log())
        return;
    emit_call_entry(builder, 0);
    emit_advance(ENTRY);
}

void emit_log_return(const struct builder *builder)
{
    if (!emit_open_log())
        return;
    emit_entry(builder, 0, BRANCH_RETURN);
    emit_memory(OP_LOAD, ADDRESS, at_register(RSP, 0));
    emit_memory(OP_STORE, ADDRESS, in_log(OUTCOME));
    emit_advance(ENTRY);
}

void emit_log_indirect(struct builder *builder)
{
    if (!emit_open_log())
        return;
    bool calls = instruction_calls(builder->instruction);
    uint8_t *start = emit_cursor;
    emit_entry(builder, 0, BRANCH_INDIRECT);
    emit_memory(OP_STORE, RAX, in_log(OUTCOME));
    if (calls)
        emit_call_entry(builder, ENTRY);
    builder_add_hazard(builder, start,
                       (struct hazard){ .undo = UNDO_LOOKUP, .borrowed = NO_REGISTER });
    emit_advance(calls ? 2 * ENTRY : ENTRY);
}
