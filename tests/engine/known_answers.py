"""Instructions and what each adds to the quantities, worked out from the vendors' manuals.

Before a case, rsi and rdi point at zeroed memory, rcx is 5, rbx points at a `ret`, the vector
registers are zero but for ymm15, and k1 is 0b100101. ymm15 has bit 7 of bytes 3, 7 and 19 set."""

from typing import NamedTuple


class Case(NamedTuple):
    code: str
    expected: dict  # within the families that it names, any other quantity is 0
    needs: str = ""  # CPU flags


def moves(loads=0, loaded=0, stores=0, stored=0, prefetches=0):
    return {"loads": loads, "bytes.loaded": loaded, "stores": stores, "bytes.stored": stored,
            "prefetches": prefetches}


def branches(**kinds):
    return {f"branches.{kind}": count for kind, count in kinds.items()}


def mix(kind, extension="base"):
    return {f"mix.{kind}": 1, f"extension.{extension}": 1}


def ops(count, kind, precision, bits, lanes, enabled=None):
    widths = ["scalar"] if lanes == 1 else ["vector", f"vector{bits}"]
    return {"fp.instructions": 1, "fp.ops": count, "fp.lanes.all": lanes,
            "fp.lanes.enabled": lanes if enabled is None else enabled,
            **{f"fp.ops.{part}": count for part in (kind, precision, *widths)}}


def unwatched(reason):
    return {"fp.unwatched": 1, f"fp.unwatched.{reason}": 1}


NO_FP = {"fp.ops": 0}
X87 = unwatched("x87")

CASES = [
    Case("mov (%rsi), %ax", moves(1, 2) | mix("move")),
    Case("mov %eax, (%rsi)", moves(0, 0, 1, 4)),
    Case("addb $1, (%rsi)", moves(1, 1, 1, 1) | mix("integer")),
    Case("cmpq $1, (%rsi)", moves(1, 8) | mix("integer")),
    Case("cmovo (%rsi), %eax", moves(1, 4) | mix("move")),
    Case("lock cmpxchg %rcx, (%rsi)", moves(1, 8, 1, 8) | mix("atomic")),
    Case("xchg %ecx, (%rsi)", moves(1, 4, 1, 4) | mix("atomic")),
    Case("lea 8(%rsi,%rcx), %rax", moves() | mix("integer")),
    Case("shl $3, %rax", moves() | mix("logic")),
    Case("nopw 0(%rsi,%rsi)", moves() | mix("nop") | {"nops": 1}),
    Case("endbr64", mix("nop") | {"nops": 1}),
    Case("xchg %ax, %ax", {"nops": 1}),
    Case("pause", mix("atomic") | {"nops": 0}),
    Case("prefetcht0 (%rsi)", moves(prefetches=1) | mix("other", "sse")),
    Case("clflush (%rsi)", moves() | mix("other", "other")),
    Case("push %rax; pop %rax", moves(1, 8, 1, 8) | {"mix.stack": 2}),
    Case("pushq (%rsi); popq (%rdi)", moves(2, 16, 2, 16)),
    Case("enter $32, $0; leave", moves(1, 8, 1, 8) | {"mix.stack": 2}),
    Case("movsq", moves(1, 8, 1, 8) | mix("string")),
    Case("rep movsw", moves(5, 10, 5, 10) | {"instructions": 1}),
    Case("rep stosq", moves(0, 0, 5, 40)),
    Case("xor %ecx, %ecx; rep stosb", moves() | {"instructions": 2}),
    Case("repe cmpsb", moves(10, 10)),
    Case("repne cmpsb", moves(2, 2)),
    Case("fxsave (%rsi)", moves(0, 0, 1, 512) | mix("system", "sse")),
    Case("mov $3, %eax; cltd; xsave (%rsi)", moves(0, 0, 1, 576), "xsave"),
    Case("fldt (%rsi); fstpl (%rdi)", moves(1, 10, 1, 8) | NO_FP | {"extension.x87": 2}),
    Case("movq (%rsi), %mm0; emms", moves(1, 8) | {"extension.mmx": 2}),
    Case("maskmovdqu %xmm15, %xmm0", moves(0, 0, 1, 2), "avx"),
    Case("vmaskmovps (%rsi), %ymm15, %ymm0", moves(1, 12) | mix("move", "avx"), "avx"),
    Case("vmaskmovpd %ymm0, %ymm15, (%rsi)", moves(0, 0, 1, 8), "avx"),
    Case("vbroadcastsd (%rsi), %ymm0", moves(1, 8) | NO_FP, "avx"),
    Case("vgatherdps %ymm15, (%rsi,%ymm1,4), %ymm0", moves(3, 12) | mix("move", "avx2"), "avx2"),
    Case("vgatherqps %xmm15, (%rsi,%xmm1,4), %xmm0", moves(2, 8), "avx2"),
    Case("vgatherdpd (%rsi,%ymm1,8), %zmm0{%k1}", moves(3, 24), "avx512f"),
    Case("vscatterqpd %ymm0, (%rsi,%ymm1,8){%k1}", moves(0, 0, 2, 16), "avx512vl"),
    Case("vmovdqu8 (%rsi), %zmm0{%k1}", moves(1, 3) | mix("move", "avx512"), "avx512bw"),
    Case("vmovupd %zmm0, (%rsi){%k1}", moves(0, 0, 1, 24), "avx512f"),
    Case("vcompressps %zmm0, (%rsi){%k1}", moves(0, 0, 1, 12), "avx512f"),
    Case("vexpandpd (%rsi), %zmm0{%k1}", moves(1, 24), "avx512f"),
    Case("vpermps (%rsi), %zmm1, %zmm0{%k1}", moves(1, 64) | NO_FP, "avx512f"),
    Case("vpmovzxbd (%rsi), %zmm0{%k1}", moves(1, 3) | mix("vector", "avx512"), "avx512f"),
    Case("pdep %rax, %rax, %rax", mix("logic", "bmi"), "bmi2"),
    Case("aesenc %xmm0, %xmm1", mix("crypto", "crypto"), "aes"),
    Case("xorps %xmm0, %xmm1", mix("vector", "sse") | NO_FP),
    Case("mov $39, %eax; syscall", {"syscalls": 1, "mix.system": 1, "mix.move": 1}),

    Case("1: dec %ecx; jnz 1b", branches(conditional=5, taken=4) | {"branches": 5}),
    Case("test %ecx, %ecx; jz 1f; jnz 1f; nop; 1:",
         branches(conditional=2, taken=1) | {"branches": 2, "instructions": 3}),
    Case("test %ecx, %ecx; jnz 1f; 1:", branches(conditional=1, taken=1) | {"branches": 1}),
    Case("jmp 1f; 1:", branches(jumps=1) | {"branches": 1} | mix("branch")),
    Case("lea 1f(%rip), %rax; jmp *%rax; 1:", branches(indirect=1) | {"branches": 1}),
    Case("call just_return", branches(calls=1) | {"branches": 1} | moves(0, 0, 1, 8)),
    Case("call *%rbx", branches(calls=1, indirect=1) | {"branches": 1}),
    Case("mov %rbx, (%rsi); call *(%rsi)", moves(1, 8, 2, 16)),

    Case("addsd (%rsi), %xmm0", ops(1, "add", "double", 128, 1) | moves(1, 8) | mix("fp", "sse")),
    Case("subps %xmm1, %xmm0", ops(4, "add", "single", 128, 4)),
    Case("haddpd %xmm1, %xmm0", ops(2, "add", "double", 128, 2), "pni"),
    Case("addsubps %xmm1, %xmm0", ops(4, "add", "single", 128, 4), "pni"),
    Case("divss %xmm1, %xmm0", ops(1, "divide", "single", 128, 1) | {"divisions": 1}),
    Case("xor %edx, %edx; div %ecx; cltd; idiv %ecx", {"divisions": 2, "divisions.integer": 2}),
    Case("sqrtpd %xmm1, %xmm0", ops(2, "root", "double", 128, 2)),
    Case("maxsd %xmm1, %xmm0", ops(1, "minmax", "double", 128, 1)),
    Case("rsqrtps %xmm1, %xmm0", ops(4, "estimate", "single", 128, 4) | unwatched("silent")),
    Case("dpps $0x31, %xmm1, %xmm0", ops(8, "dot", "single", 128, 4), "sse4_1"),
    Case("vmulps %ymm1, %ymm2, %ymm0", ops(8, "multiply", "single", 256, 8), "avx"),
    Case("vfnmsub132sd %xmm1, %xmm2, %xmm0",
         ops(2, "fused", "double", 128, 1) | mix("fp", "fma"), "fma"),
    Case("vfmaddsub231pd %ymm1, %ymm2, %ymm0", ops(8, "fused", "double", 256, 4), "fma"),
    Case("vfmaddps %ymm3, %ymm1, %ymm2, %ymm0", ops(16, "fused", "single", 256, 8), "fma4"),
    Case("vfmadd231ps (%rsi), %zmm2, %zmm0{%k1}",
         ops(6, "fused", "single", 512, 16, 3) | moves(1, 12), "avx512f"),
    Case("vaddpd (%rsi){1to4}, %ymm2, %ymm0{%k1}{z}",
         ops(2, "add", "double", 256, 4, 2) | moves(1, 8), "avx512vl"),
    Case("vmulsd %xmm1, %xmm2, %xmm0{%k1}", ops(1, "multiply", "double", 128, 1), "avx512f"),
    Case("vmulsd %xmm1, %xmm2, %xmm0{%k2}", ops(0, "multiply", "double", 128, 1, 0), "avx512f"),
    Case("vaddpd {rz-sae}, %zmm1, %zmm2, %zmm0",
         ops(8, "add", "double", 512, 8) | unwatched("suppressed"), "avx512f"),
    Case("vminps {sae}, %zmm1, %zmm2, %zmm0",
         ops(16, "minmax", "single", 512, 16) | unwatched("suppressed"), "avx512f"),
    Case("vdpbf16ps %zmm1, %zmm2, %zmm0",
         ops(64, "fused", "half", 512, 16) | unwatched("silent"), "avx512_bf16"),
    Case("vaddph %zmm1, %zmm2, %zmm0", ops(32, "add", "half", 512, 32), "avx512_fp16"),
    Case("vfmaddcph %ymm1, %ymm2, %ymm0{%k1}", ops(24, "fused", "half", 256, 8, 3), "avx512_fp16"),
    Case("fld1; fmuls (%rsi); fstp %st", ops(1, "multiply", "extended", 80, 1) | X87),
    Case("fld1; fchs; fabs; fsqrt; fstp %st", ops(1, "root", "extended", 80, 1) | X87),
    Case("fld1; fsin; fstp %st", {"fp.transcendentals": 1} | X87),
    Case("fld1; fcomps (%rsi)", {"fp.compares": 1} | X87),
    Case("fildl (%rsi); fistpl (%rsi)", {"fp.converts": 2} | X87),
    Case("ucomisd %xmm1, %xmm0", {"fp.compares": 1}),
    Case("cmpltps %xmm1, %xmm0", {"fp.compares": 4}),
    Case("vcmpltpd %zmm1, %zmm0, %k1{%k1}", {"fp.compares": 3}, "avx512f"),
    Case("cvtps2pd %xmm1, %xmm0", {"fp.converts": 2}),
    Case("cvtsi2sd %rcx, %xmm0", {"fp.converts": 1}),
    Case("cvttsd2si %xmm0, %rax", {"fp.converts": 1} | unwatched("silent")),
    Case("vcvtpd2ps %ymm1, %xmm0", {"fp.converts": 4}, "avx"),
    Case("roundpd $0, %xmm1, %xmm0", {"fp.other": 2} | unwatched("silent"), "sse4_1"),
    Case("mulps denormals(%rip), %xmm0",
         ops(4, "multiply", "single", 128, 4) | {"fp.denormals": 1}),
    Case("ldmxcsr flush_to_zero(%rip); movss small(%rip), %xmm0; mulss %xmm0, %xmm0",
         ops(1, "multiply", "single", 128, 1) | {"fp.flushes": 1}),
    Case("movss small(%rip), %xmm0; mulss %xmm0, %xmm0", ops(1, "multiply", "single", 128, 1)),
]
