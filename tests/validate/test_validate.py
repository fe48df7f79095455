"""What validate finds on any machine. Timings are never judged: only their form is."""

import json
import os
import pty
import subprocess

import pytest

pytestmark = pytest.mark.engine
SPINNER = "int main(void) { for (volatile int i = 0; i < 1000000; i++); }"


def findings(assay, *options, measurement="count"):
    report = assay.measure(measurement, "true", options=["--exact", *options])
    return {it["id"]: it for it in report["findings"]}


@pytest.mark.slow
def test_the_whole_validation_on_a_terminal(assay):
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", "--wait", assay.path, "validate", "--format", "json"]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE,
                          env=os.environ | {"TERM": "xterm"}, timeout=300)
    os.write(theirs, b".")
    assert b"#" in os.read(ours, 1 << 16), "a progress bar"
    document = json.loads(done.stdout)
    assert done.returncode == (document["failures"] > 0)

    def verdicts(source):
        return {it["name"]: it["verdict"] for it in document["verdicts"] if it["source"] == source}

    exact = verdicts("exact")
    assert set(exact.values()) == {"exact"}
    assert {"instructions", "loads", "fp.ops", "fp.denormals", "fp.ops_per_byte"} <= set(exact)
    models = verdicts("modelled")
    for name in "branches.misses", "l1d.misses", "dtlb.l1_misses", "dtlb.l2_misses":
        assert models[name] in ("exact", "within"), name
    caches, tlbs = document["curves"]
    assert [knee["level"] for knee in tlbs["knees"]] == ["dtlb1", "dtlb2"]
    assert all(it["latency_ns"] > 0 < it["bytes_per_second"] for it in caches["points"])


def test_known_counts_and_whole_metrics(validate):
    found = validate("Instructions,fp.ops_per_instruction", status=None)["by"]
    trials = {it["kernel"]: it for it in found["exact", "instructions"]["trials"]}
    assert trials["add"]["measured"] == trials["add"]["expected"] == 34 * 8192
    trials = {it["kernel"]: it for it in found["exact", "fp.ops_per_instruction"]["trials"]}
    assert trials["fp_single128"]["measured"] == pytest.approx(32 * 4 / 34)
    assert found["exact", "fp.ops_per_instruction"]["verdict"] == "exact"


@pytest.mark.parametrize("answer, text", [
    ("load:loads=40", "undercounts by 20% on kernel load"),
    (" Load : loads = 10..16", "overcounts by 100% on kernel load"),
])
def test_a_wrong_expectation_fails_and_is_not_kept(validate, own_cache, answer, text):
    found = validate("loads", "--expect", answer, status=1)["by"]["exact", "loads"]
    assert (found["text"], found["measured"]) == (text, 32 * 8192)
    assert not own_cache.exists()


def test_a_users_metric(validate, tmp_path):
    (tmp_path / "mine.ini").write_text("[metric traffic]\nformula = 2 * loads + stores\n")
    found = validate("--define", "mine.ini", "traffic", status=None)["by"]["exact", "traffic"]
    assert (found["verdict"], found["measured"]) == ("exact", 64 * 8192)


def test_page_faults(validate):
    found = validate("faults.minor", "minor-faults")["by"]
    assert found["os", "faults.minor"]["measured"] == pytest.approx(1000, abs=10)
    event = found["os", "minor-faults"]
    assert event["verdict"] == "unavailable" or event["measured"] == pytest.approx(1000, abs=10)


def test_the_models_knees_are_found_by_running_them(assay):
    lines = assay("validate", "dtlb.l1_misses", "--model", "dtlb1=16:16,dtlb2=512:8",
                  status=None).stdout.splitlines()
    assert [line.split()[1] for line in lines if line.startswith(("  dtlb1", "  dtlb2"))] == \
        ["16", "512"]
    assert sum(line.count("*") for line in lines if " | " in line) == 23, "a point for each size"


def test_later_reports_cite_kept_verdicts(assay, own_cache):
    assert "validated" not in findings(assay)
    assay("validate", "loads", "stores", status=None)
    assert "loads, stores (exact)" in findings(assay)["validated"]["text"]

    kept = own_cache.read_text()
    own_cache.write_text(kept.replace("verdict=exact", "verdict=overcounts")
                         .replace("text=exact", "text=overcounts by 20%"))
    failed = findings(assay)["validation-failed"]
    assert failed["severity"] == "warning" and "overcounts by 20%" in failed["text"]
    assert "overcounts" in assay("check", assay.record("count", "true").result).stdout

    for other in kept.replace("[", "[another-"), kept.replace("date=", "x="), "\xff[[":
        own_cache.write_text(other)
        assert not {"validated", "validation-failed"} & set(findings(assay))


def test_its_own_results_are_in_no_shared_directory(assay):
    done = assay("validate", "loads", env=os.environ | {"TMPDIR": "/nowhere"})
    assert "exact" in done.stdout


def test_a_cache_that_cannot_be_written(validate, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    document = validate("faults.minor")
    assert document["kept_in"] is None and "not-kept" in [it["id"] for it in document["findings"]]


def test_a_program_is_expected_to_give_the_engines_counts(validate, assay, compile_program):
    program = compile_program(SPINNER)
    found = validate("stores", "--", program, status=None)["by"]["hardware", "stores"]
    assert 1000000 < found["expected"] < 1100000


def test_both_runs_get_the_input(validate):
    document = validate("loads", "--", "cat", input="x" * 70000, status=None)
    text, = [it["text"] for it in document["findings"] if it["id"] == "runs-alike"]
    assert text.count("70000") == 2


def test_runs_that_differ_are_not_compared(validate):
    document = validate("loads", "--", "mkdir", "once")
    assert "runs-differ" in [it["id"] for it in document["findings"]]


@pytest.mark.parametrize("arguments, status, words", [
    (["instrctions"], 2, "did you mean 'instructions'"),
    (["--expect", "add"], 2, "KERNEL:QUANTITY=COUNT"),
    (["--expect", "add:loads=3..1"], 2, "cannot read '3..1'"),
    (["--expect", "add:loads=1,5"], 2, "cannot read '1,5'"),
    (["--expect", "ad:loads=1"], 2, "unknown kernel"),
    (["--model", "l9=1"], 2, "l9"),
    (["--"], 2, "no program"),
    (["r01c2", "--", "true"], 2, "no count to compare"),
    (["--", "no-such-program"], 127, "not found"),
])
def test_wrong_calls(assay, arguments, status, words):
    assert words in assay("validate", *arguments, status=status).stderr
