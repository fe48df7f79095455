/* The instruction mix: every instruction has one class and one extension. */
#include <string.h>

#include "isa/weigh.h"

static bool name_starts_with(const ZydisDecodedInstruction *instruction, const char *prefix)
{
    return strncmp(ZydisMnemonicGetString(instruction->mnemonic), prefix, strlen(prefix)) == 0;
}

/* endbr64 is one: it does nothing but mark a place, and Intel's INST_RETIRED.NOP counts it. */
bool isa_is_nop(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_FNOP:
    case ZYDIS_MNEMONIC_FENI8087_NOP:
    case ZYDIS_MNEMONIC_FDISI8087_NOP:
    case ZYDIS_MNEMONIC_FSETPM287_NOP:
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
        return true;
    default:
        return false;
    }
}

bool isa_is_prefetch(const ZydisDecodedInstruction *instruction)
{
    return name_starts_with(instruction, "prefetch") ||
           instruction->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E12NP;
}

bool isa_is_cache_hint(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
    case ZYDIS_MNEMONIC_CLDEMOTE:
        return true;
    default:
        return isa_is_prefetch(instruction);
    }
}

static bool uses_vector_registers(const struct isa_decoded *decoded)
{
    for (unsigned i = 0; i < decoded->instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        switch (ZydisRegisterGetClass(operand->reg.value)) {
        case ZYDIS_REGCLASS_MMX:
        case ZYDIS_REGCLASS_XMM:
        case ZYDIS_REGCLASS_YMM:
        case ZYDIS_REGCLASS_ZMM:
        case ZYDIS_REGCLASS_TMM:
        case ZYDIS_REGCLASS_MASK:
            return true;
        default:
            break;
        }
    }
    return false;
}

/* Where Zydis's category is too broad. Returns ISA_QUANTITY_COUNT for the rest. */
static enum isa_quantity class_by_mnemonic(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MULX:
    case ZYDIS_MNEMONIC_XADD:
        return ISA_MIX_INTEGER;
    case ZYDIS_MNEMONIC_POPCNT:
    case ZYDIS_MNEMONIC_FABS:
    case ZYDIS_MNEMONIC_FCHS:
        return ISA_MIX_LOGIC;
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_LEAVE:
        return ISA_MIX_STACK;
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_VPCLMULQDQ: /* Zydis files its 128-bit form under AVX */
        return ISA_MIX_CRYPTO;
    case ZYDIS_MNEMONIC_XTEST:
        return ISA_MIX_SYSTEM;
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_PAUSE:
        return ISA_MIX_ATOMIC;
    case ZYDIS_MNEMONIC_VZEROALL:
    case ZYDIS_MNEMONIC_VZEROUPPER:
    case ZYDIS_MNEMONIC_EMMS:
    case ZYDIS_MNEMONIC_FEMMS:
        return ISA_MIX_VECTOR;
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_LDDQU:
    case ZYDIS_MNEMONIC_VLDDQU:
    case ZYDIS_MNEMONIC_MOVNTDQA:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
    case ZYDIS_MNEMONIC_FLD:
    case ZYDIS_MNEMONIC_FLD1:
    case ZYDIS_MNEMONIC_FLDZ:
    case ZYDIS_MNEMONIC_FLDPI:
    case ZYDIS_MNEMONIC_FLDL2E:
    case ZYDIS_MNEMONIC_FLDL2T:
    case ZYDIS_MNEMONIC_FLDLG2:
    case ZYDIS_MNEMONIC_FLDLN2:
    case ZYDIS_MNEMONIC_FST:
    case ZYDIS_MNEMONIC_FSTP:
    case ZYDIS_MNEMONIC_FSTPNCE:
    case ZYDIS_MNEMONIC_FXCH:
        return ISA_MIX_MOVE;
    default:
        return ISA_QUANTITY_COUNT;
    }
}

static bool is_locked(const struct isa_decoded *decoded)
{
    return decoded->instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
           (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_XCHG &&
            decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);
}

enum isa_quantity isa_class_of(const struct isa_decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (isa_is_nop(instruction))
        return ISA_MIX_NOP;
    if (isa_is_cache_hint(instruction))
        return ISA_MIX_OTHER;
    if (is_locked(decoded))
        return ISA_MIX_ATOMIC;
    enum isa_quantity class = class_by_mnemonic(instruction->mnemonic);
    if (class != ISA_QUANTITY_COUNT)
        return class;
    /* These widen or narrow lanes. Zydis calls only the EVEX forms moves. */
    if (name_starts_with(instruction, "vpmov"))
        return ISA_MIX_VECTOR;

    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_FCMOV:
    case ZYDIS_CATEGORY_CONVERT: /* what is left of it extends a sign */
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_SCATTER:
    case ZYDIS_CATEGORY_MOVDIR:
    case ZYDIS_CATEGORY_CLZERO:
        return ISA_MIX_MOVE;
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
        return ISA_MIX_STACK;
    case ZYDIS_CATEGORY_STRINGOP:
        return ISA_MIX_STRING;
    case ZYDIS_CATEGORY_AES:
    case ZYDIS_CATEGORY_VAES:
    case ZYDIS_CATEGORY_SHA:
    case ZYDIS_CATEGORY_PCLMULQDQ:
    case ZYDIS_CATEGORY_GFNI:
    case ZYDIS_CATEGORY_KEYLOCKER:
    case ZYDIS_CATEGORY_KEYLOCKER_WIDE:
    case ZYDIS_CATEGORY_PADLOCK:
        return ISA_MIX_CRYPTO;
    case ZYDIS_CATEGORY_X87_ALU:
        return ISA_MIX_OTHER;
    default:
        break;
    }
    if (uses_vector_registers(decoded))
        return ISA_MIX_VECTOR;

    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_SEMAPHORE: /* without a lock */
        return ISA_MIX_INTEGER;
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_FLAGOP:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_TBM:
    case ZYDIS_CATEGORY_LZCNT:
        return ISA_MIX_LOGIC;
    default:
        return ISA_MIX_SYSTEM;
    }
}

enum isa_quantity isa_extension_of(const ZydisDecodedInstruction *instruction)
{
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return ISA_EXTENSION_AVX512;
    if (isa_is_nop(instruction) && instruction->meta.isa_ext != ZYDIS_ISA_EXT_X87)
        return ISA_EXTENSION_BASE;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_POPCNT)
        return ISA_EXTENSION_BMI;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_FISTTP) /* it came with SSE3 */
        return ISA_EXTENSION_X87;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_VPCLMULQDQ)
        return ISA_EXTENSION_CRYPTO;
    switch (instruction->meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_LONGMODE:
    case ZYDIS_ISA_EXT_PAUSE:
        return ISA_EXTENSION_BASE;
    case ZYDIS_ISA_EXT_BMI1:
    case ZYDIS_ISA_EXT_BMI2:
    case ZYDIS_ISA_EXT_TBM:
    case ZYDIS_ISA_EXT_ADOX_ADCX:
    case ZYDIS_ISA_EXT_LZCNT:
    case ZYDIS_ISA_EXT_MOVBE:
        return ISA_EXTENSION_BMI;
    case ZYDIS_ISA_EXT_X87:
        return ISA_EXTENSION_X87;
    case ZYDIS_ISA_EXT_MMX:
    case ZYDIS_ISA_EXT_AMD3DNOW:
        return ISA_EXTENSION_MMX;
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSSE3:
    case ZYDIS_ISA_EXT_SSE4:
    case ZYDIS_ISA_EXT_SSE4A:
        return ISA_EXTENSION_SSE;
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_F16C:
        return ISA_EXTENSION_AVX;
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
        return ISA_EXTENSION_AVX2;
    case ZYDIS_ISA_EXT_FMA:
    case ZYDIS_ISA_EXT_FMA4:
        return ISA_EXTENSION_FMA;
    case ZYDIS_ISA_EXT_AVX512VEX:
        return ISA_EXTENSION_AVX512;
    case ZYDIS_ISA_EXT_AES:
    case ZYDIS_ISA_EXT_AVXAES:
    case ZYDIS_ISA_EXT_VAES:
    case ZYDIS_ISA_EXT_SHA:
    case ZYDIS_ISA_EXT_GFNI:
    case ZYDIS_ISA_EXT_PCLMULQDQ:
        return ISA_EXTENSION_CRYPTO;
    default:
        /* By name, because releases of Zydis differ in which of these they have. */
        return strncmp(ZydisISAExtGetString(instruction->meta.isa_ext), "AVX_", 4) == 0
                   ? ISA_EXTENSION_AVX2
                   : ISA_EXTENSION_OTHER;
    }
}
