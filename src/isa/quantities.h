/* Every quantity that the classifier can give, as X(identifier, name, meaning). What depends on
 * values at run time (branches.taken, fp.denormals, fp.flushes) comes from the engine instead. */
#pragma once

/* clang-format off */
#define ISA_QUANTITIES(X) \
    X(INSTRUCTIONS, "instructions", "instructions run in user mode; a rep instruction counts once") \
    X(UNCLASSIFIED, "unclassified", "instructions that ran but that the decoder does not know") \
    X(NOPS, "nops", "instructions that do nothing, endbr64 included") \
    X(SYSCALLS, "syscalls", "system calls") \
    X(CALLS, "calls", "times that a function was entered by a call") \
    X(LOADS, "loads", "reads of memory; one for each rep round and each gathered lane") \
    X(STORES, "stores", "writes to memory; one for each rep round and each scattered lane") \
    X(BYTES_LOADED, "bytes.loaded", "bytes read from memory, without masked-off lanes") \
    X(BYTES_STORED, "bytes.stored", "bytes written to memory, without masked-off lanes") \
    X(PREFETCHES, "prefetches", "prefetch instructions, which are not loads") \
    X(BRANCHES, "branches", "conditional branches, jumps, calls and returns") \
    X(BRANCHES_CONDITIONAL, "branches.conditional", "conditional branches, taken or not") \
    X(BRANCHES_JUMPS, "branches.jumps", "unconditional jumps to a fixed address") \
    X(BRANCHES_INDIRECT, "branches.indirect", "jumps and calls through a register or memory") \
    X(BRANCHES_CALLS, "branches.calls", "call instructions, direct or indirect") \
    X(BRANCHES_RETURNS, "branches.returns", "return instructions") \
    X(DIVISIONS, "divisions", "instructions that divide, integers or floating point") \
    X(DIVISIONS_INTEGER, "divisions.integer", "div and idiv") \
    /* Modelled, not exact. */ \
    X(UOPS_FUSED, "uops.fused", "uops retired, a fused pair counting once") \
    X(UOPS_UNFUSED, "uops.unfused", "uops retired, a micro-fused pair counting twice") \
    /* By class: these add up to instructions. */ \
    X(MIX_MOVE, "mix.move", "copies between registers and memory, of any width") \
    X(MIX_STACK, "mix.stack", "push, pop, enter and leave") \
    X(MIX_INTEGER, "mix.integer", "integer arithmetic, compares and lea") \
    X(MIX_LOGIC, "mix.logic", "bitwise logic, shifts, bit tests and flag operations") \
    X(MIX_BRANCH, "mix.branch", "branches of every kind") \
    X(MIX_STRING, "mix.string", "string instructions, with or without rep") \
    X(MIX_FP, "mix.fp", "floating-point arithmetic, compares and converts") \
    X(MIX_VECTOR, "mix.vector", "vector integer arithmetic, logic, shuffles and mask operations") \
    X(MIX_CRYPTO, "mix.crypto", "AES, SHA, CRC and carry-less multiplication") \
    X(MIX_ATOMIC, "mix.atomic", "locked instructions, fences and pause") \
    X(MIX_NOP, "mix.nop", "instructions that do nothing") \
    X(MIX_SYSTEM, "mix.system", "system calls, traps, cpuid, timers and saving of state") \
    X(MIX_OTHER, "mix.other", "cache hints, x87 housekeeping and unclassified instructions") \
    /* By extension: these add up to instructions. */ \
    X(EXTENSION_BASE, "extension.base", "the general-purpose x86-64 instructions") \
    X(EXTENSION_BMI, "extension.bmi", "BMI1, BMI2, TBM, ADX, lzcnt, popcnt and movbe") \
    X(EXTENSION_X87, "extension.x87", "x87") \
    X(EXTENSION_MMX, "extension.mmx", "MMX and 3DNow!") \
    X(EXTENSION_SSE, "extension.sse", "SSE to SSE4.2, and SSE4a") \
    X(EXTENSION_AVX, "extension.avx", "AVX and F16C") \
    X(EXTENSION_AVX2, "extension.avx2", "AVX2 and the later VEX extensions, such as AVX-VNNI") \
    X(EXTENSION_FMA, "extension.fma", "FMA3 and FMA4") \
    X(EXTENSION_AVX512, "extension.avx512", "AVX-512 at any width, and its mask instructions") \
    X(EXTENSION_CRYPTO, "extension.crypto", "AES, SHA, GFNI and PCLMULQDQ outside AVX-512") \
    X(EXTENSION_OTHER, "extension.other", "other extensions, and unclassified instructions") \
    /* Floating point. */ \
    X(FP_INSTRUCTIONS, "fp.instructions", "instructions of the kinds that fp.ops counts") \
    X(FP_OPS, "fp.ops", "arithmetic operations on enabled lanes; a fused multiply-add is two") \
    /* By precision: these add up to fp.ops. */ \
    X(FP_OPS_HALF, "fp.ops.half", "operations on 16-bit values, FP16 or BF16") \
    X(FP_OPS_SINGLE, "fp.ops.single", "operations in single precision") \
    X(FP_OPS_DOUBLE, "fp.ops.double", "operations in double precision") \
    X(FP_OPS_EXTENDED, "fp.ops.extended", "operations on the x87 unit") \
    /* By width: the first two add up to fp.ops, and the last three to fp.ops.vector. */ \
    X(FP_OPS_SCALAR, "fp.ops.scalar", "operations by scalar instructions") \
    X(FP_OPS_VECTOR, "fp.ops.vector", "operations by vector instructions") \
    X(FP_OPS_VECTOR128, "fp.ops.vector128", "operations on vectors of up to 128 bits") \
    X(FP_OPS_VECTOR256, "fp.ops.vector256", "operations on 256-bit vectors") \
    X(FP_OPS_VECTOR512, "fp.ops.vector512", "operations on 512-bit vectors") \
    /* By kind: these add up to fp.ops. */ \
    X(FP_OPS_ADD, "fp.ops.add", "additions and subtractions, horizontal ones included") \
    X(FP_OPS_MULTIPLY, "fp.ops.multiply", "multiplications") \
    X(FP_OPS_FUSED, "fp.ops.fused", "operations in fused multiply-adds, two for each") \
    X(FP_OPS_DIVIDE, "fp.ops.divide", "divisions") \
    X(FP_OPS_ROOT, "fp.ops.root", "square roots") \
    X(FP_OPS_MINMAX, "fp.ops.minmax", "minima and maxima") \
    X(FP_OPS_ESTIMATE, "fp.ops.estimate", "estimates of a reciprocal or a reciprocal root") \
    X(FP_OPS_DOT, "fp.ops.dot", "operations in dpps and dppd, two for each lane") \
    X(FP_LANES_ENABLED, "fp.lanes.enabled", "lanes of fp.instructions that their masks enabled") \
    X(FP_LANES_ALL, "fp.lanes.all", "lanes of fp.instructions, enabled or not") \
    /* Apart from fp.ops, for each enabled lane. */ \
    X(FP_COMPARES, "fp.compares", "floating-point compares") \
    X(FP_CONVERTS, "fp.converts", "conversions between precisions, or to and from integers") \
    X(FP_TRANSCENDENTALS, "fp.transcendentals", "sines, logarithms and the like in one instruction") \
    X(FP_OTHER, "fp.other", "roundings, remainders, scalings and exponent or class extractions") \
    /* Where a denormal operand would go unseen: the last three add up to the first. */ \
    X(FP_UNWATCHED, "fp.unwatched", "floating-point instructions that cannot report a denormal") \
    X(FP_UNWATCHED_X87, "fp.unwatched.x87", "those on the x87 unit") \
    X(FP_UNWATCHED_SUPPRESSED, "fp.unwatched.suppressed", "those with SAE or embedded rounding") \
    X(FP_UNWATCHED_SILENT, "fp.unwatched.silent", "those that never raise the flag, such as round")
/* clang-format on */

enum isa_quantity {
#define ISA_ENUMERATOR(identifier, name, meaning) ISA_##identifier,
    ISA_QUANTITIES(ISA_ENUMERATOR)
#undef ISA_ENUMERATOR
    ISA_QUANTITY_COUNT
};

const char *isa_quantity_name(enum isa_quantity quantity);
