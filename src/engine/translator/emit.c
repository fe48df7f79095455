#include "engine/translator/emit.h"

#include "engine/support/text.h"

uint8_t *emit_cursor;

void emit_constant(enum reg reg, uint64_t value)
{
    if (value <= UINT32_MAX) {
        emit_cursor = encode_opcode(emit_cursor, 0xb8 + (reg & 7), reg >> 3);
        emit32(value);
    } else if (emit_reaches(value)) {
        emit_memory(WIDE | OP_LEA, reg, at_register(RIP, (int64_t)value));
    } else {
        emit_cursor = encode_opcode(emit_cursor, WIDE | (0xb8 + (reg & 7)), reg >> 3);
        emit64(value);
    }
}

void emit_nops(size_t size)
{
    static const uint8_t nops[][8] = {
        { 0x90 },
        { 0x66, 0x90 },
        { 0x0f, 0x1f, 0x00 },
        { 0x0f, 0x1f, 0x40 },
        { 0x0f, 0x1f, 0x44 },
        { 0x66, 0x0f, 0x1f, 0x44 },
        { 0x0f, 0x1f, 0x80 },
        { 0x0f, 0x1f, 0x84 },
    };
    while (size) {
        size_t length = smaller(size, sizeof(nops[0]));
        __builtin_memcpy(emit_cursor, nops[length - 1], sizeof(nops[0]));
        emit_cursor += length;
        size -= length;
    }
}

void emit_pop(enum reg reg)
{
    emit_cursor = encode_opcode(emit_cursor, 0x58 + (reg & 7), reg >> 3);
}

void emit_step_over_slot(void)
{
    emit_memory(WIDE | OP_LEA, RSP, at_register(RSP, sizeof(uint64_t)));
}

void emit_take_slot(enum reg reg)
{
    emit_step_over_slot();
    emit_memory(WIDE | OP_LOAD, reg, at_register(RSP, -(int64_t)sizeof(uint64_t)));
}

uint8_t *emit_branch(enum condition condition, const uint8_t *target)
{
    if (condition < ALWAYS)
        EMIT(0x0f, 0x80 | condition);
    else
        EMIT(condition == ALWAYS ? 0xe9 : 0xe8);
    emit32((uintptr_t)target - (uintptr_t)(emit_cursor + 4));
    return emit_cursor;
}

uint8_t *emit_patchable_branch(enum condition condition, const uint8_t *target)
{
    /* Instructions are fetched in aligned blocks of at least 16 bytes, and a rel32 that lay in two
     * could be seen half patched. Idle prefixes move it; a nop would part a cmp from its jcc. */
    unsigned opcode_size = condition < ALWAYS ? 2 : 1;
    while (((uintptr_t)emit_cursor + opcode_size) % 16 > 12)
        EMIT(0x2e);
    return emit_branch(condition, target);
}

void patch_branch(uint8_t *after, const uint8_t *target)
{
    uint32_t distance = (uint32_t)(target - after);
    __asm__ volatile("xchg %0, -4(%1)" : "+r"(distance) : "r"(after) : "memory");
}

void emit_jump_anywhere(const void *target)
{
    if (emit_reaches((uintptr_t)target)) {
        emit_branch(ALWAYS, target);
        return;
    }
    /* Aligned, since the program may have turned alignment checks on. */
    uintptr_t literal = align_up((uintptr_t)emit_cursor + 6, sizeof(target));
    emit_memory(OP_JUMP, 0, at_register(RIP, (int64_t)literal));
    emit_cursor = (uint8_t *)literal;
    emit64((uintptr_t)target);
}

uint8_t *emit_short_branch(uint8_t opcode)
{
    EMIT(opcode, 0);
    return emit_cursor;
}

void emit_land(uint8_t *after)
{
    after[-1] = (uint8_t)(emit_cursor - after);
}

void emit_flags_to_rax(void)
{
    EMIT(0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto al */
}

void emit_flags_from_rax(void)
{
    EMIT(0x04, 0x7f, 0x9e); /* add al, 127 (overflows if al is 1); sahf */
}

void emit_save_flags(void)
{
    emit_spill(flags_rax, RAX);
    emit_flags_to_rax();
}

void emit_restore_flags(void)
{
    emit_flags_from_rax();
    emit_reload(RAX, flags_rax);
}
