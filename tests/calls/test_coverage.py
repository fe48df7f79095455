"""Coverage, against gcov and objdump."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from json_report import total

pytestmark = pytest.mark.engine
SOURCE = Path(__file__).parent / "programs" / "partly.c"


def flags(report, key, kind):
    return {row[key]: row["values"][f"{kind}.reached"] > 0 for row in report["rows"]
            if row["values"][f"{kind}.total"]}


def gcov(directory, arguments):
    subprocess.run(["gcc", "-O0", "--coverage", SOURCE, "-o", "peer"], cwd=directory, check=True)
    for argument in arguments:
        subprocess.run(["./peer", argument], cwd=directory, check=True)
    text = subprocess.check_output(["gcov", "-jt", *directory.glob("*.gcda")], cwd=directory)
    return json.loads(text)["files"][0]


@pytest.mark.parametrize("arguments", ["3", "2", "34"])
def test_gcov_agrees_on_one_run_and_on_merged_ones(assay, compile_program, tmp_path, arguments):
    program = compile_program(SOURCE, "-O0")
    results = [assay.record("coverage", program, argument).result for argument in arguments]
    result = results[0]
    if len(results) > 1:
        result = tmp_path / "both.assay"
        assay("merge", *results, "-o", result)
    peer = gcov(tmp_path, arguments)
    assert flags(assay.report(result), "function", "functions") == {
        function["name"]: function["execution_count"] > 0 for function in peer["functions"]}
    report = assay.report(result, "line")
    ours = flags(report, "line_number", "lines")
    text = SOURCE.read_text().splitlines()
    # Labels have no code. gcov gives a function's first code to its name, not to its brace.
    names = {function["start_line"] for function in peer["functions"]}
    theirs = {line["line_number"] + (line["line_number"] in names): line["count"] > 0
              for line in peer["lines"] if not text[line["line_number"] - 1].endswith(":")}
    assert {number: ours.get(number) for number in theirs} == theirs
    assert {text[number - 1].strip() for number in ours.keys() - theirs.keys()} <= {"}"}
    assert total(report, "lines.total") == len(ours)
    assert total(report, "lines.reached") == sum(ours.values())


def test_branches_of_an_optimised_binary(assay, compile_program):
    program = compile_program(SOURCE, "-O2")
    rows = {row["function"]: row["values"] for row in assay.measure("coverage", program, 3)["rows"]}
    for name in "never", "odd", "even", "main":
        code = subprocess.check_output(["objdump", f"--disassemble={name}", program], text=True)
        assert rows[name]["branches.total"] == len(re.findall(r"\tj(?!mp)\w+ ", code))
    assert rows["even"]["branches.reached"] == 0
    outcomes = {name: values["branches.seen_taken"] + values["branches.seen_untaken"]
                for name, values in rows.items()}
    assert outcomes["main"] == rows["main"]["branches.total"]
    assert outcomes["odd"] == rows["odd"]["branches.total"] + 1  # only its loop went both ways


@pytest.mark.parametrize("by", ["module", "directory", "file"])
def test_groupings(assay, compile_program, by):
    program = compile_program(SOURCE, "-O0")
    report = assay.measure("coverage", "sh", "-c", f"{program} 3; {program} 3", by=by)
    name = {"module": "partly", "directory": str(SOURCE.parent), "file": str(SOURCE)}[by]
    assert [(row[by], row["values"]["functions.reached"], row["values"]["functions.total"])
            for row in report["rows"] if row["values"]["functions.total"]] == [(name, 2, 4)]


def test_without_line_tables(assay, compile_program):
    report = assay.measure("coverage", compile_program(SOURCE, "-g0"), 3)
    assert "-g" in report["totals"]["lines.total"]["reason"]
    assert {"never": False, "odd": True}.items() <= flags(report, "function", "functions").items()


def test_code_in_several_segments(assay, compile_program):
    program = compile_program("""__attribute__((section(".far"), noipa)) int far(void) { return 0; }
        int never(void) { return 1; }
        int main(void) { return far(); }""", "-Wl,--section-start=.far=0x800000")
    assert flags(assay.measure("coverage", program), "function", "functions") == {
        "far": True, "never": False, "main": True}


def test_choosing_modules(assay):
    report = assay.measure("coverage", "/bin/true", by="module")
    assert list(flags(report, "module", "functions")) == ["true"]
    report = assay.measure("coverage", "/bin/true", by="module", options=["--module", "libc"])
    assert list(flags(report, "module", "functions")) == ["libc.so.6"]
    report = assay.measure("coverage", "/bin/true", options=["--module", "absent"])
    assert report["totals"]["functions.total"]["source"] == "unavailable"


@pytest.mark.parametrize("pattern, names", [
    ("libc.so", ["libc.so.6"]), ("tr?e*", ["true.1"]), ("./true.1", ["true.1"]),
    ("link/true.1", ["true.1"]), ("*/libc.so.6", ["libc.so.6"]), ("true", []), ("*x86_64*", []),
])
def test_a_module_is_named_as_in_reports(assay, tmp_path, pattern, names):
    shutil.copy("/bin/true", tmp_path / "true.1")
    (tmp_path / "link").symlink_to(".")
    result = assay.record("coverage", "./true.1", options=["--module", pattern]).result
    rows = assay.report(result, "module")["rows"]
    assert [row["module"] for row in rows if row["values"].get("functions.total")] == names
    done = assay("report", result, "--by", "module", "--module", pattern, "--format", "json",
                 status=0 if names else 2)
    assert not names or [row["module"] for row in json.loads(done.stdout)["rows"]] == names


def test_other_modules_cannot_be_compared(assay):
    own, libc = (assay.record("coverage", "/bin/true", options=options).result
                 for options in ([], ["--module", "libc"]))
    report = json.loads(assay("diff", own, libc, "--format", "json", status=None).stdout)
    assert not report["comparable"] and report["findings"][0]["id"] == "different-module"
    assert "module setting" in assay("merge", own, libc, status=2).stderr


def test_repeats_cover_a_place_once(assay, compile_program):
    totals = assay.totals("coverage", compile_program(SOURCE, "-O0"), 3, options=["--repeat", 3])
    assert (totals["functions.reached"], totals["functions.total"]) == (2, 4)
