"""Known answers for the quantities and facts that advice rests on."""

import pytest

pytestmark = pytest.mark.engine

MODEL = ["--exact", "--model", "l1d=32K:8,l2=256K:8,llc=8M:16"]
PROGRAM = """
.intel_syntax noprefix
.globl _start
.type _start, @function
_start:
{body}
    mov eax, 60
    xor edi, edi
    syscall
.size _start, . - _start
.bss
.balign 65536
space: .zero 1 << 24
"""
WALK = """
    mov edx, 10
1:  lea rsi, [rip + space]
    mov ecx, {count}
2:  {loads}
    add rsi, {stride}
    dec ecx
    jnz 2b
    dec edx
    jnz 1b
"""


@pytest.fixture
def build(compile_program):
    return lambda body: compile_program(PROGRAM.format(body=body), "-nostdlib", "-static",
                                        suffix=".S")


# The first two misses of each round do not yet repeat a stride; the first round has no conflicts.
@pytest.mark.parametrize("count, stride, strided, first, second", [
    (100, 4096, 980, 882, 882),  # one set of L1, and 64 lines of L2
    (32, 4096, 300, 270, 0),
    (100, 4160, 98, 0, 0),  # padded, so that all fit
    (1000, 4160, 9980, 0, 0),  # too many for L1, however it were divided
    (10000, 64, 0, 0, 0),
])
def test_strides(assay, build, count, stride, strided, first, second):
    program = build(WALK.format(count=count, stride=stride, loads="mov rax, [rsi]"))
    totals = assay.totals("dcache", program, options=MODEL)
    assert totals["l1d.misses.strided"] == strided
    assert totals["l1d.stride_bytes"] == strided * stride
    assert totals["l1d.misses.conflict"] == pytest.approx(first, rel=0.05)
    assert totals["l2.misses.conflict"] == pytest.approx(second, rel=0.05)


def test_an_unrolled_sweep_of_two_arrays_has_no_strides(assay, build):
    loads = "; ".join(f"mov rax, [rsi + {array + 64 * line}]"
                      for line in range(8) for array in (0, 1 << 20))
    totals = assay.totals("dcache", build(WALK.format(count=1000, stride=512, loads=loads)),
                          options=MODEL)
    assert totals["l1d.misses"] == 160000 and totals["l1d.misses.strided"] == 0


@pytest.fixture
def role(assay, advise, build, tmp_path):
    """The percentage of `weight` that has a role in a loop."""

    def find(loop, weight, name):
        program = build("lea rsi, [rip + space]; xor eax, eax; mov ecx, 1000; mov [rsp - 8], rax\n"
                        f"1: {loop}; dec ecx; jnz 1b")
        (tmp_path / "rule.ini").write_text(
            f"[advice role]\neach = function\nweight = {weight}\nwhen = row.looped_percent = 100\n"
            f"text = {{row.{name}_percent}}")
        result = assay.record("count", program, options=["--exact"]).result
        only, = advise(result, "--define", "rule.ini")["findings"]
        return float(only["evidence"])

    return find


@pytest.mark.parametrize("loop, recurrent", [
    ("mulsd xmm0, xmm1; addsd xmm0, xmm2", 100),
    ("movsd xmm0, [rsi]; mulsd xmm0, xmm1; addsd xmm2, xmm0", 0),
    ("cvtsi2sd xmm0, ecx; mulsd xmm0, xmm1", 0),
    ("xorps xmm0, xmm0; addsd xmm0, xmm2; mulsd xmm0, xmm1", 0),
    ("vfmadd231sd xmm0, xmm1, xmm2", 0),
    ("vfmadd132sd xmm0, xmm1, xmm2", 100),
    ("vmovapd xmm0, xmm2; vfmadd132sd xmm0, xmm3, xmm1; vmovapd xmm3, xmm0", 0),
])
def test_recurrences(role, require_cpu, loop, recurrent):
    require_cpu(*["fma"] * ("vfm" in loop))
    assert role(loop, "mix.fp", "recurrent") == recurrent


@pytest.mark.parametrize("loop, chased", [
    ("mov rax, [rsi + rax * 8]", 100),
    ("mov rbx, [rsi + rax]; lea rax, [rbx + rbx]", 100),
    ("mov rax, [rsp - 8]; mov rax, [rsi + rax]; mov [rsp - 8], rax", 100 / 2),
    ("mov rbx, [rsi + rax]; test ecx, 1; cmovz rax, rbx", 100),
    ("mov rbx, [rsi + rax]; add rax, 8", 0),
    ("mov rax, [rsi + rcx]; mov rax, [rsi + rax]", 0),  # a gather
    ("mov rax, [rsi + rax]; xor eax, eax", 0),
])
def test_chased_loads(role, loop, chased):
    assert role(loop, "loads", "chased") == chased


def test_system_calls_have_bytes_and_callers(assay, compile_program):
    program = compile_program("""#include <stdio.h>
#include <unistd.h>
int main(void) {
    for (int i = 0; i < 30; i++) if (write(1, "abc", 3) < 0) return 1;
    for (int i = 0; i < 7; i++) { puts("four"); fflush(stdout); }
    return write(-1, "", 9) > 0;
}""")
    result = assay.record("traps", program).result
    write, = (row["values"] for row in assay.report(result, "syscall")["rows"]
              if row["syscall"] == "write")
    assert (write["syscalls"], write["syscalls.bytes"]) == (38, 30 * 3 + 7 * 5)
    lines = {row["line"]: row["values"]["syscalls.by_caller"]
             for row in assay.report(result, "line")["rows"]}
    assert lines["program.c:4"] == 30 and lines["program.c:6"] == 1 and lines["program.c:5"] >= 7


@pytest.mark.parametrize("tile, fires", [(1000, True), (25, False)])
def test_a_transpose_in_tiles_is_not_in_column_order(assay, advise, compile_program, tile, fires):
    program = compile_program("""
        enum { N = 1000 };
        double from[N][N], to[N][N];
        int main(void) {
            for (int row = 0; row < N; row += TILE)
                for (int column = 0; column < N; column += TILE)
                    for (int i = row; i < row + TILE; i++)
                        for (int j = column; j < column + TILE; j++)
                            to[j][i] = from[i][j];
        }""", "-O1", f"-DTILE={tile}")
    findings = advise("--all", assay.record("dcache", program, options=MODEL).result)["findings"]
    found = [it for it in findings if it["id"] == "column-order" and "main" in it["text"]]
    assert bool(found) == fires


@pytest.mark.parametrize("rounds, change", [(1, "MAP_POPULATE"), (5, "keep one buffer")])
def test_first_and_repeated_faults_get_their_own_advice(assay, advise, compile_program, rounds,
                                                        change):
    program = compile_program("""#include <sys/mman.h>
        int main(void) {
            for (volatile int round = 0; round < ROUNDS; round++) {
                volatile char *data = mmap(0, 40 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                madvise((void *)data, 40 << 20, MADV_NOHUGEPAGE);
                for (int i = 0; i < 40 << 20; i += 4096)
                    data[i] = 1;
                munmap((void *)data, 40 << 20);
            }
        }""", f"-DROUNDS={rounds}")
    result = assay.record("traps", program).result
    assert "at most" not in assay("report", result, "--by", "data", "--limit", 1).stdout
    findings = advise("--all", result)["findings"]
    assert [change in str(it) for it in findings if it["id"] == "page-faults"] == [True]
