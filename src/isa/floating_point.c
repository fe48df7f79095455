/* Floating-point operations by kind, precision and width. Moves, shuffles, bitwise logic and
 * changes of sign count nothing. */
#include <fnmatch.h>
#include <stdatomic.h>

#include "isa/weigh.h"

enum denormal_report {
    RAISES,
    SILENT
};

/* Patterns match a mnemonic less its leading "v", and the first match wins. They cover names that
 * only some releases of Zydis have. */
static const struct operation {
    const char *pattern;
    enum isa_quantity kind;
    unsigned per_lane;
    enum denormal_report report; /* whether a denormal operand sets MXCSR.DE */
} operations[] = {
    { "add[ps][sdh]", ISA_FP_OPS_ADD, 1, RAISES },
    { "sub[ps][sdh]", ISA_FP_OPS_ADD, 1, RAISES },
    { "addsubp[sd]", ISA_FP_OPS_ADD, 1, RAISES },
    { "haddp[sd]", ISA_FP_OPS_ADD, 1, RAISES },
    { "hsubp[sd]", ISA_FP_OPS_ADD, 1, RAISES },
    { "mul[ps][sdh]", ISA_FP_OPS_MULTIPLY, 1, RAISES },
    { "div[ps][sdh]", ISA_FP_OPS_DIVIDE, 1, RAISES },
    { "sqrt[ps][sdh]", ISA_FP_OPS_ROOT, 1, RAISES },
    { "min[ps][sdh]", ISA_FP_OPS_MINMAX, 1, RAISES },
    { "max[ps][sdh]", ISA_FP_OPS_MINMAX, 1, RAISES },
    { "range[ps][sd]", ISA_FP_OPS_MINMAX, 1, RAISES },
    { "rcp*[ps][sdh]", ISA_FP_OPS_ESTIMATE, 1, SILENT },
    { "rsqrt*[ps][sdh]", ISA_FP_OPS_ESTIMATE, 1, SILENT },
    /* As Intel's counters do, and whatever the immediate selects. */
    { "dpp[sd]", ISA_FP_OPS_DOT, 2, RAISES },

    /* A complex product is two multiplies and two fused steps; with a sum, four fused steps. */
    { "f*mulc[ps]h", ISA_FP_OPS_FUSED, 6, RAISES },
    { "f*maddc[ps]h", ISA_FP_OPS_FUSED, 8, RAISES },
    { "f*madd*[ps][sdh]", ISA_FP_OPS_FUSED, 2, RAISES },
    { "f*msub*[ps][sdh]", ISA_FP_OPS_FUSED, 2, RAISES },
    { "4f*madd[ps]s", ISA_FP_OPS_FUSED, 8, RAISES },
    { "dpbf16ps", ISA_FP_OPS_FUSED, 4, SILENT },

    { "cmp[ps][sdh]", ISA_FP_COMPARES, 1, RAISES },
    { "*comis[sdh]", ISA_FP_COMPARES, 1, RAISES },
    { "cvtph2ps", ISA_FP_CONVERTS, 1, SILENT },
    { "cvt[ps][sdh]2[ps][sdh]*", ISA_FP_CONVERTS, 1, RAISES },
    { "cvt*", ISA_FP_CONVERTS, 1, SILENT },
    { "bcstne*2ps", ISA_FP_CONVERTS, 1, SILENT },
    { "exp2p[sd]", ISA_FP_TRANSCENDENTALS, 1, SILENT },
    { "round[ps][sd]", ISA_FP_OTHER, 1, SILENT },
    { "rndscale[ps][sdh]", ISA_FP_OTHER, 1, SILENT },
    { "reduce[ps][sdh]", ISA_FP_OTHER, 1, SILENT },
    { "fixupimm[ps][sd]", ISA_FP_OTHER, 1, SILENT },
    { "fpclass[ps][sdh]", ISA_FP_OTHER, 1, SILENT },
    { "frcz[ps][sd]", ISA_FP_OTHER, 1, RAISES },
    { "getexp[ps][sdh]", ISA_FP_OTHER, 1, RAISES },
    { "getmant[ps][sdh]", ISA_FP_OTHER, 1, RAISES },
    { "scalef[ps][sdh]", ISA_FP_OTHER, 1, RAISES },
    /* The work in a tile depends on its configuration; the engine hides AMX from programs. */
    { "t*16ps", ISA_FP_OTHER, 1, SILENT },

    /* 3DNow! */
    { "pfadd", ISA_FP_OPS_ADD, 1, SILENT },
    { "pfsub*", ISA_FP_OPS_ADD, 1, SILENT },
    { "pf*acc", ISA_FP_OPS_ADD, 1, SILENT },
    { "pfmul", ISA_FP_OPS_MULTIPLY, 1, SILENT },
    { "pfm[ia][nx]", ISA_FP_OPS_MINMAX, 1, SILENT },
    { "pfcmp*", ISA_FP_COMPARES, 1, SILENT },
    { "p[fi]2[fi][dw]", ISA_FP_CONVERTS, 1, SILENT },
    { "pf*", ISA_FP_OPS_ESTIMATE, 1, SILENT },

    /* x87 */
    { "f*add*", ISA_FP_OPS_ADD, 1, SILENT },
    { "f*sub*", ISA_FP_OPS_ADD, 1, SILENT },
    { "f*mul*", ISA_FP_OPS_MULTIPLY, 1, SILENT },
    { "f*div*", ISA_FP_OPS_DIVIDE, 1, SILENT },
    { "fsqrt", ISA_FP_OPS_ROOT, 1, SILENT },
    { "f*com*", ISA_FP_COMPARES, 1, SILENT },
    { "ftst", ISA_FP_COMPARES, 1, SILENT },
    { "f[ib]ld", ISA_FP_CONVERTS, 1, SILENT },
    { "f[ib]st*", ISA_FP_CONVERTS, 1, SILENT },
    { "fsin*", ISA_FP_TRANSCENDENTALS, 1, SILENT },
    { "fcos", ISA_FP_TRANSCENDENTALS, 1, SILENT },
    { "fp*tan", ISA_FP_TRANSCENDENTALS, 1, SILENT },
    { "f2xm1", ISA_FP_TRANSCENDENTALS, 1, SILENT },
    { "fyl2x*", ISA_FP_TRANSCENDENTALS, 1, SILENT },
    { "fprem*", ISA_FP_OTHER, 1, SILENT },
    { "frndint", ISA_FP_OTHER, 1, SILENT },
    { "fscale", ISA_FP_OTHER, 1, SILENT },
    { "fxtract", ISA_FP_OTHER, 1, SILENT },
    { "fxam", ISA_FP_OTHER, 1, SILENT },
};
enum {
    OPERATION_COUNT = sizeof(operations) / sizeof(operations[0])
};

static bool matches(const char *pattern, ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    return fnmatch(pattern, name + (name[0] == 'v'), 0) == 0;
}

static const struct operation *operation_of(const ZydisDecodedInstruction *instruction)
{
    /* One more than the row found, or 0 before the first search. */
    static _Atomic uint8_t found[ZYDIS_MNEMONIC_MAX_VALUE + 1];

    /* This also keeps out the string instruction that shares the name cmpsd. */
    if (isa_extension_of(instruction) == ISA_EXTENSION_BASE ||
        instruction->mnemonic > ZYDIS_MNEMONIC_MAX_VALUE)
        return NULL;
    unsigned row = found[instruction->mnemonic];
    if (row == 0) {
        while (row < OPERATION_COUNT && !matches(operations[row].pattern, instruction->mnemonic))
            row++;
        found[instruction->mnemonic] = ++row;
    }
    return row <= OPERATION_COUNT ? &operations[row - 1] : NULL;
}

static bool is_arithmetic(const struct operation *operation)
{
    return operation->kind >= ISA_FP_OPS_ADD && operation->kind <= ISA_FP_OPS_DOT;
}

static unsigned lanes_of(const struct isa_decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    enum isa_quantity extension = isa_extension_of(instruction);
    if (extension == ISA_EXTENSION_X87 || matches("t*16ps", instruction->mnemonic))
        return 1;
    if (extension == ISA_EXTENSION_MMX || matches("cvt*pi*", instruction->mnemonic))
        return 2;
    if (matches("cvt*s[sdh]2*", instruction->mnemonic))
        return 1;
    return isa_lanes_of(instruction, decoded->operands);
}

static enum isa_quantity precision_of(const ZydisDecodedInstruction *instruction)
{
    enum isa_quantity extension = isa_extension_of(instruction);
    if (extension == ISA_EXTENSION_X87)
        return ISA_FP_OPS_EXTENDED;
    if (extension == ISA_EXTENSION_MMX)
        return ISA_FP_OPS_SINGLE;
    if (matches("*h", instruction->mnemonic) || matches("*bf16*", instruction->mnemonic))
        return ISA_FP_OPS_HALF;
    return matches("*d", instruction->mnemonic) ? ISA_FP_OPS_DOUBLE : ISA_FP_OPS_SINGLE;
}

static enum isa_quantity vector_width_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->avx.vector_length) {
    case 512:
        return ISA_FP_OPS_VECTOR512;
    case 256:
        return ISA_FP_OPS_VECTOR256;
    default:
        return ISA_FP_OPS_VECTOR128;
    }
}

static void add_per_enabled_lane(const struct isa_decoded *decoded, unsigned lanes,
                                 enum isa_quantity quantity, unsigned weight,
                                 struct isa_instruction *result)
{
    if (decoded->scaling.kind == ISA_OPMASK)
        isa_add_weight(result, quantity, 0, weight);
    else
        isa_add_weight(result, quantity, lanes * weight, 0);
}

static void weigh_arithmetic(const struct isa_decoded *decoded, unsigned lanes, unsigned per_lane,
                             struct isa_instruction *result)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    isa_add_weight(result, ISA_FP_INSTRUCTIONS, 1, 0);
    isa_add_weight(result, ISA_FP_LANES_ALL, lanes, 0);
    add_per_enabled_lane(decoded, lanes, ISA_FP_LANES_ENABLED, 1, result);
    add_per_enabled_lane(decoded, lanes, ISA_FP_OPS, per_lane, result);
    add_per_enabled_lane(decoded, lanes, precision_of(instruction), per_lane, result);
    if (lanes == 1) {
        add_per_enabled_lane(decoded, lanes, ISA_FP_OPS_SCALAR, per_lane, result);
    } else {
        add_per_enabled_lane(decoded, lanes, ISA_FP_OPS_VECTOR, per_lane, result);
        add_per_enabled_lane(decoded, lanes, vector_width_of(instruction), per_lane, result);
    }
}

/* An integer is never denormal, so nothing is missed when one is converted. */
static bool converts_an_integer(ZydisMnemonic mnemonic)
{
    return matches("cvt*[iqw]2*", mnemonic) || matches("pi2f?", mnemonic) ||
           matches("f[ib]ld", mnemonic);
}

static void weigh_unwatched(const ZydisDecodedInstruction *instruction,
                            const struct operation *operation, struct isa_instruction *result)
{
    enum isa_quantity reason;
    if (converts_an_integer(instruction->mnemonic))
        return;
    if (isa_extension_of(instruction) == ISA_EXTENSION_X87)
        reason = ISA_FP_UNWATCHED_X87;
    else if (instruction->avx.has_sae ||
             instruction->avx.rounding.mode != ZYDIS_ROUNDING_MODE_INVALID)
        reason = ISA_FP_UNWATCHED_SUPPRESSED;
    else if (operation->report == SILENT)
        reason = ISA_FP_UNWATCHED_SILENT;
    else
        return;
    isa_add_weight(result, ISA_FP_UNWATCHED, 1, 0);
    isa_add_weight(result, reason, 1, 0);
}

bool isa_weigh_floating_point(const struct isa_decoded *decoded, struct isa_instruction *result)
{
    const struct operation *operation = operation_of(&decoded->instruction);
    if (!operation)
        return false;
    unsigned lanes = lanes_of(decoded);
    add_per_enabled_lane(decoded, lanes, operation->kind, operation->per_lane, result);
    if (is_arithmetic(operation))
        weigh_arithmetic(decoded, lanes, operation->per_lane, result);
    if (operation->kind == ISA_FP_OPS_DIVIDE)
        isa_add_weight(result, ISA_DIVISIONS, 1, 0);
    weigh_unwatched(&decoded->instruction, operation, result);
    return true;
}
