"""Merging runs and ranks: the whole must equal the sum of its parts."""

import collections
import os
from pathlib import Path

import pytest
from mpi_job import run_job

PROGRAMS = Path(__file__).parent / "programs"
engine = pytest.mark.engine


@pytest.fixture(scope="session")
def flows(compile_program):
    return compile_program(PROGRAMS / "flows.c", "-O2", "-pthread", "-Wl,-z,now")


def merge(assay, *results):
    assay("merge", *results, "-o", "merged.assay", "--force")
    return assay.directory / "merged.assay"


def sums(reports):
    found = collections.Counter()
    for report in reports:
        for row in report["rows"]:
            for name, value in row["values"].items():
                if isinstance(value, int) and name.split(".")[0] in ("calls", "instructions", "l1d",
                                                                     "samples"):
                    if report["columns"][name]["additive"] or name.endswith(".inclusive"):
                        found[row[report["by"]], name] += value
            for arc in row.get("callers", ()):
                found[row["function"], arc["function"]] += arc["values"]["calls"]
    return +found


@pytest.mark.parametrize("measurement, options, groupings", [
    pytest.param("count", ["--exact"], ["function", "line", "module", "phase"], marks=engine),
    pytest.param("count", ["--exact", "--repeat", 2], ["function"], marks=engine),
    pytest.param("calls", [], ["function"], marks=engine),
    pytest.param("calls", ["--paths"], ["stack"], marks=engine),
    pytest.param("dcache", ["--exact"], ["data"], marks=engine),
])
def test_rows_add_up(assay, flows, measurement, options, groupings):
    parts = [assay.record(measurement, flows, flow, options=options).result
             for flow in ("tails", "threads", "forks")]
    assay("merge", *parts[:2], "-o", "two.assay")
    whole = merge(assay, "two.assay", parts[2])
    for by in groupings:
        expected = sums(assay.report(part, by) for part in parts)
        assert expected and sums([assay.report(whole, by)]) == expected


def test_sampled_stacks_add_up(assay):
    command = "sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
    parts = [assay.record("profile", *command).result for _ in range(2)]
    reports = [assay.report(part, "stack") for part in parts]
    whole = assay.report(merge(assay, *parts), "stack")
    assert {row["stack"] for row in whole["rows"]} == {
        row["stack"] for report in reports for row in report["rows"]}
    assert whole["totals"]["samples"]["value"] == sum(
        report["totals"]["samples"]["value"] for report in reports)


@engine
def test_constants_and_levels_are_not_summed(assay, flows):
    parts = [assay.record("dcache", flows, options=["--exact"]).result for _ in range(2)]
    whole = assay.report(merge(assay, *parts))["totals"]
    for name in "penalty.l1_miss", "memory.peak":
        assert whole[name]["value"] == max(assay.report(part)["totals"][name]["value"]
                                           for part in parts)


@engine
@pytest.mark.parametrize("other, cause", [
    (("dtlb", "--exact"), "measurement"),
    (("dcache", "--model", "l1d=16K:4"), "model"),
    (("dcache", "--exact", "--process", "true"), "process setting"),
    (("dcache", "--exact", "--skip-process", "sh"), "skip_process setting"),
])
def test_a_mix_is_refused(assay, tmp_path, other, cause):
    first = assay.record("dcache", "true", options=["--exact"]).result
    second = assay.record(other[0], "true", options=other[1:]).result
    assert cause in assay("merge", first, second, "-o", "mixed.assay", status=2).stderr
    assert not (tmp_path / "mixed.assay").exists()


def test_nothing_counts_twice(assay):
    result = assay.record("overview", "true").result
    assert "twice" in assay("merge", result, result, status=2).stderr
    assert "input" in assay("merge", result, "-o", result, "--force", status=2).stderr


@pytest.mark.parametrize("maker", ["overview true", "count -r 2 true", "import stat.txt"])
def test_a_run_is_known_under_another_name(assay, tmp_path, maker):
    name, *rest = maker.split()
    for count in 1, 2, 3:
        (tmp_path / "stat.txt").write_text(f"{count},,instructions,100,100.00,,\n")
        assay(name, "-q", "-o", f"{count}.assay", *rest)
    assay("merge", "1.assay", "2.assay", "-o", "both.assay")
    assay("merge", "both.assay", "3.assay", "-o", "all")
    (tmp_path / "copy").write_bytes((tmp_path / "1.assay").read_bytes())
    for inputs in ["."], ["all", "2.assay"], ["both.assay", "all"], ["1.assay", "copy"]:
        assert "hold the same run" in assay("merge", *inputs, status=2).stderr


@pytest.mark.parametrize("variables, name", [
    ({"SLURM_PROCID": "3", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "8"}, "r.rank3.assay"),
    ({"SLURM_PROCID": "0", "SLURM_JOB_NAME": "script"}, "r.assay"),
    ({"PMI_RANK": "5"}, "r.rank5.assay"),
])
def test_launchers(assay, tmp_path, variables, name):
    done = assay("overview", "-o", "r.assay", "--", "true", env=os.environ | variables)
    assert [path.name for path in tmp_path.glob("*.assay")] == [name]
    assert bool(done.stderr) == (name == "r.assay")


@engine
def test_open_mpi_under_the_engine(assay):
    whole, report = run_job(assay, ["count", "--exact"], "instructions")
    slowest = report["ranks"]["slowest"]
    assert slowest["rank"] == 2
    assert "work" in [function["function"] for function in slowest["functions"]]
    assert "slowest is rank 2" in assay("report", whole, "--by", "rank").stdout


def test_open_mpi_sampled(assay):
    run_job(assay, ["profile"], "time.cpu")
