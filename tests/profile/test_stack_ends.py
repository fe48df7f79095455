"""Which stacks are whole, in code whose .eh_frame is missing or wrong."""

import os
import platform
import shutil
import subprocess

import pytest
from patience import first_with

NESTED = """
    __attribute__((noipa)) int spin(void) { for (volatile int i = 0; i < 1e8; i++); return 1; }
    __attribute__((noipa)) int caller(void) { return spin() + 1; }
    int main(void) { return caller() - 2; }
"""
# The inner routine has a frame; the outer one has cleared rbp, and main lies beyond it.
GENERATED = r"""
    #include <string.h>
    #include <sys/mman.h>
    int main(void) {
        static const char code[] =
            "\x55\x31\xed\xe8\x02\0\0\0\x5d\xc3" /* push rbp; xor ebp, ebp; call; pop rbp; ret */
            "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3"; /* enter; dec rdi; jnz; leave; ret */
        void *page = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ((void (*)(long))memcpy(page, code, sizeof(code)))(500000000);
    }
"""


def stacks_in(assay, program, function):
    def measure():
        rows = assay.measure("profile", program, by="stack")["rows"]
        return [row["stack"] for row in rows if row["stack"].endswith(function)]

    return first_with(bool, measure)


@pytest.mark.parametrize("compression", ["none", "zlib"])
def test_debug_frame_in_a_separate_file(assay, compile_program, tmp_path, compression):
    built = compile_program(NESTED, "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                            "-fomit-frame-pointer")
    program, debug = tmp_path / "bare", tmp_path / "bare.debug"
    subprocess.run(["objcopy", "--only-keep-debug", f"--compress-debug-sections={compression}",
                    built, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", built, program], check=True)
    assert any(stack.endswith("main;caller;spin") for stack in stacks_in(assay, program, "spin"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")
def test_no_stack_starts_in_generated_code(assay, compile_program):
    stacks = stacks_in(assay, compile_program(GENERATED), "[unknown];[unknown]")
    assert {stack.split(";")[0] for stack in stacks} == {"[cut]"}


# Its rules put the return address where it has pushed a zero.
MISDESCRIBED = r"""
    __attribute__((noipa)) int spin(void) { for (volatile int i = 0; i < 1e8; i++); return 1; }
    __asm__(".type glue, @function; glue: .cfi_startproc; push $0; call spin; pop %rax; ret;"
            ".cfi_endproc; .size glue, . - glue");
    void glue(void);
    int main(void) { glue(); }
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="has x86-64 code")
def test_no_stack_starts_in_a_function_that_returns(assay, compile_program):
    assert set(stacks_in(assay, compile_program(MISDESCRIBED), "spin")) == {"[cut];glue;spin"}


HANDLER = """
    #include <signal.h>
    static void spin(int number) { for (volatile int i = 0; i < 1e8; i++); }
    int main(void) { signal(SIGUSR1, spin); raise(SIGUSR1); }
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere the vDSO has it")
def test_the_frame_of_a_signal_has_its_name(assay, compile_program):
    for stack in stacks_in(assay, compile_program(HANDLER, "-static"), "spin"):
        assert stack.endswith(";__restore_rt;spin") and ";main;" in stack


GO = """package main
//go:noinline
func leaf() (x int) { for i := 0; i < 1e8; i++ { x = x*31 + i }; return }
//go:noinline
func middle() int { return leaf() + 1 }
func main() { println(middle()) }
"""


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("go"), reason="needs Go")
def test_go_has_names_and_whole_stacks_even_if_stripped(assay, tmp_path):
    (tmp_path / "main.go").write_text(GO)
    for flags in "", "-s -w":  # with one cache, as Go 1.20 and later first compile their runtime
        subprocess.run(["go", "build", "-ldflags", flags, "main.go"], cwd=tmp_path, check=True,
                       env=os.environ | {"GOCACHE": str(tmp_path / "cache")})
        stacks = {it.replace(".abi0", "") for it in stacks_in(assay, tmp_path / "main", "leaf")}
        assert stacks == {"runtime.goexit;runtime.main;main.main;main.middle;main.leaf"}, flags


@pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")
def test_the_report_says_how_to_get_names_and_stacks(assay, compile_program):
    def text(program):
        return " ".join(assay("profile", program).stderr.split())

    generated = text(compile_program(GENERATED))
    assert "--perf-basic-prof" in generated and "PreserveFramePointer" in generated
    assert " [generated] " in generated
    assert "do not strip it" in text(compile_program(NESTED, "-s"))
    assert "For names" not in text(compile_program(NESTED))
