"""Counters that a program reads itself. Real hardware events are in tests/rig."""

import platform
import subprocess
from pathlib import Path

import pytest


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_events_count_known_work(counters, sanitizers):
    done = run(counters, "task-clock, PAGE-FAULTS,{minor-faults,major-faults}")
    assert (done.returncode, done.stderr) == (0, "")
    counts = {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}
    assert list(counts) == ["task-clock", "PAGE-FAULTS", "minor-faults", "major-faults", "direct"]
    assert 500 <= counts["minor-faults"] <= counts["PAGE-FAULTS"] <= (600 if sanitizers else 503)
    assert counts["task-clock"] > 0 and not counts["direct"]


@pytest.mark.parametrize("event", ["context-switches", "msr/tsc/"])
def test_events_outside_user_mode_count_or_ask_for_rights(counters, event):
    if "/" in event and not Path("/sys/bus/event_source/devices/msr").exists():
        pytest.skip("this machine has no msr PMU")
    done = run(counters, event)
    if done.returncode == 3:
        assert "perf_event_paranoid" in done.stdout
    else:
        assert int(done.stdout.split()[1]) > 0


@pytest.mark.parametrize("events, words", [
    ("page-fualts", "page-faults"),
    ("", "event"),
    ("duration_time", "cannot be counted"),
    (",".join(["task-clock"] * 65), "do not fit"),
])
def test_a_refusal_names_its_cause(counters, events, words):
    done = run(counters, events)
    assert (done.returncode, done.stderr) == (3, "") and words in done.stdout


def test_hardware_events_count_or_say_why_not(counters):
    done = run(counters, "instructions")
    if done.returncode == 3:
        assert "cannot count 'instructions': " in done.stdout
    else:
        assert int(done.stdout.split()[1]) >= 2_000_000


@pytest.mark.skipif(platform.machine() != "x86_64", reason="plays rdpmc")
def test_direct_reads_belong_together(compile_program, root, sanitizers):
    sources = [root / "src" / "counters" / name for name in ("reader.c", "counter.c")]
    source = Path(__file__).parent / "programs" / "direct_read.c"
    done = run(compile_program(source, "-O2", "-D_GNU_SOURCE", f"-I{root}/src", *sources))
    if done.returncode == 77:
        pytest.skip("rdpmc does not fault here")
    assert done.returncode == 0, done.stdout
    disturbances, retries = map(int, done.stdout.split())
    assert 200 < disturbances <= retries < 2 * disturbances
