"""profile and overview on AArch64, where samples come from a PMU's overflows."""

import pytest
from json_report import total
from pytest import approx
from sampled import share, share_of_stacks


def test_cycles_are_the_default_and_give_time(rig):
    report = rig.measure("profile -- shapes split 0.2")
    assert report["events"][0]["name"].startswith("cycles")
    assert share(report, "samples.inclusive", function="three_quarters") == approx(0.75, abs=0.1)
    assert report["rows"][0]["function"] == "burn"
    assert report["rows"][0]["values"]["time.cpu"] == approx(total(report, "time.cpu"), rel=0.2)


@pytest.mark.parametrize(
    "scenario, frames",
    [
        ("recursion", ["_start", "main", *["recurse"] * 21, "burn"]),
        ("signal", ["_start", "main", "interrupted", "handler", "burn"]),
        ("vdso", ["_start", "main", "in_vdso"]),
    ],
)
def test_stacks_are_whole(rig, scenario, frames):
    report = rig.measure(f"profile -- shapes {scenario} 0.1", by="stack")
    assert share_of_stacks(report, *frames) > 0.7


def test_overview_reads_counters(rig):
    report = rig.measure("overview -- spin 2000000")
    assert report["metrics"]["instructions.per_cycle"]["value"] == approx(1, rel=0.05)
