"""`assay traps` against known answers, and against the kernel's counts of a native run."""

import os
import subprocess

import pytest
from json_report import row_values

pytestmark = pytest.mark.engine


@pytest.mark.parametrize("refused", ["nothing", "ptrace"])
def test_known_answers(assay, program, confine, refused):
    confine(refused)
    result = assay.record("traps", program("traps.c"), "2").result
    functions = row_values(assay.report(result))
    assert functions["touch_table"]["faults.minor"] == 500
    assert functions["touch_block"]["faults.minor"] == 999
    assert functions["split_locks"]["split_locks"] == 2
    assert functions["denormals"]["fp.denormals"] >= 11

    data = row_values(assay.report(result, "data"))
    assert data["table"]["faults.minor"] == 500
    assert [it["faults.minor"] for name, it in data.items() if "touch_block" in name] == [999]

    calls = row_values(assay.report(result, "syscall"))
    assert (calls["getppid"]["syscalls"], calls["getppid"]["syscalls.errors"]) == (1000, 0)
    assert (calls["fchdir"]["syscalls"], calls["fchdir"]["syscalls.errors"]) == (30, 30)
    assert calls["clock_nanosleep"]["syscalls.time"] >= 0.1
    assert calls["clock_nanosleep"]["syscalls.switches"] >= 1
    assert row_values(assay.report(result, "signal"))["SIGUSR1"]["signals"] == 7


def test_totals_are_those_of_a_native_run(assay, program, tmp_path):
    process = subprocess.Popen([program("traps.c")], cwd=tmp_path)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    result = assay.record("traps", program("traps.c")).result
    totals = {name: it["value"] for name, it in assay.report(result)["totals"].items()}
    assert 1499 < totals["faults.minor"] <= usage.ru_minflt + 10
    assert totals["syscalls"] == assay.totals("count", program("traps.c"))["syscalls"]
    if usage.ru_majflt:
        assert row_values(assay.report(result, "data"))["cold"]["faults.major"] == 1


def test_faults_of_string_instructions(assay, program):
    functions = row_values(assay.measure("traps", program("strings.c", "-fno-ipa-cp")))
    assert [functions[name]["faults.minor"] for name in ("fill", "copy_downwards", "scan")] == [
        101, 400, 50]


def test_a_page_faults_again_once_its_file_has_lost_it(assay, program):
    truncates = program("truncates.c")
    native = dict(map(str.split, subprocess.check_output([truncates], text=True).splitlines()))
    functions = row_values(assay.measure("traps", truncates))
    assert len(native) == 5
    for name, faults in native.items():
        assert functions[name]["faults.minor"] == int(faults) > 0, name


def test_children_and_a_fatal_signal(assay):
    script = "/bin/true; kill -SEGV $$"
    result = assay.record("traps", "sh", "-c", script, status=139).result
    assert row_values(assay.report(result, "syscall"))["execve"]["syscalls"] == 1
    assert row_values(assay.report(result, "signal"))["SIGSEGV"]["signals"] == 1


def test_system_calls_over_time(assay, program):
    options = ["--set", "syscalls,syscalls.errors,signals", "-I", "10ms"]
    report = assay.measure("trace", program("traps.c"), options=options, by="interval")
    assert sum(row["values"]["signals"] for row in report["rows"]) == 7
    assert max(row["values"]["syscalls"] for row in report["rows"]) > 0
