"""Call counts and inclusive costs, against known answers and Callgrind."""

import collections
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine
PROGRAMS = Path(__file__).parent / "programs"
INCLUSIVE = "instructions.inclusive"

# For each flow, and each function: its callers, with their numbers of calls.
ANSWERS = {
    "tails": {"leaf": {"jumper": 100, "pointer_jumper": 30}, "ping": {"tails": 1, "pong": 499},
              "pong": {"ping": 500}},
    "stubs": {"getppid": {"stubs": 50}},
    "recursion": {"descend": {"recursion": 3, "descend": 2997}, "leaf": {"descend": 3000}},
    "jumps": {"bail": {"jumps": 20, "bail": 80}, "leaf": {"jumps": 20}},
    "fibres": {"fibre": {"[start]": 2}, "leaf": {"fibre": 50, "jumper": 52}},
    "signals": {"leaf": {"handler": 47, "jumper": 7}, "jumper": {"signals": 7}},
    "threads": {"leaf": {"worker": 4000}},
    "forks": {"worker": {"forks": 3}, "leaf": {"worker": 3000, "forks": 3}},
    "killed": {"worker": {"killed": 1}, "leaf": {"worker": 1000}},
}


@pytest.fixture(scope="session")
def flows(compile_program):
    return compile_program(PROGRAMS / "flows.c", "-O2", "-pthread", "-Wl,-z,now")


def by_name(report):
    return {row["function"]: row for row in report["rows"]}


def arcs(row, side="callers", quantity="calls"):
    return {arc["function"]: arc["values"][quantity] for arc in row[side]}


def assert_consistent(report):
    rows, total = report["rows"], report["totals"]["instructions"]["value"]
    assert sum(arcs(row, quantity=INCLUSIVE).get("[start]", 0) for row in rows) == total
    assert sum(row["values"]["calls"] for row in rows) == report["totals"]["calls"]["value"]
    for row in rows:
        if row["function"] != "[unknown]":
            assert row["values"]["instructions"] <= row["values"][INCLUSIVE] <= total
        assert sum(arc["values"]["calls"] for arc in row["callers"]) == row["values"]["calls"]


@pytest.mark.parametrize("options", [(), ("--paths",)], ids=["arcs", "paths"])
@pytest.mark.parametrize("flow", ANSWERS)
def test_known_calls(assay, flows, flow, options):
    report = assay.measure("calls", flows, flow, options=options,
                           status=137 if flow == "killed" else 0)
    rows = by_name(report)
    for name, callers in ANSWERS[flow].items():
        if options and name == "ping":  # a ring of jumps stays on its first path
            callers = {"tails": 500}
        assert arcs(rows[name]) == callers
    assert_consistent(report)
    for name in {"leaf", "jumper", "worker", "descend"} & rows.keys():
        values = rows[name]["values"]
        below = sum(arcs(rows[name], "callees", INCLUSIVE).values())
        assert values[INCLUSIVE] == values["instructions"] + below


def test_frames_follow_the_stacks_that_go_moves(assay, tmp_path):
    subprocess.run(["go", "build", "-o", tmp_path / "stacks", PROGRAMS / "stacks.go"], check=True,
                   env=os.environ | {"GOCACHE": str(tmp_path / "cache")})
    report = assay.measure("calls", "./stacks")
    rows = by_name(report)
    assert_consistent(report)
    assert arcs(rows["main.spin"]) == {"main.descend": 200, "main.outer": 200}
    spun = rows["main.spin"]["values"]["instructions"]
    assert spun < rows["main.outer"]["values"][INCLUSIVE] < 1.05 * spun
    assert spun / 2 < rows["main.descend"]["values"][INCLUSIVE] < 0.55 * spun
    assert rows["runtime.goexit1"]["values"][INCLUSIVE] < spun / 100


def test_exceptions_close_the_frames_that_they_leave(assay, compile_program):
    report = assay.measure("calls", compile_program(PROGRAMS / "throws.cc", "-O2"))
    rows = by_name(report)
    assert arcs(rows["thrower"]) == {"main": 20, "thrower": 80}
    assert arcs(rows["leaf"]) == {"thrower": 100}
    assert arcs(rows["after"], quantity=INCLUSIVE) == {
        "main": rows["after"]["values"]["instructions"]}
    below_main = rows["thrower"]["values"][INCLUSIVE] + rows["after"]["values"][INCLUSIVE]
    assert below_main < rows["main"]["values"][INCLUSIVE]
    assert_consistent(report)


@pytest.mark.parametrize("flow, only, calls", [("tails", "jumper", 100), ("threads", "worker", 4)])
def test_only(assay, flows, flow, only, calls):
    report = assay.measure("calls", flows, flow, options=["--only", only])
    rows = by_name(report)
    assert rows[only]["values"]["calls"] == calls
    assert arcs(rows["leaf"]) == {only: ANSWERS[flow]["leaf"][only]}
    assert rows[only]["values"][INCLUSIVE] == report["totals"]["instructions"]["value"]


def test_whole_paths(assay, flows):
    result = assay.record("calls", flows, "tails", options=["--by", "stack"]).result
    report = assay.report(result, "stack")
    paths = {row["stack"].partition(";main;")[2]: row["values"] for row in report["rows"]}
    each = by_name(assay.report(result))["leaf"]["values"]["instructions"] // 130
    for path, calls in ("tails;jumper;leaf", 100), ("tails;pointer_jumper;leaf", 30):
        assert (paths[path]["calls"], paths[path]["instructions"]) == (calls, calls * each)
    assert sum(row["values"]["instructions"] for row in report["rows"]) == \
        report["totals"]["instructions"]["value"]


def test_paths_must_be_asked_for(assay, flows):
    result = assay.record("calls", flows, "tails").result
    assert "--paths" in assay("report", result, "--by", "stack", status=2).stderr
    assert "assay calls" in assay("count", "--paths", "--", flows, status=125).stderr


def test_text_has_callers_above_and_callees_below(assay, flows):
    text = assay("cgprof", "--", flows, "recursion").stderr
    assert re.search(r" 3/3 +recursion\n.* 3\+2,997 +descend\n.* 3,000/3,000 +leaf\n", text)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_callgrind_agrees(assay, flows, tmp_path):
    subprocess.run(["valgrind", "-q", "--tool=callgrind", "--compress-strings=no",
                    "--separate-recs=1", "--callgrind-out-file=peer", flows, "tails"],
                   cwd=tmp_path, check=True)
    peer = collections.defaultdict(dict)
    for block in (tmp_path / "peer").read_text().split("\nfn=")[1:]:
        for callee, calls, cost in re.findall(r"cfn=(.*)\ncalls=(\d+).*\n\S+ (\d+)", block):
            callees = peer[block.partition("\n")[0]]
            before = callees.get(callee, (0, 0))
            callees[callee] = (before[0] + int(calls), before[1] + int(cost))
    rows = by_name(assay.measure("calls", flows, "tails"))
    for name in "tails", "jumper", "pointer_jumper":
        assert peer[name] == {arc["function"]: (arc["values"]["calls"], arc["values"][INCLUSIVE])
                              for arc in rows[name]["callees"]}


def test_a_large_program_adds_up(assay):
    assert_consistent(assay.measure("calls", "/bin/sh", "-c", "ls -l / | sort >/dev/null"))


def test_threads_and_phases_have_their_own_calls(assay, flows):
    result = assay.record("calls", flows, "threads").result
    worker = next(row for row in assay.report(result, "thread")["rows"] if row["tid"] != row["pid"])
    narrowed = assay("report", result, "--format", "json", "--thread", worker["tid"]).stdout
    assert arcs(by_name(json.loads(narrowed))["leaf"]) == {"worker": 1000}
    phases = {row["phase"]: row["values"]["calls"] for row in assay.report(result, "phase")["rows"]}
    assert phases["program"] > 4000 and phases["startup"] > 0
