"""Which stacks are whole, in code that has no .eh_frame."""

import platform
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
