import csv
import io
import json
import os
import pty
import re
import unicodedata

import pytest

pytestmark = pytest.mark.engine

GROUPINGS = ["process", "thread", "phase", "module", "function", "line", "instruction"]


def width(line):
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in line)


def test_known_answers_by_function(assay, result):
    report = assay.report(result)
    assert report["totals"]["instructions"] == {"value": 4510, "source": "exact"}
    assert [(row["function"], row["module"], row["values"]["instructions"], row["values"]["loads"])
            for row in report["rows"]] == [
        ("sum", "known", 3002, 1001), ("scale", "known", 1502, 1), ("_start", "known", 6, 0)]
    assert report["metrics"]["branches.taken_percent"] == {
        "value": pytest.approx(100 * 1498 / 1500), "unit": "%", "source": "exact"}


@pytest.mark.parametrize("by", GROUPINGS)
def test_rows_add_up_in_every_format(assay, by):
    result = assay.record("count", "sh", "-c", "/bin/echo | cat").result
    columns = ["--columns", "instructions,branches.taken,bytes.stored"] * (by == "instruction")
    options = ["report", result, "--by", by, *columns]
    report = json.loads(assay(*options, "--format", "json").stdout)
    table = list(csv.DictReader(io.StringIO(assay(*options, "--format", "csv").stdout)))
    assert [row[by] for row in report["rows"]] == [row[by] for row in table]
    assert "[unattributed]" not in [row[by] for row in table]
    for name, column in report["columns"].items():
        assert column["additive"] and column["source"] == "exact"
        total = report["totals"][name]["value"]
        assert sum(row["values"][name] for row in report["rows"]) == total
        assert sum(int(row[name]) for row in table) == total
    first = [row["values"]["instructions"] for row in report["rows"]]
    assert first == sorted(first, reverse=True)
    text = assay(*options).stdout
    assert f"By {by} (exact)" in text and max(map(width, text.splitlines())) <= 80


def test_what_was_not_measured_is_not_zero(assay, known):
    report = assay.measure("fp", known)
    for figure in report["totals"]["fp.assists"], report["metrics"]["fp.assists_per_second"]:
        assert figure["value"] is None and figure["source"] == "unavailable"
        assert "hardware counters" in figure["reason"]
    assert "fp.assists" not in report["columns"]
    assert report["metrics"]["fp.ops_per_fp_instruction"]["value"] == 2
    assert [row["values"]["fp.vector_percent"] for row in report["rows"]] == [100, None, None]
    assert not report["columns"]["fp.vector_percent"]["additive"]


def test_a_zero_denominator_is_unavailable(assay):
    assert assay.measure("fp", "true")["metrics"]["fp.vector_percent"] == {
        "value": None, "unit": "%", "source": "unavailable", "reason": "its denominator is zero"}


def test_the_text_leads_with_the_answer_and_is_the_saved_report(assay, known):
    done = assay("fp", "-o", "out", known)
    saved = assay("report", "out").stdout
    assert done.stdout == "" and saved in done.stderr
    assert saved.startswith("1,000 floating-point operations, 100% in vectors, 0% fused\n")
    whole = assay("report", "out", "--all").stdout
    assert re.search(r"^  fp.ops +1,000 +exact$", whole, re.M)
    assert re.search(r"^  fp.assists +- +unavailable \[\d\]$", whole, re.M)
    assert max(map(width, saved.splitlines())) <= 80 and "\x1b" not in saved


@pytest.mark.parametrize("variables, expected", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_terminals(assay, result, variables, expected):
    terminal, far_end = pty.openpty()
    assay("report", result, "--by", "total", stdout=far_end, env={"TERM": "xterm"} | variables)
    os.close(far_end)
    assert (b"\x1b[1m" in os.read(terminal, 4096)) == expected
    os.close(terminal)


def test_limit_and_columns(assay, refused, result):
    assert "and 2 more, with 33.4%" in assay("report", result, "-n", "1").stdout
    options = ["report", result, "--format", "csv", "--columns"]
    header, row = assay(*options, "nops, loads", "--limit", "1").stdout.splitlines()
    assert header == "function,module,address,nops,loads,source"
    assert re.fullmatch("_start,known,0x[0-9a-f]+,1,0,exact", row)
    assert "no 'time.wall' by function" in refused(*options, "time.wall", status=2)


def test_totals_as_csv(assay, result):
    lines = assay("report", result, "--by", "total", "--format", "csv").stdout.splitlines()
    assert lines[:2] == ["name,value,unit,source,note", "instructions,4510,,exact,"]


def test_the_process_tree_and_start_up(assay):
    script = "/bin/false; sh -c '/bin/true; exit 5'; exit 0"
    result = assay.record("count", "sh", "-c", script).result
    text = assay("report", result).stdout
    tree = re.findall(r"^ +[\d,]+ +\d+  (exit \d) {10}( *)(\w+)", text, re.M)
    assert tree == [("exit 0", "", "sh"), ("exit 1", "  ", "false"), ("exit 5", "  ", "sh"),
                    ("exit 0", "    ", "true")]
    assert re.search(r"in the program itself, and .* in start-up", text)
    report = assay.report(result, "phase")
    assert {row["phase"] for row in report["rows"]} == {"startup", "program"}
    root, false, shell, true = report["processes"]
    assert (root["parent"], false["parent"], true["parent"]) == (None, root["pid"], shell["pid"])


@pytest.mark.parametrize("name", ["=1+1", "a,b'c", "\x1b[2Jx", "\u202eevil", "漢字" * 40])
def test_users_text_stays_text(assay, compile_program, tmp_path, name):
    built = compile_program(f'.globl _start\n_start:\n.type "{name}", @function\n"{name}":\n'
                            f'mov $60, %eax\nxor %edi, %edi\nsyscall\n.size "{name}", 9\n',
                            "-nostdlib", "-static", suffix=".s")
    program = tmp_path / name
    program.write_bytes(built.read_bytes())
    program.chmod(0o755)
    result = assay.record("count", program, "\x1b]0;\"\n", os.fsdecode(b"\xff")).result

    report = assay.report(result)
    assert (report["rows"][0]["function"], report["rows"][0]["module"]) == (name, name)
    assert report["command"][1:] == ["\x1b]0;\"\n", "\ufffd"]
    for by in "function", "process":
        text = assay("report", result, "--by", by).stdout
        table = assay("report", result, "--by", by, "--format", "csv").stdout
        assert all(line.isprintable() for line in (text + table).split("\n"))
        assert max(map(width, text.splitlines())) <= 80
        header, row = csv.reader(io.StringIO(table))
        assert len(row) == len(header)
        assert row[0] == {"=1+1": "'=1+1", "\x1b[2Jx": r"\x1b[2Jx",
                          "\u202eevil": r"\xe2\x80\xaeevil"}.get(name, name)


def test_a_full_standard_output_is_an_error(assay, result):
    with open("/dev/full", "w") as full:
        assert "No space left" in assay("report", result, stdout=full, status=2).stderr
