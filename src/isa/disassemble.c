#include "isa/disassemble.h"

#include "isa/decoder.h"

static void find_addresses(const ZydisDecodedOperand *operand, uint64_t next,
                           struct disassembly *ret)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
        ret->number = ret->number ?: operand->imm.value.u;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || memory->segment == ZYDIS_REGISTER_FS ||
        memory->segment == ZYDIS_REGISTER_GS)
        return;
    if (memory->base == ZYDIS_REGISTER_RIP)
        ret->datum = next + memory->disp.value;
    else
        ret->number = memory->disp.value;
}

bool disassemble(const uint8_t *bytes, size_t size, uint64_t address, struct disassembly *ret)
{
    ZydisDecoder decoder = isa_decoder();
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands)))
        return false;
    *ret = (struct disassembly){ instruction.length };
    if (instruction.raw.imm[0].is_relative)
        ret->target = address + instruction.length + instruction.raw.imm[0].value.u;
    for (unsigned i = 0; i < instruction.operand_count_visible; i++)
        find_addresses(&operands[i], address + instruction.length, ret);

    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 0);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING, 0);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, 0);
    return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
        &formatter, &instruction, operands, instruction.operand_count_visible, ret->text,
        sizeof(ret->text), address, NULL));
}
