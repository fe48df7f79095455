"""Symbols, paths and arguments stay text in every format."""

import csv
import io
import json
import subprocess

import pytest

import readers
from readers import export

pytestmark = pytest.mark.engine

SYMBOLS = ["</script><b>", "=1+1", "\033[2Jx\nfn=y", "@a;b 7", "(1) `x`|\\|[y](z)"]
SHOWN = [name.replace("\033", "\\x1b").replace("\n", "\\x0a") for name in SYMBOLS]


@pytest.fixture
def results(assay, tmp_path):
    """Two runs of a program in which each of SYMBOLS is a function, with its source."""
    folder = tmp_path / "<i>\033[1m|`"
    folder.mkdir()
    functions = "".join(f"void f{i}(int n) {{ while (n--); }}\n" for i in range(len(SYMBOLS)))
    calls = "".join(f"f{i}(n * 100000);" for i in range(len(SYMBOLS)))
    (folder / "a.c").write_text(f"{functions}int main(int n) {{ {calls} }}\n")
    program = folder / "=<u>\033[1m"
    subprocess.run(["gcc", "-g", folder / "a.c", "-o", program], check=True)
    renames = [f"--redefine-sym=f{i}={name}" for i, name in enumerate(SYMBOLS)]
    subprocess.run(["objcopy", *renames, program], check=True)
    return [assay.record("count", program, *SYMBOLS[:count]).result for count in (1, 5)]


def test_text_and_tables(assay, results):
    limit = f"instructions@{SYMBOLS[0]}=1%"
    for command, formats in [
        (
            ["diff", *results, "--fail-above", limit, "--fail-above", "x@\033[2J<s>=1"],
            ["text", "json", "csv", "markdown"],
        ),
        (["annotate", results[0], "--limit", 6], ["text", "json"]),
        (["report", results[0], "--function", SYMBOLS[2], "--cumulative"], ["text", "json", "csv"]),
    ]:
        for kind in formats:
            done = assay(*command, "--format", kind, status=int(command[0] == "diff"))
            assert "\033" not in done.stdout + done.stderr and "\nfn=" not in done.stdout
            assert "[2Jx" in done.stdout
    diff = ["diff", *results, "--fail-above", "x@[a](b)<s>=1", "--format"]
    rows = json.loads(assay(*diff, "json", status=1).stdout)["rows"]
    assert {row["function"] for row in rows[:5]} == set(SYMBOLS)
    table = list(csv.DictReader(io.StringIO(assay(*diff, "csv", status=1).stdout)))
    assert "'=1+1" in [row["function"] for row in table]
    assert not any(cell.startswith("=") for row in table for cell in row.values())
    markdown = assay(*diff, "markdown", status=1).stdout
    html = subprocess.check_output(
        ["cmark-gfm", "--unsafe", "-e", "table"], input=markdown, text=True
    )
    assert (
        "<code>&lt;/script&gt;&lt;b&gt;</code>" in html
        and "<code>(1) `x`|\\ |[y](z)</code>" in html
    )
    assert not any(tag in html for tag in ["</script", "<b>", "<i>", "<u>", "<s>", "<a "])


def test_exports(assay, results):
    report = assay.report(results[0])
    values = {row["function"]: row["values"]["instructions"] for row in report["rows"]}
    for kind in ["pprof", "callgrind", "folded"]:
        found = getattr(readers, kind)(export(assay, results[0], kind))
        assert sum(found.values()) == report["totals"]["instructions"]["value"], kind
        for symbol, shown in zip(SYMBOLS, SHOWN):
            assert (
                found[shown.replace(";", ":") if kind == "folded" else shown] == values[symbol]
            ), kind
    program = assay.report(results[0])["command"][0]
    tracefile = export(assay, assay.record("coverage", program).result, "lcov").read_text()
    assert "\033" not in tracefile and all(f"FNDA:1,{name}\n" in tracefile for name in SHOWN)
    frames = json.loads(export(assay, results[0], "speedscope").read_text())["shared"]["frames"]
    assert {frame["name"] for frame in frames} >= set(SYMBOLS)
