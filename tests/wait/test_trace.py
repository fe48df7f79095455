"""`assay trace`: intervals add up to totals, and show what happened when."""

import json
import statistics
import subprocess
import sys

import pytest
from patience import first_with, statistical

PHASES = """
#include <stdlib.h>
#include <unistd.h>
volatile double sum;
int main(void)
{
    usleep(200000);
    for (long i = 0; i < 30000000; i++)
        sum += 1.5;
    usleep(200000);
    volatile char *block = malloc(100 << 20);
    for (int i = 0; i < 100 << 20; i += 4096)
        block[i] = 1;
    usleep(200000);
    return 0;
}
"""
CALIPER_SETS = """brpath brpred c2c cpi cpubus cspec dispersal dspec fp l1dcache l1icache l2cache
    l2dcache l2icache l3cache memreq queues snoop stall sysbus threadswitch tlb overview""".split()
ITANIUM_ONLY = {"c2c", "cspec", "dispersal", "dspec", "queues", "snoop", "threadswitch"}


def trace(assay, *command, sets=None, interval="20ms", more=()):
    options = ["--interval", interval, *(["--set", sets] if sets else []), *more]
    return assay.measure("trace", *command, options=options, by="interval")


def unbroken_trace(assay, *command, **options):
    """One in which the readings were never so late that they missed a phase of the program."""
    return first_with(lambda report: max(row["duration"] or 0 for row in report["rows"]) < 0.09,
                      lambda: trace(assay, *command, **options))


def series(report, name):
    return [row["values"][name] for row in report["rows"] if row["duration"] is not None]


def test_the_kernels_figures_and_their_statistics(assay, compile_program):
    report = unbroken_trace(assay, compile_program(PHASES))
    for name in "time.wall", "time.cpu", "faults.minor":
        assert sum(series(report, name)) == pytest.approx(report["totals"][name]["value"], rel=1e-3)
    memory = series(report, "memory.resident")
    assert min(memory) < 20 << 20 and 100 << 20 < max(memory) < 120 << 20
    assert report["totals"]["memory.resident"]["value"] >= max(memory)
    assert not report["columns"]["memory.resident"]["additive"]
    starts = [row["interval"] for row in report["rows"] if row["duration"]]
    assert starts == sorted(starts) and starts[0] == 0

    for name in "cpu.used", "memory.resident":
        values, stated = series(report, name), report["statistics"][name]
        assert stated["mean"] == pytest.approx(statistics.mean(values))
        assert stated["deviation"] == pytest.approx(statistics.stdev(values))
        assert (stated["minimum"], stated["maximum"]) == (min(values), max(values))


@pytest.mark.parametrize("by", ["run", "rank", "process", "thread"])
def test_readings_of_memory_are_never_added_up(assay, by):
    result = assay.record("trace", "sleep", "0.1", options=["-I", "10ms"]).result
    report = json.loads(assay("report", result, "--by", by, "--format", "json").stdout)
    assert report["rows"] and "memory.resident" not in report["columns"]


def test_one_interval_has_no_deviation(assay):
    report = assay.report(assay.record("trace", "true", options=["-I", "60s"]).result)
    stated = report["statistics"]["cpu.used"]
    assert stated["deviation"] is None and stated["mean"] == stated["maximum"] > 0


@statistical
def test_text_has_sparklines(assay, compile_program):
    text = assay("trace", "-I", "20ms", "--", compile_program(PHASES)).stderr
    line = text.split("std dev")[1].split("memory.resident")[1].splitlines()[1].strip()
    assert line[0] == "▁" and "█" in line


def test_one_peak_of_memory_covers_all_processes(assay):
    script = "import os, time; os.fork(); held = b'x' * (40 << 20); time.sleep(0.3)"

    def record():
        return assay.record("trace", sys.executable, "-S", "-c", script, options=["-I", "10ms"])

    def saw_both(done):
        return max(series(assay.report(done.result, "interval"), "memory.resident")) > 80 << 20

    result = first_with(saw_both, record).result
    assert assay.report(result, "interval")["totals"]["memory.resident"]["value"] > 80 << 20
    text = assay("report", result).stdout
    assert "memory.resident" in text and "memory.peak" not in text


def test_the_peak_of_memory_covers_a_burst_between_readings(assay):
    script = "import time; b'x' * (80 << 20); time.sleep(0.25)"
    totals = trace(assay, sys.executable, "-S", "-c", script, interval="200ms")["totals"]
    assert totals["memory.resident"]["value"] >= totals["memory.peak"]["value"] > 80 << 20


ENDING_THREAD = """
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *work(void *unused)
{
    for (int i = 0; i < 100; i++)
        usleep(1);
    unsigned long running, runnable;
    if (fscanf(fopen("/proc/thread-self/schedstat", "r"), "%lu %lu", &running, &runnable) == 2)
        printf("%lu", runnable);
    usleep(150000);
    return unused;
}
int main(void)
{
    pthread_t thread;
    usleep(20000);
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
"""


def test_a_thread_that_ends_within_an_interval_is_counted(assay, compile_program):
    def record():
        done = assay.record("trace", compile_program(ENDING_THREAD), options=["-I", "1h"])
        return int(done.stdout) / 1e9, assay.report(done.result, "interval")

    # assay itself may be held up for all of the thread's life.
    queued, report = first_with(lambda it: sum(series(it[1], "switches")) > 50, record)
    assert len(series(report, "switches")) == 1
    assert report["totals"]["time.runnable"]["value"] >= queued / 2


def test_what_belongs_to_no_interval_has_no_memory_and_no_negative_time(assay):
    report = trace(assay, "sh", "-c", "for i in 1 2 3 4 5 6 7 8; do sleep 0.0001; done")
    (rest,) = [row["values"] for row in report["rows"] if row["duration"] is None]
    assert rest["switches"] > 0 and rest["memory.resident"] is None and rest["time.cpu"] == 0


def test_children_between_readings_are_counted(assay):
    script = "for i in $(seq 100); do /bin/true; done; sleep 0.3"
    report = unbroken_trace(assay, "sh", "-c", script)
    faults = series(report, "faults.minor")
    assert sum(faults) == report["totals"]["faults.minor"]["value"] > 3000
    assert faults[-1] < sum(faults) / 2


@pytest.mark.engine
def test_exact_counts_fall_in_their_intervals(assay, compile_program):
    report = unbroken_trace(assay, compile_program(PHASES), sets="FP, stores")
    operations, memory = series(report, "fp.ops"), series(report, "memory.resident")
    assert sum(operations) == report["totals"]["fp.ops"]["value"] == 30_000_000
    assert min(operations) == 0 and report["columns"]["fp.ops"]["source"] == "exact"
    assert not any(later for later, held in zip(operations[1:], memory) if held > 100 << 20)


@pytest.mark.engine
def test_torn_readings_add_up_to_what_count_gives(assay):
    command = [sys.executable, "-S", "-c", "sorted(map(str, range(200000)))"]
    options = dict(sets="instructions,loads,brpath", interval="1ms", more=["--repeatable"])
    report = first_with(lambda it: sum(value > 0 for value in series(it, "instructions")) > 3,
                        lambda: trace(assay, *command, **options))
    counted = assay.totals("count", *command, options=["--repeatable"])
    for name in "instructions", "loads", "branches", "branches.taken":
        assert min(series(report, name)) >= 0
        assert sum(series(report, name)) == report["totals"][name]["value"]
        assert report["totals"][name]["value"] == pytest.approx(counted[name], rel=1e-5)


@pytest.mark.engine
def test_threads_and_forks(assay, program):
    script = f"({program('waits.c')} 0.2); sleep 0.3"
    report = unbroken_trace(assay, "sh", "-c", script, sets="instructions")
    instructions = series(report, "instructions")
    assert sum(instructions) == report["totals"]["instructions"]["value"]
    assert instructions[-1] < sum(instructions) / 100


@pytest.mark.engine
@pytest.mark.parametrize("name", CALIPER_SETS)
def test_every_set_of_calipers_is_measured_or_explained(assay, name):
    explained = json.loads(assay("info", name, "--format", "json").stdout)
    if name in ITANIUM_ONLY:
        assert "Itanium only" in explained["summary"] and explained["details"]
        assert "assay info" in assay("trace", "--set", name, "--", "true", status=125).stderr
        return
    report = trace(assay, "ls", sets=name)
    unavailable = report["totals"].get("cycles", {}).get("reason")
    assert len(report["statistics"]) > 2 or (name == "stall" and unavailable)


def test_a_set_of_ones_own(assay, tmp_path):
    (tmp_path / "own.ini").write_text("[set mine]\ncolumns = faults.m* cpu.used\n")
    options = ["--define", "own.ini", "-m", "mine"]
    report = assay.measure("trace", "true", options=options, by="interval")
    assert list(report["columns"])[:3] == ["faults.minor", "faults.major", "cpu.used"]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["trace", "--set", "tbl"], "tlb"),
        (["trace", "--interval", "soon"], "takes a time"),
        (["trace", "--interval", "0"], "too short"),
        (["trace", "--timed"], "intervals"),
        (["count", "--interval", "1s"], "assay trace"),
    ],
)
def test_wrong_options(assay, arguments, complaint):
    assert complaint in assay(*arguments, "--", "true", status=125).stderr


def test_events_have_a_value_in_each_interval(assay, compile_program):
    if subprocess.run(["perf", "stat", "-e", "faults:u", "true"], capture_output=True).returncode:
        pytest.skip("perf_event_open is refused")
    report = unbroken_trace(assay, compile_program(PHASES), more=["-e", "page-faults"])
    (event,) = report["events"]
    faults = series(report, "event:page-faults")
    assert sum(faults) == event["value"] > 25600 and min(faults) == 0
    assert report["statistics"]["event:page-faults"]["maximum"] == max(faults)
