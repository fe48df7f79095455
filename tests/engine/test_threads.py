"""Threads, the vDSO and restartable sequences."""

from pathlib import Path

import pytest


def test_eight_busy_threads_count_exactly(plain_engine, scenarios):
    run = plain_engine.compare(scenarios("threads"), "eight_busy", counts={"spin": 8 * 200_000_001})
    per_thread = sorted(row["values"]["instructions"] for row in run.report("thread")["rows"])
    assert len(per_thread) == 9
    assert all(200_000_001 < count < 200_100_000 for count in per_thread[1:])


@pytest.mark.parametrize("scenario, number", [("many_short_threads", 10_000),
                                              ("many_short_processes", 1000)])
def test_short_lives_leak_nothing(plain_engine, scenarios, scenario, number):
    plain_engine.compare(scenarios("threads"), scenario, counts={"spin": 21 * number})


@pytest.mark.parametrize("scenario, status, instructions", [
    ("cancel", 0, 0),
    ("main_thread_ends_first", 7, 2001),
    ("fork_while_translating", 0, 2001 + 50 * 21),
])
def test_life_cycle(engine, scenarios, scenario, status, instructions):
    engine.compare(scenarios("threads"), scenario, status=status, counts={"spin": instructions})


def test_exit_with_threads_running(plain_engine, scenarios):
    plain_engine.compare(scenarios("threads"), "exit_with_threads_running", counts={"spin": 2001})


def test_vdso_is_counted(engine, scenarios):
    rows = engine.compare(scenarios("threads"), "vdso").report("module")["rows"]
    assert sum(row["values"]["instructions"] for row in rows if "vdso" in row["module"]) > 100_000


@pytest.mark.parametrize("scenario", ["rseq_counter", "rseq_is_offered"])
def test_rseq(engine, scenarios, scenario):
    engine.compare(scenarios("threads"), scenario)


def test_a_thread_pays_only_for_the_code_that_it_runs(count_engine, scenarios):
    policy = Path("/sys/kernel/mm/transparent_hugepage/shmem_enabled")
    if policy.exists() and "[never]" not in policy.read_text():
        pytest.skip("shared memory comes in huge pages here")
    count_engine.compare(scenarios("threads"), "many_threads_beside_much_code",
                         counts={"spin": 64 * 2001})
