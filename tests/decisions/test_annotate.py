import json
import os
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.engine


def annotate(assay, result, name, *options):
    done = assay("annotate", result, "--function", name, "--format", "json", *options)
    return json.loads(done.stdout)["functions"][0]


def line_with(function, words):
    return next(line for line in function["lines"] if words in line["text"])


def test_known_answers(assay, count):
    result = count(1000)
    steady = annotate(assay, result, "steady")
    assert [
        (
            it["text"].split()[0],
            it["values"] and it["values"]["instructions"],
            it["hot"],
            it["target"],
        )
        for it in steady["instructions"]
    ] == [
        ("mov", 1, False, False),
        ("dec", 100, True, True),
        ("jnz", 100, True, False),
        ("ret", 1, False, False),
        ("ud2", None, False, False),
    ]
    assert line_with(steady, "jnz")["values"]["branches"] == 100
    text = assay("annotate", result).stdout
    assert text.startswith("work in rounds\n")
    assert re.search(r"^> +1,000 +50.0% .* 1: +dec %ecx$", text, re.M)
    assert re.search(r"call 0x\w+ <steady>", text)


def test_without_a_name_only_the_hot_parts_are_shown(assay, compile_program):
    cold = "".join(f"cell = {100 + n}; /* cold {n} */\n" for n in range(20))
    program = compile_program(
        f"volatile int cell;\nint main(void) {{\n{cold}"
        f"for (int i = 0; i < 1000000; i++) cell++; /* hot */\n{cold}}}\n"
    )
    result = assay.record("count", program, options=["--exact", "--repeat", 2]).result

    def shown(*options):
        text = assay("annotate", result, "--limit", 1, *options).stdout
        assert "Values are sums of 2 runs." in text
        return re.findall(r"/\* (?:cold )?(\w+) \*/", text), text

    marks, text = shown("--source")
    assert marks == ["17", "18", "19", "hot", "0", "1", "2"] and "left out" in text
    assert shown("--source", "--context", 0)[0] == ["hot"]
    assert shown("--disassembly")[1].count("\n") < 40
    marks, text = shown("--source", "--function", "main")
    assert len(marks) == 41 and "left out" not in text


def test_instructions_are_those_of_objdump(assay, tree):
    main = annotate(assay, assay.record("count", tree).result, "main")
    listing = subprocess.check_output(
        ["objdump", "--disassemble=main", "--no-show-raw-insn", tree], text=True
    )
    assert [it["address"] for it in main["instructions"]] == [
        "0x" + it for it in re.findall(r"^ +(\w+):", listing, re.M)
    ]
    assert line_with(main, "unused()")["values"] is None


@pytest.mark.parametrize(
    "measurement", ["count", "calls", "fp", "dcache", "itlb", "branch", "profile", "wait"]
)
def test_values_add_up_to_the_report(assay, tree, measurement):
    rounds = 10**8 if measurement in ("profile", "wait") else 1000
    result = assay.record(measurement, tree, rounds).result
    report = assay.report(result)
    row = next(it for it in report["rows"] if it["function"] == "leaf")
    leaf = annotate(assay, result, "leaf")
    names = [name for name in leaf["values"] if report["columns"][name]["additive"]]
    assert names
    for part in ["lines", "instructions"]:
        for name in names:
            total = sum(it["values"][name] for it in leaf[part] if it["values"])
            assert total == pytest.approx(row["values"][name])
    if measurement == "profile":
        heavy = annotate(assay, result, "heavy")
        call = next(it for it in heavy["instructions"] if it["text"].endswith("<leaf>"))
        assert call["values"]["time.cpu.inclusive"] > 0
        assert line_with(heavy, "the heavy call")["values"]["time.cpu.inclusive"] > 0


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_changed_files_are_not_shown(assay, tmp_path, build_id):
    source, moved = tmp_path / "a.c", tmp_path / "moved"
    text = "int main(void)\n{\n\treturn 0; /* \033[2J */\n}\n"
    build = ["gcc", "-g", f"-Wl,--build-id={build_id}", source, "-o", tmp_path / "a"]
    source.write_text(text)
    subprocess.run(build, check=True)
    result = assay.record("count", "./a").result
    os.utime(source, (2**32, 2**32))  # only its contents matter now
    assert annotate(assay, result, "main")["notices"] == []
    assert "    return 0; /* \\x1b[2J */" in assay("annotate", result, "--function", "main").stdout
    stale = assay.record("count", "./a").result
    assert "since the program was built" in annotate(assay, stale, "main")["notices"][0]

    moved.mkdir()
    shutil.copy(source, moved)
    source.write_text(text.replace("0", "1"))
    os.utime(source, (0, 0))
    main = annotate(assay, result, "main")
    assert "a.c has changed since the run" in main["notices"][0]
    assert {it["text"] for it in main["lines"]} == {None} and main["instructions"][0]["text"]
    assert "return" not in assay("annotate", result, "--function", "main").stdout
    assert line_with(annotate(assay, result, "main", "--force"), "return 1")

    subprocess.run(build, check=True)
    main = annotate(assay, result, "main", "--source-dir", moved)
    assert main["notices"] == [
        f"{tmp_path}/a has changed since the run, so its code is not disassembled."
    ]
    assert {it["text"] for it in main["instructions"]} == {None} and line_with(main, "return 0")


@pytest.mark.parametrize("measurement, padding", [("count", 0), ("profile", 0), ("count", 9 << 20)])
def test_a_patched_binary_is_not_shown(assay, tmp_path, compile_program, measurement, padding):
    program = tmp_path / "a"
    shutil.copy(compile_program(f'''__asm__(".text; .zero {padding} + 1");
        volatile int sink;
        int main(void) {{ for (int i = 0; i < 100000000; i++) sink = 0x12345678; }}''',
                                "-Wl,--build-id"), program)
    result = assay.record(measurement, program).result
    assert annotate(assay, result, "main")["notices"] == []
    if not padding:
        subprocess.run(["strip", program], check=True)
        assert annotate(assay, result, "main")["notices"] == []

    program.write_bytes(program.read_bytes().replace(b"\x78\x56\x34\x12", b"\x79\x56\x34\x12"))
    main = annotate(assay, result, "main")
    assert "under the same build ID" in main["notices"][0]
    assert {it["text"] for it in main["instructions"]} == {None}
    forced = annotate(assay, result, "main", "--force")
    assert "may be wrong" in forced["notices"][0]
    assert any("12345679" in it["text"] for it in forced["instructions"])


def test_an_inlined_function_names_its_holder(assay, compile_program):
    program = compile_program(
        """volatile int sink;
        static inline void small(void) { sink++; }
        int main(void) { small(); }"""
    )
    done = assay("annotate", assay.record("count", program).result, "--function", "small", status=2)
    assert "inlined into 'main'" in done.stderr


@pytest.mark.parametrize("flags", [("-pie", "-fpie"), ("-no-pie", "-fno-pie")])
def test_disassembly_names_variables(assay, compile_program, flags):
    program = compile_program("""namespace bank { long ledger[4096]; }
struct both { int first, second; } pair;
int main(int count, char **) {
    pair.second = bank::ledger[count];
    return count == 0x6000;
}""", *flags, suffix=".cc")
    result = assay.record("count", program, options=["--exact"]).result
    text = assay("annotate", result, "--function", "main", "--disassembly").stdout
    assert "<pair+0x4>" in text and text.count("<bank::ledger") == 1
