/* What the translator needs to know of an instruction. Instructions that differ only in their
 * displacement and immediates share one shape, so Zydis decodes each shape once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/support/cpu.h"
#include "isa/scaling.h"

enum {
    LONGEST_INSTRUCTION = 15
};

enum kind {
    KIND_PLAIN,
    KIND_NOP,
    KIND_CPUID,
    KIND_XGETBV,
    KIND_RANDOM,
    KIND_CLOCK,
    KIND_READ_GS_BASE,
    KIND_WRITE_GS_BASE,
    KIND_STORE_MXCSR,
    KIND_FP_STATE, /* any other access to MXCSR */

    /* From here on, control may go elsewhere than to the next instruction. */
    KIND_CONDITIONAL,
    KIND_CALL,
    KIND_CALL_INDIRECT,

    /* From here on, a fragment ends. */
    KIND_JUMP,
    KIND_JUMP_INDIRECT,
    KIND_RETURN,
    KIND_SYSCALL,
    KIND_MARKER,    /* a nop with an enum ledger_marker in it */
    KIND_INTERRUPT, /* traps or faults on purpose, or is invalid */
    KIND_UNSUPPORTED,
};

enum trait {
    TRAIT_ACCESSES = 1 << 0,     /* has a memory operand that it reads or writes */
    TRAIT_MAY_FAULT = 1 << 1,    /* in a way that a program might catch and resume from */
    TRAIT_STORES = 1 << 2,       /* other than by pushing */
    TRAIT_REWRITTEN = 1 << 3,    /* its memory operand is rip-relative or uses GS */
    TRAIT_SHIFTS = 1 << 4,       /* sets all flags, unless its immediate count is zero */
    TRAIT_MOVES_STACK = 1 << 5,  /* changes rsp */
    TRAIT_LOADS_STACK = 1 << 6,  /* sets rsp to what may be another stack */
    TRAIT_WRITES_TOP = 1 << 7,   /* stores to the top of the stack */
    TRAIT_NAMES_DATA = 1 << 8,   /* puts a constant address somewhere */
    TRAIT_CHANGES_MASK = 1 << 9, /* overwrites the mask that enables its lanes */
    TRAIT_INVALID = 1 << 10,
};

enum segment {
    SEGMENT_NONE = 0,
    SEGMENT_FS = 0x64,
    SEGMENT_GS = 0x65,
};

/* With base RIP, the displacement is the absolute address. */
struct address {
    int64_t displacement;
    uint8_t base, index; /* enum reg */
    uint8_t shift;       /* log2 of the scale */
    uint8_t segment;     /* enum segment */
    bool narrow;         /* 32-bit addressing */
};

/* One piece of memory that an instruction touches. */
struct access {
    uint16_t size;
    uint8_t flags; /* enum access_flag */
    uint8_t base;  /* of a hidden operand, or NO_REGISTER for the explicit one */
    bool aligned;
};

struct shape {
    uint32_t serial; /* among those that this process knows */
    uint8_t length;
    uint8_t kind;    /* enum kind */
    uint16_t traits; /* enum trait */
    uint16_t flags_read, flags_set;
    uint16_t registers_used, registers_read, registers_written,
        registers_set;  /* sets of 1 << enum reg */
    uint8_t key_length; /* how many leading bytes decide the shape; 0 if later ones do too */
    uint8_t prefix_count, modrm_offset;
    uint8_t displacement_offset, displacement_size, displacement_scale;
    uint8_t immediate_offset, immediate_size;
    uint8_t operand_size;   /* in bytes */
    uint8_t first_register; /* its first operand, or NO_REGISTER */
    bool extended_base;     /* the B bit of its REX, VEX or EVEX prefix */
    bool legacy;            /* has no VEX, EVEX or XOP prefix */
    uint8_t base, index, shift, segment;
    bool narrow;
    struct isa_scaling scaling;

    /* Only with a model. */
    uint8_t access_count;
    int8_t stack_step; /* of a push or pop */
    uint8_t lane_kind; /* enum lane_kind */
    uint8_t index_vector, index_size;
    struct access accesses[2];
};

struct instruction {
    uintptr_t address;
    const struct shape *shape;
    uint8_t bytes[16]; /* a copy, since another thread may be writing the original */
    uint8_t length;    /* the shape's, but known sooner */
};

/* Reads nothing at or past `limit`; false if the instruction may not end by then. Needs the lock.
 */
bool instruction_decode(uintptr_t address, uintptr_t limit, struct instruction *ret);

/* The slow way, through Zydis. */
void shape_describe(const uint8_t bytes[static 16], struct shape *ret);

/* A register that the instruction does not use, and that its ModRM byte could name by itself under
 * the extension bit that its prefix has. */
static inline enum reg shape_spare_base(const struct shape *shape)
{
    unsigned candidates = 0xff & ~(1U << RSP | 1U << RBP);
    return __builtin_ctz(candidates << (shape->extended_base ? 8 : 0) & ~shape->registers_used);
}

static inline uintptr_t instruction_next(const struct instruction *instruction)
{
    return instruction->address + instruction->length;
}

static inline int64_t instruction_field(const struct instruction *instruction, unsigned offset,
                                        unsigned size)
{
    typedef int16_t __attribute__((aligned(1), may_alias)) loose16;
    typedef int32_t __attribute__((aligned(1), may_alias)) loose32;
    typedef int64_t __attribute__((aligned(1), may_alias)) loose64;
    const uint8_t *field = instruction->bytes + offset;
    switch (size) {
    case 1:
        return (int8_t)*field;
    case 2:
        return *(const loose16 *)field;
    case 4:
        return *(const loose32 *)field;
    case 8:
        return *(const loose64 *)field;
    default:
        return 0;
    }
}

static inline int64_t instruction_immediate(const struct instruction *instruction)
{
    const struct shape *shape = instruction->shape;
    return instruction_field(instruction, shape->immediate_offset, shape->immediate_size);
}

/* Of a direct branch. */
static inline uintptr_t instruction_target(const struct instruction *instruction)
{
    return instruction_next(instruction) + instruction_immediate(instruction);
}

/* Its explicit memory operand. */
static inline struct address instruction_address(const struct instruction *instruction)
{
    const struct shape *shape = instruction->shape;
    int64_t displacement =
        instruction_field(instruction, shape->displacement_offset, shape->displacement_size) *
        shape->displacement_scale;
    if (shape->base == RIP)
        displacement += (int64_t)instruction_next(instruction);
    return (struct address){ displacement, shape->base,    shape->index,
                             shape->shift, shape->segment, shape->narrow };
}

/* Of an instruction with TRAIT_NAMES_DATA. */
static inline uintptr_t instruction_named_address(const struct instruction *instruction)
{
    return instruction->shape->immediate_size ? instruction_immediate(instruction)
                                              : instruction_address(instruction).displacement;
}
