#include "isa/classify.h"

#include <assert.h>

#include "isa/decoder.h"
#include "isa/weigh.h"

void isa_add_weight(struct isa_instruction *result, enum isa_quantity quantity,
                    unsigned per_execution, unsigned per_unit)
{
    struct isa_weight *weight = result->weights, *end = weight + result->weight_count;
    while (weight < end && weight->quantity != quantity)
        weight++;
    if (weight == end) {
        assert(result->weight_count < ISA_MAX_WEIGHTS);
        result->weight_count++;
        weight->quantity = (uint16_t)quantity;
    }
    weight->per_execution += per_execution;
    weight->per_unit += per_unit;
}

static void count_once(struct isa_instruction *result, enum isa_quantity quantity)
{
    isa_add_weight(result, quantity, 1, 0);
}

/* Returns whether the instruction is a branch. */
static bool weigh_branch(const struct isa_decoded *decoded, struct isa_instruction *result)
{
    /* Zydis files xbegin, xend and xabort under branches. */
    if (decoded->instruction.meta.isa_ext == ZYDIS_ISA_EXT_RTM)
        return false;
    bool is_direct = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        result->is_conditional_branch = true;
        count_once(result, ISA_BRANCHES_CONDITIONAL);
        break;
    case ZYDIS_CATEGORY_UNCOND_BR:
        count_once(result, is_direct ? ISA_BRANCHES_JUMPS : ISA_BRANCHES_INDIRECT);
        break;
    case ZYDIS_CATEGORY_CALL:
        count_once(result, ISA_CALLS);
        count_once(result, ISA_BRANCHES_CALLS);
        if (!is_direct)
            count_once(result, ISA_BRANCHES_INDIRECT);
        break;
    case ZYDIS_CATEGORY_RET:
        count_once(result, ISA_BRANCHES_RETURNS);
        break;
    default:
        return false;
    }
    count_once(result, ISA_BRANCHES);
    return true;
}

static bool is_system_call(const ZydisDecodedInstruction *instruction)
{
    /* Only 0x80 lets the two-byte `int` complete in a Linux process. */
    return instruction->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
           instruction->mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
           instruction->mnemonic == ZYDIS_MNEMONIC_INT;
}

static bool decode(const uint8_t *bytes, size_t size, struct isa_decoded *ret)
{
    ZydisDecoder decoder = isa_decoder();
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, bytes, size, &ret->instruction, ret->operands)))
        return false;
    /* Knights Corner's encodings mean something else, or nothing, on every x86-64 CPU. */
    ZydisISAExt extension = ret->instruction.meta.isa_ext;
    if (extension == ZYDIS_ISA_EXT_KNC || extension == ZYDIS_ISA_EXT_KNCE ||
        extension == ZYDIS_ISA_EXT_KNCV)
        return false;
    ret->scaling = isa_scaling_of(&ret->instruction, ret->operands);
    return true;
}

void isa_classify(const uint8_t *bytes, size_t size, struct isa_instruction *ret)
{
    *ret = (struct isa_instruction){ 0 };
    count_once(ret, ISA_INSTRUCTIONS);

    struct isa_decoded decoded;
    if (!decode(bytes, size, &decoded)) {
        ret->length = size < ZYDIS_MAX_INSTRUCTION_LENGTH ? size : ZYDIS_MAX_INSTRUCTION_LENGTH;
        count_once(ret, ISA_UNCLASSIFIED);
        count_once(ret, ISA_MIX_OTHER);
        count_once(ret, ISA_EXTENSION_OTHER);
        return;
    }
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    ret->length = instruction->length;

    if (weigh_branch(&decoded, ret))
        count_once(ret, ISA_MIX_BRANCH);
    else if (isa_weigh_floating_point(&decoded, ret))
        count_once(ret, ISA_MIX_FP);
    else
        count_once(ret, isa_class_of(&decoded));
    count_once(ret, isa_extension_of(instruction));
    isa_weigh_traffic(&decoded, ret);
    isa_weigh_uops(&decoded, ret);

    if (isa_is_nop(instruction))
        count_once(ret, ISA_NOPS);
    if (isa_is_prefetch(instruction))
        count_once(ret, ISA_PREFETCHES);
    if (instruction->mnemonic == ZYDIS_MNEMONIC_DIV ||
        instruction->mnemonic == ZYDIS_MNEMONIC_IDIV) {
        count_once(ret, ISA_DIVISIONS);
        count_once(ret, ISA_DIVISIONS_INTEGER);
    }
    if (is_system_call(instruction))
        count_once(ret, ISA_SYSCALLS);
}
