/* Encodes host instructions at emit_cursor. The caller holds the lock and has made room. */
#pragma once

#include "engine/translator/area.h"
#include "engine/translator/instruction.h"

extern uint8_t *emit_cursor;

#define EMIT(...)                                              \
    do {                                                       \
        const uint8_t bytes_[] = { __VA_ARGS__ };              \
        __builtin_memcpy(emit_cursor, bytes_, sizeof(bytes_)); \
        emit_cursor += sizeof(bytes_);                         \
    } while (0)

enum {
    WIDE = 1 << 16,
    HALF = 1 << 17,
    ESCAPED = 1 << 18
}; /* REX.W, 66 and 0F */
#define GROUP(opcode, digit) ((opcode) | (digit) << 8)

/* Opcodes with a ModRM byte, on 32 bits unless joined with WIDE. */
enum opcode {
    OP_ADD_TO = 0x01,
    OP_ADD = 0x03,
    OP_OR = 0x0b,
    OP_SUBTRACT_FROM = 0x29,
    OP_SUBTRACT = 0x2b,
    OP_COMPARE = 0x3b,
    OP_TEST = 0x85,
    OP_EXCHANGE = 0x87,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_LOAD_IF_NOT_EQUAL = ESCAPED | 0x45,
    OP_LOAD_WORD = ESCAPED | 0xb7,
    OP_COMPARE_BYTE = GROUP(0x80, 7),
    OP_COMPARE_IMMEDIATE = GROUP(0x81, 7),
    OP_AND_IMMEDIATE = GROUP(0x81, 4),
    OP_SUBTRACT_SMALL = GROUP(0x83, 5),
    OP_COMPARE_SMALL = GROUP(0x83, 7),
    OP_SHIFT_LEFT = GROUP(0xc1, 4),
    OP_SHIFT_RIGHT = GROUP(0xc1, 5),
    OP_STORE_BYTE = GROUP(0xc6, 0),
    OP_STORE_IMMEDIATE = GROUP(0xc7, 0),
    OP_NOT = GROUP(0xf7, 2),
    OP_INCREMENT = GROUP(0xff, 0),
    OP_DECREMENT = GROUP(0xff, 1),
    OP_CALL = GROUP(0xff, 2),
    OP_JUMP = GROUP(0xff, 4),
    OP_PUSH = GROUP(0xff, 6),
    OP_STORE_MXCSR = ESCAPED | GROUP(0xae, 3),
};

enum condition {
    IF_BELOW = 0x2,
    IF_ABOVE_OR_EQUAL = 0x3,
    IF_EQUAL = 0x4,
    IF_NOT_EQUAL = 0x5,
    IF_ABOVE = 0x7,
    IF_NEGATIVE = 0x8,
    ALWAYS = 0x10,
    AS_CALL = 0x11,
};

static inline struct address at_register(enum reg base, int64_t displacement)
{
    return (struct address){ displacement, base, NO_REGISTER };
}

static inline struct address at_gs(int64_t offset)
{
    return (struct address){ offset, NO_REGISTER, NO_REGISTER, 0, SEGMENT_GS };
}

#define GS_FIELD(field) at_gs(GS_OFFSET(field))
#define TWIN_OF_TOP ((struct address){ 0, RSP, NO_REGISTER, 0, SEGMENT_GS, true })

/* Whether rel32 reaches an address from anywhere in the fragment being written. */
static inline bool emit_reaches(uintptr_t address)
{
    int64_t distance = (int64_t)(address - (uintptr_t)emit_cursor);
    return fits_int32(distance + (int64_t)MIB) && fits_int32(distance - (int64_t)MIB);
}

static inline void store32(uint8_t *at, uint64_t value)
{
    uint32_t low = (uint32_t)value;
    __builtin_memcpy(at, &low, sizeof(low));
}

static inline void emit32(uint64_t value)
{
    store32(emit_cursor, value);
    emit_cursor += 4;
}

static inline void emit64(uint64_t value)
{
    emit32(value);
    emit32(value >> 32);
}

static inline __attribute__((always_inline)) uint8_t *encode_opcode(uint8_t *out, unsigned opcode,
                                                                    unsigned rex)
{
    if (opcode & HALF)
        *out++ = 0x66;
    if (rex || (opcode & WIDE))
        *out++ = 0x40 | rex | (opcode & WIDE ? 8 : 0);
    if (opcode & ESCAPED)
        *out++ = 0x0f;
    *out++ = (uint8_t)opcode;
    return out;
}

static inline bool takes_immediate(unsigned opcode)
{
    unsigned code = opcode & (ESCAPED | 0xff);
    return (code >= 0x80 && code <= 0x83) || code == 0xc1 || code == 0xc6 || code == 0xc7;
}

/* Zen hands a stored value to a later load at once, but takes 7 cycles if the address is absolute.
 * So an offset from GS is given relative to rip wherever that reaches, as low code's arena does. */
static inline __attribute__((always_inline)) struct address quickest_form(unsigned opcode,
                                                                          struct address address)
{
    if (address.segment == SEGMENT_GS && address.base == NO_REGISTER &&
        address.index == NO_REGISTER && !takes_immediate(opcode) &&
        emit_reaches(address.displacement))
        address.base = RIP;
    return address;
}

/* `reg` is 0 for a GROUP. A rip-relative operand must be in reach and have no immediate after it.
 * Inlined, since most of it folds away at each use. */
static inline __attribute__((always_inline)) void emit_memory(unsigned opcode, unsigned reg,
                                                              struct address address)
{
    uint8_t *out = emit_cursor;
    address = quickest_form(opcode, address);
    bool has_base = address.base < REGISTER_COUNT, has_index = address.index < REGISTER_COUNT;
    if (address.segment)
        *out++ = address.segment;
    if (address.narrow)
        *out++ = 0x67;
    out = encode_opcode(out, opcode,
                        (reg & 8) >> 1 | (has_index ? (address.index & 8) >> 2 : 0) |
                            (has_base ? (address.base & 8) >> 3 : 0));
    unsigned modrm = ((reg & 7) | (opcode >> 8 & 7)) << 3;
    unsigned base = has_base ? address.base & 7 : RBP;
    unsigned size = !has_base || !fits_int8(address.displacement) ? 4
                    : address.displacement || base == RBP         ? 1
                                                                  : 0;
    modrm |= !has_base || size == 0 ? 0 : size == 1 ? 0x40 : 0x80;
    if (address.base == RIP) {
        *out++ = modrm | RBP;
        address.displacement -= (int64_t)(out + 4);
    } else if (has_index || !has_base || base == RSP) {
        *out++ = modrm | RSP;
        *out++ = address.shift << 6 | (has_index ? address.index & 7 : RSP) << 3 | base;
    } else {
        *out++ = modrm | base;
    }
    store32(out, address.displacement);
    emit_cursor = out + size;
}

static inline void emit_registers(unsigned opcode, unsigned reg, enum reg other)
{
    emit_cursor = encode_opcode(emit_cursor, opcode, (reg & 8) >> 1 | (other & 8) >> 3);
    EMIT(0xc0 | ((reg & 7) | (opcode >> 8 & 7)) << 3 | (other & 7));
}

#define emit_spill(field, reg) emit_memory(WIDE | OP_STORE, reg, GS_FIELD(field))
#define emit_reload(reg, field) emit_memory(WIDE | OP_LOAD, reg, GS_FIELD(field))

/* None of these changes flags. */
void emit_constant(enum reg reg, uint64_t value);
void emit_nops(size_t size);
void emit_pop(enum reg reg);
void emit_step_over_slot(void); /* of the stack */

/* A pop, for a slot whose store may be far back. Zen guesses the store that a real pop reads, and
 * a wrong guess costs as much as a mispredicted branch. */
void emit_take_slot(enum reg reg);

/* A jump, call or conditional branch with a rel32. Returns the address after it. */
uint8_t *emit_branch(enum condition condition, const uint8_t *target);

/* The same, placed so that patch_branch can change it while other threads run it. */
uint8_t *emit_patchable_branch(enum condition condition, const uint8_t *target);
void patch_branch(uint8_t *after, const uint8_t *target);

/* A jump of any length. */
void emit_jump_anywhere(const void *target);

/* A branch with a rel8, whose target is the place where emit_land is next called. */
enum short_branch {
    SHORT_IF_NOT_EQUAL = 0x75,
    SHORT_LOOP = 0xe2,
    SHORT_IF_RCX_ZERO = 0xe3,
    SHORT_JUMP = 0xeb
};
uint8_t *emit_short_branch(uint8_t opcode);
void emit_land(uint8_t *after);

void emit_flags_to_rax(void);
void emit_flags_from_rax(void);

/* Between these, rax holds the arithmetic flags. */
void emit_save_flags(void);
void emit_restore_flags(void);
