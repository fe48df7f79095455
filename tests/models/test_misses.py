"""Totals, metrics and costs, against known answers and against Cachegrind."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from json_report import figures, row_values
from known_penalties import PENALTIES

pytestmark = pytest.mark.engine
MEASUREMENTS = ["dtlb", "itlb", "dcache", "icache", "branch"]


@pytest.mark.parametrize("probe, measurement, options", [
    ("same_line", "dcache", ["--in-flight"]),
    ("page_sweep", "dtlb", []), ("tlb_reach", "dtlb", [])])
def test_probes(assay, shared, compile_program, probe, measurement, options):
    source = shared / "probes" / f"{probe}.S"
    header = source.read_text().split("Expect:")[1].split(".globl")[0]
    report = assay.measure(measurement, compile_program(source, "-nostdlib", "-static"), by="data",
                           options=["--cpu", "skylake", "--model", "pages=4K", *options])
    expected = re.findall(r"([a-z][\w.]+) (\d+)", header)
    assert len(expected) >= 4
    for name, value in expected:
        assert figures(report)[name] - int(value) in ((0, 1) if name == "l2.misses" else (0,)), name
    assert report["rows"][0]["data"] == "table"


def test_the_metrics_of_calipers_page(assay, patterns):
    fixed = ["--repeatable", "--cpu", "x86-64-v2"]  # the loader's work varies with addresses
    it = figures(assay.measure("dtlb", patterns, "memory", options=[*fixed, "--model", "pages=4K"]))
    counted = assay.totals("count", patterns, "memory", options=fixed)
    references, first, second, traps = (it[f"dtlb.{name}"] for name in
                                        ("references", "l1_misses", "l2_misses", "traps"))
    assert it["loads"] < references == counted["loads"] + counted["stores"]
    assert references > first > second > traps > 8000
    assert {name: it[f"dtlb.{name}"] for name in (
        "l1_miss_percent", "l2_miss_percent", "covered_by_tlbs_percent",
        "covered_by_walker_percent", "covered_by_trap_percent", "l2_misses_walked_percent",
        "l1_misses_per_1000", "l2_misses_per_1000")} == pytest.approx(dict(
            l1_miss_percent=100 * first / references, l2_miss_percent=100 * second / first,
            covered_by_tlbs_percent=100 * (references - second) / references,
            covered_by_walker_percent=100 * (second - traps) / references,
            covered_by_trap_percent=100 * traps / references,
            l2_misses_walked_percent=100 * (second - traps) / second,
            l1_misses_per_1000=1000 * first / it["instructions"],
            l2_misses_per_1000=1000 * second / it["instructions"]))


@pytest.mark.parametrize("measurement", MEASUREMENTS)
def test_rows_add_up_and_every_report_names_the_model(assay, build, measurement):
    result = assay.record(measurement, build("sharing.c", "-pthread")).result
    for by in ("thread", "module", "function", "instruction", "data", "access"):
        report = assay.report(result, by)
        additive = [name for name, column in report["columns"].items() if column["additive"]]
        assert any(name.endswith("cycles_lost") for name in additive)
        for name in additive:
            assert sum(row["values"][name] for row in report["rows"]) == figures(report)[name]
    model = next(iter(report["columns"].values()))["model"]
    assert "leaves out" in model
    assert model in " ".join(assay("report", result).stdout.split())
    assert model in assay("report", result, "--format", "csv").stdout


@pytest.mark.parametrize("measurement, first_level", [("dcache", "l1d.misses"),
                                                      ("dtlb", "dtlb.l1_misses")])
def test_streams_rank_below_irregular_misses(assay, patterns, measurement, first_level):
    report = assay.measure(measurement, patterns, "memory", options=["--repeatable"])
    rows = row_values(report)
    assert list(rows)[:2] == ["at_random", "in_sequence"]
    streamed = f"{first_level}.streamed"
    assert rows["in_sequence"][streamed] > 0.99 * rows["in_sequence"][first_level] > 4000
    assert rows["at_random"][streamed] < 0.1 * rows["at_random"][first_level]


def test_what_huge_pages_would_save_is_what_they_save(assay, patterns):
    small, huge = (row_values(assay.measure("dtlb", patterns, "memory", by="data",
                                            options=["--model", f"pages={pages}"]))["scattered"]
                   for pages in ("4K", "2M"))
    saved = small["dtlb.l2_misses"] - huge["dtlb.l2_misses"]
    assert small["dtlb.huge_pages_save_walks"] == pytest.approx(saved, abs=2) and saved > 4000
    assert 0 < small["dtlb.huge_pages_save_cycles"] < small["dtlb.cycles_lost"]
    assert huge["dtlb.huge_pages_save_walks"] == huge["dtlb.huge_pages_save_cycles"] == 0


def test_the_predictor_learns_patterns_but_not_chance(assay, patterns):
    rows = row_values(assay.measure("branch", patterns))
    assert rows["coin"]["branches.misses.conditional"] == pytest.approx(50000, rel=0.05)
    assert rows["targets_at_random"]["branches.misses.indirect"] == pytest.approx(50000, rel=0.05)
    assert rows["periodic"]["branches.misses"] < 500
    assert rows["targets_in_turn"]["branches.misses"] < 500
    assert rows["up"]["branches.misses"] == 0
    assert 0 < rows["descend"]["branches.misses.returns"] <= 101 - 32


def test_models_give_together_what_they_give_apart(assay, patterns, tmp_path):
    apart = {"dcache": "l1d.misses", "icache": "l1i.misses", "dtlb": "dtlb.l1_misses",
             "itlb": "itlb.l1_misses", "branch": "branches.misses"}
    (tmp_path / "all.ini").write_text(f"[measurement all]\nshow = {' '.join(apart.values())}\n")
    options = ["--repeatable", "--cpu", "x86-64-v2"]
    together = assay.totals("all", patterns, options=[*options, "--define", "all.ini"])
    for measurement, quantity in apart.items():
        alone = assay.totals(measurement, patterns, options=options)[quantity]
        assert together[quantity] == pytest.approx(alone, rel=0.001) and alone > 0, quantity


def test_what_was_not_modelled_is_unavailable(assay):
    totals = assay.measure("dcache", "true")["totals"]
    assert totals["l2.load_misses"]["reason"] == "needs --in-flight"
    assert totals["sharing.handovers"]["reason"] == "needs --false-sharing"
    assert "assay dcache" in assay("dtlb", "--in-flight", "true", status=125).stderr


@pytest.mark.parametrize("measurement, name", [("dcache", "l2_miss"), ("dtlb", "walk")])
def test_penalties_are_measured_once(assay, tmp_path, measurement, name):
    assert assay.totals(measurement, "true")[f"penalty.{name}"] == PENALTIES[f"penalty.{name}"]
    own_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    first, second = (assay.totals(measurement, "true", env=own_cache)[f"penalty.{name}"]
                     for _ in range(2))
    assert first == second >= 1


def test_penalties_are_kept_and_shares_are_capped(assay, patterns, tmp_path):
    def measure(*options, **variables):
        return assay.measure("branch", patterns, options=options,
                             env={"PATH": os.environ["PATH"], **variables})

    first = measure(XDG_CACHE_HOME=str(tmp_path))
    assert "--timed" in first["metrics"]["branches.cycles_lost_percent"]["reason"]
    assert first["metrics"]["branches.cycles_lost"]["upper_bound"]
    kept = tmp_path / "assay/penalties.ini"
    assert f"penalty.branch={figures(first)['penalty.branch']}\n" in kept.read_text()

    kept.write_text(re.sub(r"penalty.branch=\d+", "penalty.branch=17000", kept.read_text()))
    it = figures(measure("--timed", XDG_CACHE_HOME=str(tmp_path)))
    assert it["branches.cycles_lost"] == 17000 * it["branches.misses"]
    assert it["cycles.timed"] == pytest.approx(it["time.cpu"] * it["clock.rate"], abs=2)
    assert it["branches.cycles_lost_percent"] == pytest.approx(
        min(100, 100 * it["branches.cycles_lost"] / it["cycles.timed"]))
    assert figures(measure("--repeatable", XDG_CACHE_HOME=str(tmp_path)))["penalty.branch"] == 18

    kept.write_bytes(b"\xff[[\0")
    for variables in ({"XDG_CACHE_HOME": str(tmp_path)}, {}, {"HOME": str(kept)}):
        assert figures(measure(**variables))["penalty.branch"] >= 1


@pytest.mark.parametrize("measurement", MEASUREMENTS)
def test_repeatable_runs_agree(assay, measurement):
    first, second = (assay.measure(measurement, "ls", "/usr", options=["--repeatable"])
                     for _ in range(2))
    assert first["rows"] == second["rows"] and first["settings"] == second["settings"]


def test_only_limits_the_misses_but_not_the_names(assay, patterns):
    report = assay.measure("dcache", patterns, "memory", by="data", options=["--only", "at_random"])
    assert report["rows"][0]["data"] == "scattered" and "streamed" not in row_values(report)


def cachegrind_misses(command, directory, environment):
    subprocess.run(["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
                    "--I1=32768,8,64", "--LL=8388608,16,64", "--cachegrind-out-file=grind",
                    *command], cwd=directory, env=environment, check=True, capture_output=True)
    lines = dict(line.split(":", 1) for line in (directory / "grind").read_text().splitlines()
                 if line.startswith(("events:", "summary:")))
    counts = dict(zip(lines["events"].split(), map(int, lines["summary"].split())))
    return counts["D1mr"] + counts["D1mw"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
@pytest.mark.parametrize("command", [
    "xz -1 -T1 -c text", "sqlite3 :memory: 'create table t as select hex(value * value) as x from "
    "generate_series(1, 20000); create index i on t(x)'",
    "/usr/bin/python3 -S -c 'sorted(open(\"text\").read().split())'"])
def test_first_level_misses_agree_with_cachegrind(assay, root, tmp_path, command):
    sources = sorted((root / "src").glob("*/*.c"))
    (tmp_path / "text").write_text("".join(path.read_text() for path in sources)[:1 << 19])
    command, ours, theirs = shlex.split(command), [], []
    # Where the stack lies can add conflict misses, so a disagreement is tried again elsewhere.
    for padding in (0, 1100, 2200, 3300):
        environment = os.environ | {"PADDING": "x" * padding}
        ours.append(assay.totals("dcache", *command, errors="replace", env=environment,
                                 options=["--cpu", "haswell"])["l1d.misses"])
        theirs.append(cachegrind_misses(command, tmp_path, environment))
        if min(ours) == pytest.approx(min(theirs), rel=0.05):
            return
    pytest.fail(f"{ours} against Cachegrind's {theirs}")
