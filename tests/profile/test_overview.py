"""assay overview: one screen, which ends with the measurement that suits the program."""

import pytest
from json_report import total
from patience import statistical


@statistical
def test_it_is_the_default_and_fits_a_screen(assay, sampler, shapes):
    done = assay("--", "sh", "-c", f'"{shapes}" family; sleep 0.1; echo out; exit 3', status=3)
    lines = done.stderr.splitlines()
    assert done.stdout == "out\n"
    assert len(lines) <= 44 and max(map(len, lines)) <= 80
    for words in ("overview: ", "CPUs busy", "minor faults", " burn ", " sleep", "assay profile, "):
        assert words in done.stderr
    assert done.stderr.index("What to measure next") > done.stderr.index("By wait")


def test_options_before_the_program_need_no_name(assay, shapes):
    assay("-q", "-o", "result", "--", shapes, "split")
    report = assay.report("result")
    assert report["measurement"] == "overview"
    assert total(report, "time.cpu") >= 0.299
    assert total(report, "time.cpu") <= 1.05 * total(report, "time.wall")


@pytest.mark.parametrize(
    "scenario, advice",
    [("split", "assay annotate"), ("nap", "assay wait"), ("kernel", "assay traps")],
)
@statistical
def test_the_next_step_suits_the_program(assay, shapes, scenario, advice):
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100"]
    report = assay.measure("overview", *(copy if scenario == "kernel" else [shapes, scenario]))
    steps = [step.split(",")[0] for step in report["next"] if step.startswith("assay")]
    assert steps[0] == advice
