"""Intel, AMD and hybrid processors, through mock_pmu.c. Codes are those of the vendors' manuals."""

import pytest
from json_report import figures
from pytest import approx

WHOLE = {"source": "hardware", "running_percent": 100}


def measure(assay, machine, measurement, *options, program=("true",), by="function"):
    """The mock's counts are arbitrary, so the report may call them impossible and exit with 1."""
    result = assay.record(measurement, *program, options=options, env=machine.env).result
    return assay.report(result, by, status=None)


def test_dtlb_has_calipers_stall_lines(assay, mock):
    counts = {
        "4:81d0": 6000, "4:82d0": 2000, "4:2008": 300, "4:2049": 100, "4:e08": 30, "4:e49": 10,
        "4:3c": 10000, "4:40004a3": 4000, "4:140014a3": 2500,
    }
    got = figures(measure(assay, mock("skylake", counts), "dtlb"))
    assert (got["dtlb.references"], got["dtlb.l1_misses"], got["dtlb.l2_misses"]) == (8000, 440, 40)
    assert (got["stall.percent"], got["stall.load_percent"]) == (40, 25)
    assert got["dtlb.traps"] > 0


def test_shared_counters_are_scaled_and_instructions_are_not(assay, mock):
    machine = mock("skylake", {"4:c0": 5000, "4:81d0": 6000}, share=25)
    totals = measure(assay, machine, "count")["totals"]
    assert totals["instructions"] == WHOLE | {"value": 5000}
    assert (totals["loads"]["value"], totals["loads"]["source"]) == (6000, "scaled")
    assert totals["loads"]["running_percent"] == 25
    assert all(event.user_only for event in machine.opened())


def test_a_group_that_never_ran_is_unavailable(assay, mock):
    loads = measure(assay, mock("skylake", share=0), "count")["totals"]["loads"]
    assert loads["value"] is None and "--passes" in loads["reason"]


def test_a_metrics_events_share_a_group(assay, mock):
    machine = mock("skylake")
    measure(assay, machine, "branch")
    assert any({0xC4, 0xC5} <= {config & 0xFF for config in group} for group in machine.groups())


@pytest.mark.parametrize("watchdog, most", [(False, 5), (True, 4)])
def test_groups_leave_room_for_the_watchdog(assay, mock, watchdog, most):
    machine = mock("znver4", watchdog=watchdog)
    measure(assay, machine, "count", "-e", ",".join(f"r{code:x}" for code in range(0xC1, 0xCD)))
    assert max(map(len, machine.groups())) == most  # of six, one of which counts instructions


def test_a_hypervisor_with_fewer_counters(assay, mock):
    machine = mock("znver4", {"4:c5": 7}, counters=2)
    report = measure(assay, machine, "count", "-e", "rc1,rc2,rc3,rc4,rc5")
    assert [event["value"] for event in report["events"]] == [1000] * 4 + [7]


def test_events_for_one_counter_cannot_share_a_group(assay, mock):
    pair = "{MEM_LOAD_RETIRED.L2_MISS,MEM_LOAD_RETIRED.L2_LINE_MISS}"
    machine = mock("core2")
    report = measure(assay, machine, "count", "-e", pair)
    assert not any({0x4CB, 0x8CB} <= set(group) for group in machine.groups())
    assert "group-parted" in {finding["id"] for finding in report["findings"]}


def test_passes_run_once_for_each_group_with_the_same_input(assay, mock, tmp_path):
    machine = mock("skylake")
    done = assay.record("count", "cat", options=["--passes"], env=machine.env, input="line\n")
    assert done.stdout == "line\n" * (len(machine.groups()) + 1)
    assert not any(event.pinned for event in machine.opened())


@pytest.mark.parametrize("share", [100, 50])
def test_a_hybrid_adds_its_core_types_unscaled(assay, mock, share):
    counts = {"4:c0": 9800, "a:c0": 200, "4:81d0": 4000, "a:81d0": 100}
    report = measure(assay, mock("alderlake", counts, time=" 4=98 10=2", share=share), "count")
    assert report["totals"]["instructions"] == WHOLE | {"value": 10000}
    assert report["totals"]["loads"]["value"] == 4100
    assert report["totals"]["loads"]["source"] == ("hardware" if share == 100 else "scaled")


@pytest.mark.parametrize("time, is_known", [(" 4=100 10=0", True), (" 4=60 10=40", False)])
def test_what_one_core_type_cannot_count(assay, mock, time, is_known):
    ops = measure(assay, mock("alderlake", time=time), "fp", "--hardware")["totals"]["fp.ops"]
    assert ops["value"] > 0 if is_known else "--pin" in ops["reason"]


def test_fp_on_counters_has_assists(assay, mock):
    got = figures(measure(assay, mock("icelake", {"4:2c1": 70}), "fp", "--hardware"))
    assert got["fp.assists"] == 70
    assert got["fp.assists_per_second"] == approx(70 / got["time.wall"])
    assert got["fp.denormals"] is None


@pytest.mark.engine
def test_the_engine_serves_what_counters_cannot(assay, mock):
    machine = mock("haswell")
    assert measure(assay, machine, "fp")["totals"]["fp.ops"]["source"] == "exact"
    assert "fp.ops" in assay("fp", "--hardware", "--", "true", env=machine.env, status=125).stderr
    report = measure(assay, machine, "count", "--exact", "-e", "cycles")
    assert report["totals"]["instructions"]["source"] == "exact"
    assert "translator" in report["events"][0]["reason"]


@pytest.mark.engine
def test_the_pmu_can_be_hidden(assay, mock):
    machine = mock("skylake")
    assert measure(assay, machine, "count")["totals"]["instructions"]["source"] == "hardware"
    assert measure(assay, machine, "profile")["events"][0]["name"].startswith("cycles")
    machine.env["ASSAY_NO_PMU"], opened = "1", machine.opened()
    report = measure(assay, machine, "count", "-e", "cycles,page-faults")
    assert report["totals"]["instructions"]["source"] == "exact"
    assert [event["source"] for event in report["events"]] == ["unavailable", "os"]
    assert measure(assay, machine, "profile")["events"][0]["name"].startswith("cpu-clock")
    done = assay("count", "--hardware", "true", env=machine.env, status=125)
    assert "ASSAY_NO_PMU is set" in done.stderr and machine.opened() == opened


@pytest.mark.engine
def test_assists_are_counted_beside_the_engine(assay, mock):
    totals = measure(assay, mock("haswell", {"4:1001eca": 77}), "traps")["totals"]
    assert totals["fp.assists"].items() >= (WHOLE | {"value": 77}).items()
    assert totals["instructions"]["source"] == "exact"


def test_top_down_on_ivy_bridge(assay, mock):
    counts = {"4:3c": 1000, "4:20003c": 2000, "4:19c": 400, "4:2c2": 1600, "4:10e": 1800,
              "4:120030d": 100, "4:100030d": 50}
    got = figures(measure(assay, mock("ivybridge", counts), "stalls"))
    parts = ("frontend", "retiring", "bad_speculation", "backend")
    assert [got[f"topdown.{part}_percent"] for part in parts] == [10, 40, 10, 40]


def test_top_down_on_zen_4(assay, mock):
    counts = {"4:76": 1000, "4:1000001a0": 600, "4:100001ea0": 2400, "4:1000060a0": 0,
              "4:c1": 2400, "4:7aa": 3000}
    got = figures(measure(assay, mock("znver4", counts), "stalls"))
    parts = ("frontend", "retiring", "bad_speculation", "backend")
    assert [got[f"topdown.{part}_percent"] for part in parts] == [10, 40, 10, 40]


def test_slots_lead_the_top_down_group(assay, mock):
    machine = mock("sapphirerapids")
    assert figures(measure(assay, machine, "stalls"))["topdown.memory_percent"] is not None
    leaders = {group[0] for group in machine.groups() if 0x8000 in group}
    assert leaders == {0x400}


def test_sandy_bridge_has_no_load_stalls(assay, mock):
    got = figures(measure(assay, mock("sandybridge", {"4:60006a3": 123}), "stalls"))
    assert got["stall.l1d_miss_cycles"] == 123 and got["pending.load_cycles"] is None


def test_uops_are_named_for_what_they_are(assay, mock):
    counts = {"4:10e": 110, "4:2c2": 100, "4:1c2": 150}
    got = figures(measure(assay, mock("haswell", counts), "uops"))
    assert (got["uops.issued"], got["uops.fused"], got["uops.unfused"]) == (110, 100, 150)


def test_tables_come_from_samples_and_add_up(assay, mock, spin):
    machine = mock("skylake", {"4:c0": 10**9})
    report = measure(assay, machine, "count", program=(spin, 50_000_000))
    assert report["columns"]["instructions"]["source"] == "sampled"
    assert report["rows"][0]["function"] == "heavy"
    assert sum(row["values"]["instructions"] for row in report["rows"]) == 10**9
    assert any(event.sampled and event.precise for event in machine.opened())


@pytest.mark.parametrize("name", ["skylake", "sapphirerapids"])
def test_latency_by_data_object(assay, mock, compile_program, name):
    program = compile_program(
        "char table[1 << 20];"
        "int main(void) { for (int i = 0; i < 1 << 20; i += 4096) table[i] = 1; }"
    )
    report = measure(assay, mock(name), "dcache", program=(program,), by="data")
    table = next(row["values"] for row in report["rows"] if row["data"] == "table")
    assert 250 <= table["latency.over_450"] == table["latency.loads"] <= 257
    assert table["latency.mean"] >= 4096 and table["latency.to_7"] == 0


@pytest.mark.parametrize("name", ["core2", "haswell", "icelake", "alderlake", "znver2", "znver4"])
def test_every_measurement_fits_the_counters(assay, mock, name):
    for measurement in ("count", "dtlb", "itlb", "dcache", "icache", "branch", "stalls", "uops"):
        done = assay(measurement, "--hardware", "--", "true", env=mock(name).env, status=None)
        assert done.returncode == 0 or "the counters cannot give" in done.stderr
        assert "cannot hold" not in done.stderr


def test_an_event_of_another_cpu_stops_the_run(assay, mock):
    event = "CYCLE_ACTIVITY.STALLS_LDM_PENDING"
    done = assay("count", "-e", event, "--", "echo", "ran", env=mock("sandybridge").env, status=125)
    assert "not on this CPU" in done.stderr and not done.stdout


def test_overview_has_the_counters_totals(assay, mock):
    got = figures(measure(assay, mock("znver4", {"4:c0": 3000, "4:76": 1000}), "overview"))
    assert got["instructions.per_cycle"] == 3


def test_lost_samples_are_reported_and_left_unattributed(assay, mock, compile_program):
    """The mock samples each page fault. The program stops assay while it overfills a ring."""
    program = compile_program(
        "#include <signal.h>\n#include <sys/mman.h>\n#include <unistd.h>\n"
        "char page[4096] __attribute__((aligned(4096)));"
        "int main(void) { kill(getppid(), SIGSTOP);"
        "  for (volatile int i = 0; i < 200000000; i++) {}"
        "  for (int i = 0; i < 20000; i++) { page[0] = 1; madvise(page, 4096, MADV_DONTNEED); }"
        "  return kill(getppid(), SIGCONT); }"
    )
    report = measure(assay, mock("skylake"), "dcache", program=(program,))
    lost, = (found for found in report["findings"] if found["id"] == "samples-lost")
    assert lost["severity"] == "warning" and int(lost["text"].split()[0]) > 10000
    assert figures(report)["l1d.misses"] == 1000
    rows = {row["function"]: row["values"]["l1d.misses"] for row in report["rows"]}
    assert rows["[unattributed]"] > 500 and sum(rows.values()) == 1000
