"""--timed runs the program twice, and the user sees one run."""

import os
import pty
import random
import select

import pytest

pytestmark = pytest.mark.engine

LOG_INPUT = ["sh", "-c", "cksum | tee -a log"]


def timed(assay, *command, **run):
    done = assay.record("count", *command, options=["--timed"], **run)
    return done, assay.report(done.result)


def is_timed(report):
    return report["settings"].get("timed") == "yes"


def test_without_it_the_program_runs_once_and_rates_are_bounds(assay):
    report = assay.measure("count", "sh", "-c", "echo ran >>log")
    assert (assay.directory / "log").read_text() == "ran\n"
    assert "engine's cost" in report["totals"]["time.wall"]["note"]
    assert report["metrics"]["instructions.per_second"]["lower_bound"]


def test_rates_are_true_and_output_appears_once(assay):
    done, report = timed(assay, "sh", "-c", "echo out; echo error >&2; echo ran >>log")
    assert (done.stdout, done.stderr) == ("out\n", "error\n")
    assert (assay.directory / "log").read_text() == "ran\nran\n"
    totals = report["totals"]
    assert "note" not in totals["time.wall"]
    assert report["metrics"]["instructions.per_second"] == {
        "value": pytest.approx(totals["instructions"]["value"] / totals["time.wall"]["value"]),
        "unit": "instructions/s", "source": "os"}


def test_both_runs_read_the_same_pipe(assay):
    done, report = timed(assay, *LOG_INPUT, input=random.Random(1).randbytes(300_000).hex())
    assert done.stdout.split()[1] == "600000"
    assert (assay.directory / "log").read_text() == done.stdout * 2
    assert is_timed(report)


def test_both_runs_read_a_file_from_the_same_offset(assay):
    (assay.directory / "input").write_text("skip these words")
    with open(assay.directory / "input", "rb", buffering=0) as file:
        file.seek(5)
        done, _ = timed(assay, *LOG_INPUT, stdin=file)
    assert done.stdout.split()[1] == "11"
    assert (assay.directory / "log").read_text() == done.stdout * 2


def test_what_the_program_does_not_read_stays_in_an_open_pipe(assay):
    reader, writer = os.pipe()
    os.write(writer, b"first\nsecond\n")
    timed(assay, "sh", "-c", "read line; echo $line >>log", stdin=reader)
    os.close(writer)
    assert os.read(reader, 100) == b"second\n"
    assert (assay.directory / "log").read_text() == "first\nfirst\n"
    os.close(reader)


@pytest.mark.parametrize("script, expected", [("true", True), ("read line; true", False)])
def test_input_from_a_terminal_cannot_be_replayed(assay, script, expected):
    terminal, far_end = pty.openpty()
    os.write(terminal, b"typed\n")
    select.select([far_end], [], [])  # the kernel passes it on later
    _, report = timed(assay, "sh", "-c", script, stdin=far_end)
    os.close(terminal)
    os.close(far_end)
    assert is_timed(report) == expected


def test_a_second_run_that_ends_differently_is_not_believed(assay):
    _, report = timed(assay, "mkdir", "once")
    assert not is_timed(report)
    assert "engine's cost" in report["totals"]["time.wall"]["note"]
    assert [finding["id"] for finding in report["findings"]] == ["not-timed"]


def test_a_run_that_was_cut_short_is_not_repeated(assay):
    timed(assay, "sh", "-c", "echo ran >>log; kill $$", status=143)
    assert (assay.directory / "log").read_text() == "ran\n"
