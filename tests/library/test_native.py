"""What is particular to native runs: the handover, samples, and the library's own cost."""

import os
import shutil
import subprocess
import sys

import pytest
from patience import statistical
from region_rows import complaints_of, entries_of, rows_of


def test_the_program_is_handed_nothing(assay):
    command = ["sh", "-c", "env | grep -v '^_='; ls /proc/$$/fd; cat /proc/$$/limits"]
    native = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL,
                            cwd=assay.directory)
    assert assay.record("profile", *command).stdout == native.stdout


def test_regions_are_found_behind_launchers(assay, program):
    launcher = "import subprocess, sys; subprocess.run(sys.argv[1:], env={}, close_fds=True)"
    command = [sys.executable, "-c", launcher, "/bin/sh", "-c", '"$0" nested; "$0" nested', program]
    assert entries_of(assay.measure("overview", *command, by="region")) == {"outer": 2, "inner": 20}


def findings_of(report):
    return [it["id"] for it in report["findings"] if it["id"].startswith("regions-")]


@pytest.fixture
def confined(sanitizers):
    command = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if sanitizers or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("namespaces are not allowed here, or not with LeakSanitizer")
    return command


def test_regions_are_found_in_another_namespace(assay, program, confined):
    report = assay.measure("profile", *confined, program, "nested", by="region")
    assert entries_of(report) == {"outer": 1, "inner": 10}
    assert findings_of(report) == ["regions-unsampled"]


def test_regions_that_are_out_of_reach_are_missed_aloud(assay, program, confined):
    report = assay.measure("profile", *confined, "sh", "-c", f"{program} sampled")
    assert findings_of(report) == ["regions-unreached"]


def test_a_process_out_of_reach_is_missed_beside_one_within_it(assay, program, confined):
    near = f"{program} nested; {program} nested"
    assert findings_of(assay.measure("profile", "sh", "-c", near)) == []
    report = assay.measure("profile", "sh", "-c", f"{near}; {' '.join(confined)} {program} nested")
    missed, = (it["text"] for it in report["findings"] if it["id"] == "regions-unreached")
    assert missed.startswith(f"1 of the 3 processes that use libassay ({program.name})")


@pytest.fixture
def whole_program(compile_program, build_tree, sanitizers):
    """Has the library in it, so that another user can run it from a descriptor."""
    if os.geteuid() or sanitizers:
        pytest.skip("needs root, and a build without LeakSanitizer")
    code = """#include <assay.h>
              #include <fcntl.h>
              int main(void)
              {
                  assay_region_begin("whole");
                  assay_region_end("whole");
                  return fcntl(40, F_GETFD) >= 0;
              }"""
    return compile_program(code, f"-I{build_tree}/include", f"{build_tree}/lib/libassay.a", "-s",
                           "-Wl,--gc-sections")


def test_regions_are_found_under_another_user(assay, whole_program):
    with open(whole_program) as file:
        command = ["setpriv", "--reuid=65534", f"/proc/self/fd/{file.fileno()}"]
        report = assay.measure("trace", *command, by="region", pass_fds=[file.fileno()])
    assert (entries_of(report), findings_of(report)) == ({"whole": 1}, [])


def test_regions_of_a_setuid_program_are_missed_aloud(assay, whole_program, tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("setuid has no effect here")
    copy = shutil.copy(whole_program, tmp_path)
    os.chown(copy, 65534, 65534)
    os.chmod(copy, 0o4755)
    assert findings_of(assay.measure("trace", copy, by="total")) == ["regions-unreached"]


def test_attaching_says_that_regions_are_missing(assay, build_tree, sanitizers):
    if sanitizers:
        pytest.skip("ASan must be the first library")
    preload = {"LD_PRELOAD": str(build_tree / "lib" / "libassay.so")}
    with subprocess.Popen(["/bin/sh", "-c", "echo; read line"], env=preload,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        assay("wait", "-p", running.pid, "--duration", "0.02", "-o", "r")
    assert findings_of(assay.report("r")) == ["regions-unreached"]


def test_taken_descriptors_do_not_hide_the_board(assay, program):
    script = f"{assay.path} overview -q -o r -- {program} nested 40</dev/null 41</dev/null"
    subprocess.run(["bash", "-c", script], cwd=assay.directory, check=True)
    assert entries_of(assay.report("r", "region")) == {"outer": 1, "inner": 10}


def test_a_full_board_is_reported(assay, program, sanitizers):
    if sanitizers:
        pytest.skip("ASan cannot run under a limit on address space")
    script = f"ulimit -f 1024; exec {assay.path} overview -q -o r -- sh -c "
    script += f"'for i in 1 2 3 4 5 6; do {program} names || exit; done'"
    subprocess.run(["bash", "-c", script], cwd=assay.directory, check=True)
    assert "ran out" in complaints_of(assay.report("r", "region"))[0]


def test_scribbling_on_the_board_is_survived(assay, program):
    scribble = """if 1:
        import mmap, os, random, subprocess, sys
        subprocess.run([sys.argv[1], "threads"])
        board = mmap.mmap(os.open(f"/proc/{os.getppid()}/fd/40", os.O_RDWR), 1 << 17)
        used = int.from_bytes(board[16:24], "little")
        random.seed(sys.argv[2])
        for at in random.choices(range(33024, min(used, len(board)), 8), k=400):
            value = random.choice([random.getrandbits(64), random.randrange(used) & -64])
            board[at:at + 8] = value.to_bytes(8, "little")
    """
    reports = []
    for seed in range(4):
        command = [sys.executable, "-c", scribble, program, seed]
        result = assay.record("profile", *command).result
        reports.append(assay("report", result, "--by", "region", status=None))
    assert {it.returncode for it in reports} <= {0, 1}
    assert any("wrote over" in it.stdout for it in reports)


@statistical
def test_samples_go_to_regions_and_pauses_have_none(assay, program):
    report = assay.measure("profile", program, "sampled", by="region")
    rows = rows_of(report)
    assert rows["busy"]["samples"] > 0.8 * report["totals"]["samples"]["value"]
    assert rows["asleep"]["time.wall"] >= 0.1


@statistical
def test_samples_tell_short_regions_apart(assay, program):
    rows = rows_of(assay.measure("profile", program, "fine", by="region", options=["-F", "4000"]))
    assert rows["three"]["samples"] > 1.3 * rows["one"]["samples"] > 0


@statistical
def test_waits_go_to_regions(assay, program):
    rows = rows_of(assay.measure("wait", program, "sampled", by="region"))
    assert rows["asleep"]["time.waiting"] > rows["busy"]["time.waiting"]


def test_the_librarys_cost_is_taken_off(assay, program):
    row = rows_of(assay.measure("overview", program, "empty", by="region"))["empty"]
    assert 0 <= row["time.wall.corrected"] < row["time.wall"]


def test_marks_share_out_the_time(assay, program):
    result = assay.record("overview", program, "marks").result
    marks = assay.report(result, "mark")
    assert entries_of(marks, "mark") == {"start": 1, "short": 3, "long": 3}
    between = sum(row["time.wall"] for row in rows_of(marks, "mark").values() if row["calls"] == 3)
    assert 0 < between < rows_of(assay.report(result, "region"))["outer"]["time.wall"]


def test_other_tables_get_no_row_from_regions(assay, program):
    report = assay.measure("profile", program, "sampled", by="function")
    assert "calls" not in report["columns"]
    assert all(any(row["values"].values()) for row in report["rows"])


def test_events_go_to_regions_and_pauses_have_none(assay, program, counters, sanitizers):
    options = ["-e", "page-faults"]
    report = assay.measure("trace", program, "faults", by="region", options=options)
    faults = {name: row["event:page-faults"] for name, row in rows_of(report).items()}
    assert faults == pytest.approx({"outer": 100, "inner": 300}, abs=60 if sanitizers else 4)
    total = report["events"][0]["value"]
    assert sum(row["values"]["event:page-faults"] for row in report["rows"]) == total
    assert 400 < total <= report["totals"]["faults.minor"]["value"] - 3000


def test_a_program_may_close_the_counters(assay, program, counters):
    options = ["-e", "page-faults"]
    report = assay.measure("trace", program, "closes", by="region", options=options)
    assert entries_of(report) == {"outer": 2, "inner": 20}
    rows = [row["values"] for row in report["rows"]]
    counts = [values["event:page-faults"] for values in rows if values["calls"]]
    assert counts == [None, None] and complaints_of(report)


def test_what_regions_do_not_have_is_not_zero(assay, program):
    report = assay.measure("trace", program, "faults", by="region", options=["-e", "task-clock"])
    assert rows_of(report)["inner"]["faults.minor"] is None
