/* /proc gives a blocked thread's pc and sp, but not the rbp on which the frames of unoptimised code
 * hang. The function's prologue says how large its frame is at least; the frame ends at the first
 * word from there on that returns from a call which can have led to this function. */
#include "unwind/walk.h"

#include "symbols/frame_rules.h"

#include <Zydis/Zydis.h>

enum {
    PROLOGUE_INSTRUCTIONS = 32,
    MAX_SEARCH = 1 << 14, /* bytes beyond the fixed frame, for alloca and pushed arguments */
    LONGEST_CALL = 7,
};

struct prologue {
    uint64_t size; /* that it takes of the stack */
    bool sets_frame_pointer, branches;
};

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

/* The size counts up to the first branch. Some prologues come after one. */
static struct prologue read_prologue(const struct binary *binary, uint64_t start, uint64_t end)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct prologue prologue = { 0 };
    for (int i = 0; i < PROLOGUE_INSTRUCTIONS && start < end; i++) {
        ZydisDecodedInstruction it;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        const uint8_t *bytes = binary_bytes(binary, start, end - start);
        if (!bytes ||
            ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, end - start, &it, operands)))
            break;
        start += it.length;
        prologue.sets_frame_pointer |=
            (it.mnemonic == ZYDIS_MNEMONIC_MOV || it.mnemonic == ZYDIS_MNEMONIC_LEA) &&
            is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
            (it.mnemonic == ZYDIS_MNEMONIC_LEA ? operands[1].mem.base == ZYDIS_REGISTER_RSP
                                               : is_register(&operands[1], ZYDIS_REGISTER_RSP));
        prologue.branches |= it.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
        if (prologue.branches)
            continue;
        if (it.mnemonic == ZYDIS_MNEMONIC_PUSH)
            prologue.size += 8;
        if ((it.mnemonic == ZYDIS_MNEMONIC_SUB || it.mnemonic == ZYDIS_MNEMONIC_ADD) &&
            is_register(&operands[0], ZYDIS_REGISTER_RSP) &&
            operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            prologue.size += ABS(operands[1].imm.value.s);
    }
    return prologue;
}

bool frame_pointer_is_unset(struct binary *binary, uint64_t address)
{
    struct function_range function;
    return binary_find_function(binary, address, &function) && function.symbol &&
           !read_prologue(binary, function.start, address).sets_frame_pointer;
}

static bool follows_indirect_call(const uint8_t *before)
{
    for (int length = 2; length <= LONGEST_CALL; length++) {
        const uint8_t *call = before + LONGEST_CALL - length;
        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2)
            return true;
    }
    return false;
}

/* Where the frame has its expected size any call will do, since the callee may have jumped on. */
static bool can_return_to(const struct walk *walk, uint64_t pc, uint64_t function, bool is_expected)
{
    struct stack_frame caller;
    struct binary *binary = NULL;
    if (!walk->target->locate(walk->target->context, pc - 1, &caller, &binary) || !binary)
        return false;
    const uint8_t *before = binary_bytes(binary, caller.address + 1 - LONGEST_CALL, LONGEST_CALL);
    if (!before)
        return false;
    int32_t distance;
    memcpy(&distance, before + LONGEST_CALL - sizeof(distance), sizeof(distance));
    if (before[LONGEST_CALL - 5] != 0xe8)
        return follows_indirect_call(before);
    return is_expected || binary != walk->binary || caller.address + 1 + distance == function;
}

bool frame_pointer_recover(struct walk *walk)
{
    const struct machine *machine = walk->registers.machine;
    struct function_range function;
    if (machine != &machine_x86_64 ||
        !binary_find_function(walk->binary, walk->frame.address, &function))
        return false;
    uint64_t size = read_prologue(walk->binary, function.start, walk->frame.address).size;
    uint64_t expected = walk->registers.values[machine->sp] + MAX(size, 8) - 8;
    for (uint64_t extra = 0, pc; extra < MAX_SEARCH; extra += 8) {
        if (!walk_read(walk, expected + extra + 8, &pc))
            return false;
        if (can_return_to(walk, pc, function.start, !extra)) {
            registers_set(&walk->registers, machine->fp, expected + extra);
            return true;
        }
    }
    return false;
}
