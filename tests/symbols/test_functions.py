"""Function names and ranges, against nm, objdump and readelf."""

import os
import platform
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("sample.cc")
PLAIN = """
#include <stdio.h>
#include <string.h>
__attribute__((noinline)) static int inner(const char *s) { return strlen(s); }
__attribute__((noinline)) int outer(const char *s) { return inner(s) + puts(s); }
int main(int count, char **arguments) { return outer(arguments[0]) < count; }
"""
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def labelled(names):
    """Assembly for functions that have these names, whatever they are."""
    return "".join(f'.type "{name}", %function\n"{name}": nop\n.size "{name}", . - "{name}"\n'
                   for name in names)


@pytest.fixture
def assemble(compile_program):
    return lambda text: compile_program(text, "-shared", "-nostdlib", suffix=".S")


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"], ["-static"]])
def test_every_function_covers_its_range(describe, compile_program, symbols_of, flags):
    program = compile_program(PLAIN, *flags)
    sized = {name: place for name, place in symbols_of(program).items() if place[1]}
    lasts = [start + size - 1 for start, size in sized.values()]
    for (start, size), found in zip(sized.values(), describe.functions(program, lasts)):
        if found[0] != start:  # another entry point inside it
            assert start < found[0] < start + size
        assert sized[found[2].removesuffix(".resolver")][0] == found[0]


def test_stripped_functions_are_told_apart(describe, compile_program, symbols_of, tmp_path):
    program = compile_program(PLAIN)
    run("strip", "-o", tmp_path / "bare", program)
    places = [symbols_of(program)[name] for name in ("inner", "outer", "main")]
    assert describe.functions(tmp_path / "bare", [start + 1 for start, _ in places]) == [
        (start, start + size, "") for start, size in places]


def test_labels_without_a_size(describe, assemble, symbols_of, tmp_path):
    library = assemble("""
        .globl first
        first: nop; nop; nop; nop
        second: .cfi_startproc; nop; nop; .cfi_endproc
        .type sized, %function
        sized: nop
        within: nop
        .size sized, . - sized
        """)
    at = {name: place[0] for name, place in symbols_of(library).items()}
    addresses = [at["second"] - 1, at["second"] + 1, at["within"]]
    assert describe.names(library, addresses) == ["first", "second", "sized"]
    # The label that is left must not lend its name to the function after it.
    run("strip", "-o", tmp_path / "bare", library)
    assert describe.names(tmp_path / "bare", addresses[:2]) == ["first", ""]


def test_the_best_known_alias_is_chosen(describe, symbols_of, libc):
    wanted = ["malloc", "free", "printf", "write", "fopen", "pthread_mutex_lock", "qsort",
              "__libc_start_main"]
    exported = {name.split("@@")[0]: place[0] for name, place in symbols_of(libc, "-D").items()}
    assert describe.names(libc, [exported[name] for name in wanted]) == wanted


@pytest.mark.parametrize("flags", [
    ["-Wl,-z,lazy"], ["-Wl,-z,now"], ["-no-pie"],
    pytest.param(["-fcf-protection", "-Wl,-z,ibtplt"], marks=x86_only)])
def test_plt_stubs(describe, compile_program, flags):
    program = compile_program(PLAIN, *flags)
    stubs = re.findall(r"^([0-9a-f]+) <(\w+@plt)>:", run("objdump", "-d", program), re.M)
    assert len(stubs) >= 2
    assert describe.names(program, [int(at, 16) + 4 for at, _ in stubs]) == [n for _, n in stubs]


@x86_only
def test_plt_stubs_of_a_static_program(describe, compile_program):
    program = compile_program(PLAIN, "-static")
    listing = run("objdump", "-d", "--disassemble=inner", program)
    target = int(re.search(r"(?:call|jmp) +([0-9a-f]+)", listing)[1], 16)
    assert describe.names(program, [target]) == ["strlen@plt"]


@pytest.fixture
def split(compile_program, symbols_of, tmp_path):
    """Makes tmp_path/bare and tmp_path/bare.debug, and gives the address of a static function."""
    def make(*flags):
        program = compile_program(PLAIN, *flags)
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", program,
            tmp_path / "bare.debug")
        run("strip", "-o", tmp_path / "bare", program)
        return [symbols_of(program)["inner"][0]]

    return make


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_link(describe, compile_program, split, tmp_path, build_id):
    inner = split(f"-Wl,--build-id={build_id}")
    run("objcopy", "--add-gnu-debuglink=bare.debug", "bare", cwd=tmp_path)
    assert describe.names(tmp_path / "bare", inner) == ["inner"]
    assert describe.lines(tmp_path / "bare", inner)[0][0].endswith("program.c:4")
    other = compile_program(PLAIN.replace("inner", "other"), f"-Wl,--build-id={build_id}", "-O0")
    shutil.copy(other, tmp_path / "bare.debug")
    assert describe.names(tmp_path / "bare", inner) == [""]


def test_debug_file_by_build_id(describe, split, tmp_path):
    inner = split("-Wl,--build-id=0xabcdef12")
    (tmp_path / ".build-id/ab").mkdir(parents=True)
    (tmp_path / "bare.debug").rename(tmp_path / ".build-id/ab/cdef12.debug")
    assert describe.names(tmp_path / "bare", inner) == [""]
    environment = os.environ | {"ASSAY_DEBUG_PATH": f"/nonexistent:{tmp_path}"}
    assert describe.names(tmp_path / "bare", inner, env=environment) == ["inner"]


def test_mini_debug_info(describe, split, tmp_path):
    inner = split()
    run("xz", "bare.debug", cwd=tmp_path)
    run("objcopy", "--add-section", ".gnu_debugdata=bare.debug.xz", "bare", cwd=tmp_path)
    assert describe.names(tmp_path / "bare", inner) == ["inner"]


def test_demangling(describe, assemble, symbols_of):
    expected = {
        "_ZN2ns4workEi": "ns::work(int)",
        "_ZN2ns4workEi.cold": "ns::work(int).cold",
        "_Z3sumIiET_S0_S0_": "sum<int>(int, int)",
        "_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
        "_ZN29_$LT$a..B$u20$as$u20$c..D$GT$3fmt17h0123456789abcdefE": "<a::B as c::D>::fmt",
        "_RNvCs15kBYyAo9fc_7mycrate7example": "mycrate::example",
        "_Znonsense": "_Znonsense",
        "i": "i",
    }
    library = assemble(labelled(expected))
    symbols = symbols_of(library)
    assert describe.names(library, [symbols[name][0] for name in expected]) == [*expected.values()]


@pytest.mark.parametrize("typed, found", [
    ("main", ["main"]),
    ("geometry::scale", ["geometry::scale(double)", "geometry::scale(int)"]),
    ("geometry::scale( double )", ["geometry::scale(double)"]),
    ("_ZN8geometry5scaleEi", ["geometry::scale(int)"]),
    ("geometry::Grid::area()", ["geometry::Grid::area() const"]),
    ("geometry::Grid::area() const", ["geometry::Grid::area() const"]),
    ("geometry::Grid::operator<", ["geometry::Grid::operator<(geometry::Grid const&) const"]),
    ("geometry::sum", ["geometry::sum<int>(int, int)", "geometry::sum<long>(long, long)"]),
    ("geometry::sum<long>", ["geometry::sum<long>(long, long)"]),
    ("int geometry::sum<int>(int, int)", ["geometry::sum<int>(int, int)"]),
    ("geometry::label", ["geometry::label[abi:cxx11](int)"]),
    ("hidden", ["(anonymous namespace)::hidden(int)"]),
    ("geometry::scal", []),
    ("geometry", []),
    ("", []),
])
def test_finding_functions_by_name(describe, compile_program, typed, found):
    assert describe.entries(compile_program(SAMPLE, "-O2"), typed) == found


def test_names_that_look_like_something_else(describe, assemble):
    library = assemble(labelled(["_ZN11my_operatorIiE5applyEv", "_Z4takeI8._anon_0EvT_.isra.0"]))
    assert describe.entries(library, "my_operator::apply") == ["my_operator<int>::apply()"]
    assert describe.entries(library, "take") == ["take<._anon_0>(._anon_0).isra.0"]


def test_clones_are_entries_but_cold_parts_are_not(describe, assemble):
    clones = ["foo", "foo._omp_fn.0", "foo.constprop.0.isra.0", "foo.llvm.123", "foo.part.1",
              "foo.argelim", "foo.llvm.8D2A"]
    others = ["foo.cold", "foo.part.1.cold", "foo.bar", "food", "_Z3foov.cold"]
    library = assemble(labelled([*clones, *others, "_Z3foov.isra.0"]))
    assert describe.entries(library, "foo") == sorted([*clones, "foo().isra.0"])


@x86_only
@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie", "-fno-pie"]])
def test_indirect_functions_give_their_implementations(describe, compile_program, flags):
    program = compile_program("""
        __attribute__((target_clones("avx2", "default"))) int twice(int x) { return 2 * x; }
        int main(int count) { return twice(count); }""", *flags)
    assert describe.entries(program, "twice") == ["twice.avx2", "twice.default"]


def test_a_damaged_go_table_does_no_harm(describe, assemble, symbols_of, tmp_path):
    library = assemble("""
        code: .skip 32
        .section .gopclntab, "a"
        table: .long 0xfffffff1; .byte 0, 0, 1, 8
        .quad 2, 0, 0, names - table, 0, 0, 0, entries - table
        names: .asciz "main.one", "main.two"
        entries: .long 0, one - entries, 16, two - entries, 32, 0
        one: .long 0, 0, 0, 0, 0
        two: .long 16, 9, 0, 0, 0""")
    start = symbols_of(library)["code"][0]
    addresses, bare = [start, start + 31], tmp_path / "bare"
    run("strip", "-o", bare, library)
    sound, names = bare.read_bytes(), ["main.one", "main.two"]
    assert describe.names(bare, addresses) == names
    table = sound.index(b"\xf1\xff\xff\xff\0\0\1\x08")
    for at in range(table, table + 154, 2):
        bare.write_bytes(sound[:at] + b"\xff" * 4 + sound[at + 4:])
        assert len(describe.names(bare, addresses)) == 2


def test_damaged_files_do_no_harm(describe, compile_program, tmp_path):
    program = compile_program(PLAIN)
    original = program.read_bytes()
    addresses = "".join(f"{at:x}\n" for at in range(0x600, 0x1200, 8))
    generator = random.Random(1)
    for _ in range(40):
        damaged = bytearray(original)
        for _ in range(40):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        for question in "functions", "lines":
            done = subprocess.run([describe.path, question, tmp_path / "damaged"], timeout=20,
                                  input=addresses.encode(), capture_output=True)
            assert done.returncode in (0, 2), done.stderr


@pytest.mark.parametrize("flags", [[], ["-mbranch-protection=bti", "-Wl,-z,force-bti,-z,pac-plt"]])
def test_plt_stubs_for_aarch64(describe, tmp_path, flags):
    if not (shutil.which("clang") and shutil.which("ld.lld")):
        pytest.skip("needs Clang and LLD")
    run("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-shared", "-nostdlib", "-w", *flags,
        "-xc", "-", "-o", tmp_path / "arm.so", input="void a(), b(); void f() { a(); b(); }")
    section = re.search(r" \.plt +PROGBITS +(\w+) \w+ (\w+)",
                        run("readelf", "-SW", tmp_path / "arm.so"))
    start, size = int(section[1], 16), int(section[2], 16)
    words = (size - 32) // 8
    names = describe.names(tmp_path / "arm.so", range(start + 32, start + size, 4))
    assert names == ["a@plt"] * words + ["b@plt"] * words
