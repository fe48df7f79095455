"""Known answers on Linux's real PMU driver. `spin N` runs 8N instructions, one a cycle."""

import json

import pytest
from pytest import approx

ROUNDS = 2_000_000
WORK = 8 * ROUNDS
DEAD_CODES = ",".join(f"r{code:x}" for code in range(0x70, 0x7C))


def value(report, name):
    return report["totals"][name]["value"]


def events(report):
    return {event["name"]: event for event in report["events"]}


def findings(report):
    return {finding["id"] for finding in report["findings"]}


def test_counts_are_exact(rig):
    short, long = (rig.measure(f"count -- spin {rounds}") for rounds in (ROUNDS, 2 * ROUNDS))
    for name in ("instructions", "cycles"):
        assert value(long, name) - value(short, name) == approx(WORK, abs=200)
        assert long["totals"][name]["source"] == "hardware"
    assert long["settings"]["mode"] == "user"


def test_an_event_that_the_pmu_lacks_is_never_zero(rig):
    report = rig.measure("count -e branch-misses -- spin 1000")
    for figure in (report["totals"]["loads"], report["totals"]["branches"], *report["events"]):
        assert figure["value"] is None and figure["reason"]


def test_threads_and_children_are_followed(rig):
    report = rig.measure(f"count -- spin {ROUNDS} 2 1")
    assert value(report, "instructions") == approx(4 * WORK, rel=0.01)
    assert len(report["processes"]) == 2


def test_a_group_counts_together(rig):
    counted = events(rig.measure(f"count -e '{{cycles,r08}},page-faults' -- spin {ROUNDS}"))
    assert counted["cycles"]["value"] == approx(counted["r08"]["value"], abs=100)
    assert counted["r08"]["value"] == approx(WORK, rel=0.02)
    assert counted["page-faults"]["source"] == "os" and counted["page-faults"]["value"] > 0


def test_multiplexed_counts_are_scaled(rig):
    report = rig.measure(f"count -e '{DEAD_CODES},{{r7c,r7d,cycles}}' -- spin {10 * ROUNDS}")
    cycles = events(report)["cycles"]
    assert cycles["source"] == "scaled" and 20 < cycles["running_percent"] < 70
    assert cycles["value"] == approx(10 * WORK, rel=0.03)
    assert report["totals"]["instructions"]["source"] == "hardware"


def test_a_group_that_never_ran_is_unavailable(rig):
    codes = ",".join(f"r{code:x}" for code in range(0x70, 0x98))
    missed = [e for e in rig.measure(f"count -e {codes} -- spin 1")["events"] if e["value"] is None]
    assert missed and all("never got the counters" in event["reason"] for event in missed)


def test_passes_need_no_scaling(rig):
    report = rig.measure(f"count --passes -e '{DEAD_CODES},cycles' -- spin {ROUNDS}")
    assert {event["source"] for event in report["events"]} == {"hardware"}
    assert events(report)["cycles"]["value"] == approx(WORK, rel=0.02)
    assert int(report["settings"]["passes"]) > 1


def test_samples_share_out_the_total(rig):
    report = rig.measure(f"stalls -- spin {100 * ROUNDS}")
    cycles = {row["function"]: row["values"]["cycles"] for row in report["rows"]}
    assert report["columns"]["cycles"]["source"] == "sampled"
    assert sum(cycles.values()) == value(report, "cycles")
    deviation = (0.75 * 0.25 / report["columns"]["cycles"]["samples"]) ** 0.5
    assert deviation < 0.04
    assert cycles["heavy"] / (100 * WORK) == approx(0.75, abs=4 * deviation)
    assert cycles["light"] / (100 * WORK) == approx(0.25, abs=4 * deviation)
    assert not findings(report) & {"samples-lost", "not-sampled"}


def test_intervals_add_up(rig):
    report = rig.measure(f"trace -I 10ms -- spin {4 * ROUNDS}", by="interval")
    counts = [row["values"]["instructions"] for row in report["rows"]]
    assert len(counts) > 3 and sum(counts) == approx(4 * WORK, rel=0.01)


def test_repeats(rig):
    total = rig.measure(f"count --repeat 3 -- spin {ROUNDS}")["totals"]["instructions"]
    assert total["mean"] == approx(WORK, rel=0.02) and total["deviation"] < 200


def test_attaching_leaves_the_process_running(rig):
    start = "spin 100000000000 >/dev/null &"
    report = rig.measure("count -p $! --duration 50ms; kill $!", before=start)
    assert value(report, "instructions") == approx(value(report, "time.wall") * 1e9, rel=0.3)
    assert report["rows"][0]["function"] == "light"


def test_root_may_count_the_kernel_and_the_system(rig):
    def least(mode):
        """The kernel may do other work in a process's time."""
        command = f"count --mode {mode} --repeat 3 -- spin 1000"
        return rig.measure(command, user="root")["totals"]["instructions"]["minimum"]

    user, kernel, both = map(least, ("user", "kernel", "both"))
    assert kernel > user and both == approx(user + kernel, rel=0.25)
    system = rig.measure(f"count -a -- spin {ROUNDS}", user="root")
    assert value(system, "instructions") > WORK and system["settings"]["scope"] == "whole system"


@pytest.mark.parametrize("option, level", [("--mode kernel", 1), ("-a", 0)])
def test_a_user_is_told_the_paranoid_level(rig, option, level):
    assert f"perf_event_paranoid={level}" in rig.run(f"assay count {option} -- true", status=125)


def test_a_user_gets_true_context_switches(rig):
    report = rig.measure("count -e cs,migrations -- sh -c 'sleep 1; sleep 1'")
    assert events(report)["cs"]["value"] >= 2
    assert events(report)["migrations"]["value"] is None


def test_another_users_process_is_refused(rig):
    assert "another user" in rig.run("assay count -p 1 --duration 0", status=125)


@pytest.fixture
def sysctl(rig):
    yield lambda setting: rig.run(f"sysctl -w kernel.{setting}", user="root")
    rig.run("sysctl -w kernel.perf_event_paranoid=2 kernel.perf_event_mlock_kb=516", user="root")


def test_debians_paranoid_level_is_named(rig, sysctl):
    sysctl("perf_event_paranoid=3")
    assert "perf_event_paranoid=2" in rig.run("assay count -- true", status=125)


def test_buffers_shrink_to_the_locked_memory_limit(rig, sysctl):
    sysctl("perf_event_mlock_kb=12")
    assert rig.measure(f"stalls -- spin {ROUNDS}", before="ulimit -l 0;")["columns"]["cycles"]
    sysctl("perf_event_mlock_kb=0")
    report = rig.measure(f"count -- spin {ROUNDS}", before="ulimit -l 0;")
    assert value(report, "instructions") > WORK
    assert any("locked memory" in finding["text"] for finding in report["findings"])


@pytest.mark.parametrize("request_", ["count --exact", "count --repeatable", "count --only main"])
def test_the_engine_is_refused(rig, request_):
    assert "only on x86-64" in rig.run(f"assay {request_} -- true", status=125)


def test_info(rig):
    machine = json.loads(rig.run("assay info --format json"))["machine"]
    assert machine["cpu"] == "neoverse-n1"
    assert machine["sources"]["count"]["source"] == "counters"
    assert "lacks L1D_TLB" in machine["sources"]["dtlb"]["obstacle"]
