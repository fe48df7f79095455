import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import jsonschema
import pytest

import readers
from readers import export

pytestmark = pytest.mark.engine

KNOWN = {"work": 2002, "steady": 202, "_start": 5}


@pytest.fixture(scope="session")
def speedscope_schema(build_tree):
    package = build_tree / "speedscope-1.20.0.tgz"
    if not package.exists():
        fetch = ["npm", "pack", "--silent", "speedscope@1.20.0"]
        fetch += ["--fetch-retries=0", "--fetch-timeout=20000"]
        if not shutil.which("npm") or subprocess.run(fetch, cwd=build_tree).returncode:
            pytest.skip("speedscope's schema needs npm and its registry")
    with tarfile.open(package) as archive:
        return json.load(archive.extractfile("package/dist/release/file-format-schema.json"))


def test_known_answers(assay, count):
    result = count(1000)
    assert readers.pprof(export(assay, result, "pprof")) == KNOWN
    assert readers.callgrind(export(assay, result, "callgrind")) == KNOWN
    assert readers.folded(export(assay, result, "folded")) == KNOWN
    assert readers.folded(export(assay, result, "folded", "--columns", "stores")) == {"_start": 2}
    done = assay(
        "export", result, "--format", "pprof", "--columns", "branches.taken_percent", status=2
    )
    assert "does not add up" in done.stderr


def test_page_faults_are_exported(assay, tree):
    result = assay.record("traps", tree).result
    figures = assay.report(result)["metrics"]
    profiles = json.loads(export(assay, result, "speedscope").read_text())["profiles"]
    sums = {it["name"].split()[0]: sum(it["weights"]) for it in profiles}
    assert sums["faults"] == figures["faults"]["value"] > 0
    assert sums["traps"] == figures["traps"]["value"]


def test_pprof_names_the_program(assay, tree):
    profile = export(assay, assay.record("count", tree).result, "pprof")
    assert f"File: {tree.name}\n" in readers.run("go", "tool", "pprof", "-top", profile)


def test_stacks(assay, tree):
    result = assay.record("profile", tree, 10**8).result
    report = assay.report(result)
    rows = {row["function"]: row["values"] for row in report["rows"]}
    total, heavy = report["totals"]["samples"]["value"], rows["heavy"]["samples.inclusive"]
    paths = {
        kind: export(assay, result, kind, "--columns", "samples")
        for kind in ["pprof", "callgrind", "folded"]
    }
    for kind, path in paths.items():
        assert sum(getattr(readers, kind)(path).values()) == total, kind
    assert readers.pprof(paths["pprof"], 2)["heavy"] == heavy > 0
    assert readers.callgrind(paths["callgrind"], "--inclusive=yes")["heavy"] == heavy
    assert (
        sum(
            value
            for stack, value in readers.folded(paths["folded"]).items()
            if ";main;heavy" in stack
        )
        == heavy
    )
    nanoseconds = readers.pprof(export(assay, result, "pprof"))["leaf"]
    assert nanoseconds == round(1e9 * rows["leaf"]["time.cpu"])


def test_speedscope(assay, tree, speedscope_schema):
    for measurement, name in [
        ("count", "instructions"),
        ("dcache", "l1d.misses"),
        ("profile", "samples"),
    ]:
        result = assay.record(
            measurement, tree, 10**8 if measurement == "profile" else 1000
        ).result
        document = json.loads(export(assay, result, "speedscope").read_text())
        jsonschema.validate(document, speedscope_schema)
        (profile,) = (it for it in document["profiles"] if it["name"].split()[0] == name)
        report = assay.report(result)
        assert sum(profile["weights"]) == profile["endValue"] == report["totals"][name]["value"]
        frames = document["shared"]["frames"]
        leaf = sum(
            weight
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True)
            if frames[stack[-1]]["name"] == "leaf"
        )
        assert leaf == next(it["values"][name] for it in report["rows"] if it["function"] == "leaf")


def test_counted_calls(assay, tree):
    result = assay.record("calls", tree).result
    report = assay.report(result)
    rows = {row["function"]: row["values"] for row in report["rows"]}
    total = report["totals"]["instructions"]["value"]
    path = export(assay, result, "callgrind")
    assert sum(readers.callgrind(path).values()) == total
    inclusive = readers.callgrind(path, "--inclusive=yes")
    for name in ["main", "heavy", "leaf"]:
        assert inclusive[name] == rows[name]["instructions.inclusive"]
    assert ":heavy (3x)" in readers.run("callgrind_annotate", "--tree=caller", "--auto=no", path)
    assert readers.folded(export(assay, result, "folded"))["leaf"] == rows["leaf"]["instructions"]

    result = assay.record("calls", tree, options=["--paths"]).result
    stacks = readers.folded(export(assay, result, "folded"))
    assert sum(stacks.values()) == assay.report(result)["totals"]["instructions"]["value"]
    (heavy,) = (value for stack, value in stacks.items() if stack.endswith("main;heavy;leaf"))
    assert 5 * heavy == 3 * rows["leaf"]["instructions"]
    assert readers.pprof(export(assay, result, "pprof"), 2)["heavy"] == inclusive["heavy"]


def test_lcov(assay, tree, count, tmp_path):
    result = assay.record("coverage", tree).result
    totals = {name: it["value"] for name, it in assay.report(result)["totals"].items()}
    path = export(assay, result, "lcov")
    is_old = b"version 1." in subprocess.check_output(["genhtml", "--version"])
    readable = path if is_old else export(assay, result, "lcov2")
    summary = readers.run("genhtml", "--branch-coverage", "-o", tmp_path / "html", readable)
    assert f"({totals['lines.reached']} of {totals['lines.total']} lines)" in summary
    assert "(5 of 6 functions)" in summary and totals["functions.reached"] == 5
    outcomes = totals["branches.seen_taken"] + totals["branches.seen_untaken"]
    assert f"({outcomes} of {2 * totals['branches.total']} branches)" in summary
    records = path.read_text().splitlines()
    source = Path(records[1].removeprefix("SF:")).read_text().splitlines()
    hot, cold = (
        next(n for n, it in enumerate(source, 1) if words in it)
        for words in ["the hot line", "never runs"]
    )
    assert {f"DA:{hot},5000", f"DA:{cold},0", "FNDA:5,leaf", "FNDA:0,unused"} <= set(records)
    assert "assay coverage" in assay("export", count(1), "--format", "lcov", status=2).stderr


def test_a_result_whose_columns_are_metrics_or_unavailable(assay, count):
    result = count(1000, measurement="stalls")
    assert "work" in readers.callgrind(export(assay, result, "callgrind"))
