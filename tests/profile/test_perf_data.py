"""assay import of perf.data, against perf's own reading of the same file."""

import collections
import contextlib
import json
import os
import platform
import pty
import random
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from json_report import findings, total
from patience import first_with
from sampled import PROGRAMS, share, share_of_stacks


@pytest.fixture
def record(kernel_samples, tmp_path, monkeypatch):
    """record(options, program, ...) runs perf record, without its cache of binaries."""
    monkeypatch.setenv("HOME", str(tmp_path))

    def run(options, *command):
        path = tmp_path / "perf.data"
        words = ["perf", "record", "-q", "-N", "-F", "2000", *options.split()]
        words += ["--user-callchains"]  # newer kernels keep their own from users who are not root
        # To end its watch for BPF takes perf a second, so only its default forms keep that.
        words += [] if options in ("", "-o -") else ["--no-bpf-event"]
        words += [] if " -e " in f" {options}" else ["-e", "cpu-clock:u"]
        words += ["--", *map(str, command)]
        with open(path if "-o -" in options else os.devnull, "wb") as out:
            subprocess.run(words, cwd=tmp_path, stdout=out, check=True)
        return path

    return run


def imported(assay, path, by="function"):
    assay("import", path, "-q", "--force", "-o", "imported")
    return assay.report("imported", by)


def samples_by(report, field, event):
    column = f"{event}.samples" if f"{event}.samples" in report["columns"] else "samples"
    counts = collections.Counter()
    for row in report["rows"]:
        counts[row[field]] += row["values"][column]
    return +counts


def perf_script(path):
    """(event, period, function) for each sample."""
    command = ["perf", "script", "-G", "-i", path, "-F", "period,event,ip,sym"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    fields = [line.split(None, 3) for line in lines]
    return [(event[:-1], int(period), symbol) for period, event, _, symbol in fields]


def test_recordings_from_other_machines(assay, shared):
    paths = sorted((shared / "recordings/perf-data").glob("*.data"))
    assert paths
    for path in paths:
        expected = json.loads(path.with_suffix(".data.expected.json").read_text())
        report = imported(assay, path, "module")
        events = [(it["name"], it["samples"], it["value"]) for it in report["events"]]
        assert events == [tuple(event.values()) for event in expected["events"]], path
        assert total(report, "samples") == expected["total_samples"]
        assert samples_by(report, "module", events[0][0]) == expected["first_event_dso_samples"]
        assert "file-cut" not in findings(report)
        for row in assay.report("imported")["rows"]:
            assert row["function"].startswith(("[", f"{row['module']}+0x")), path


def test_weights_and_branches_from_other_machines(assay, shared):
    for name, field, quantity in [
        ("load-latency", "weight", "samples.weight"),
        ("branch-stack", "brstack", "branches.recorded"),
    ]:
        path = shared / f"recordings/perf-data/{name}.data"
        command = ["perf", "script", "-f", "-i", path, "-F", field]
        words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        branches = [word for word in words if "/" in word and not word.startswith("0x0/")]
        report = imported(assay, path)
        assert total(report, quantity) == (len(branches) or sum(map(int, words)))
    assert total(report, "branches.recorded_misses") == sum("/M/" in word for word in branches)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-z",
        "-o -",
        "-z -o -",
        "-z -m 4 --call-graph dwarf,4096",
        "--buildid-mmap",
        "--threads",
        "--threads -z",
        "-e cpu-clock:u,page-faults:u",
        "-e {cpu-clock:u,task-clock:u}",
        "-e {cpu-clock:u,page-faults:u}:S",
    ],
)
def test_each_form_reads_as_perf_reads_it(assay, record, shapes, options):
    samples = first_with(  # perf loses samples while it is held up
        lambda it: sum("cpu-clock" in name and symbol == "burn" for name, _, symbol in it) > 50,
        lambda: perf_script(record(options, shapes, "split" if ":S" in options else "family", 0.1)))
    report = imported(assay, "perf.data")
    assert len(samples) == total(report, "samples") > 50
    assert "file-cut" not in findings(report)
    for event in report["events"]:
        own = [period for name, period, _ in samples if name == event["name"]]
        assert (event["samples"], event["value"]) == (len(own), sum(own))
    first = report["events"][0]["name"]
    in_burn = sum(name == first and symbol == "burn" for name, _, symbol in samples)
    assert samples_by(report, "function", first)["burn"] == in_burn > 25


def test_a_pipe_on_standard_input(assay, record, shapes):
    data = record("-o -", shapes, "split", 0.1).read_bytes()
    assay("import", "-q", "-o", "imported", input=data, text=False)
    assert share(assay.report("imported"), "samples", function="burn") > 0.8


@pytest.mark.parametrize("options", ["--call-graph dwarf", "-z --call-graph dwarf"])
def test_dwarf_stacks(assay, record, shapes, options):
    stacks = imported(assay, record(options, shapes, "signal", 0.1), "stack")
    assert share_of_stacks(stacks, "_start", "interrupted", "handler", "burn", "inner_inline") > 0.8
    stacks = imported(assay, record(options, shapes, "deep", 0.1), "stack")
    assert share_of_stacks(stacks, "[cut]", "recurse", "burn") > 0.8
    assert "deeper" in findings(stacks)["stacks-cut"]["text"]


def test_call_chains(assay, record, compile_program):
    program = compile_program(PROGRAMS / "shapes.c", "-O0", "-fno-omit-frame-pointer")
    report = imported(assay, record("-g", program, "recursion", 0.1), "stack")
    assert share_of_stacks(report, "main", *["recurse"] * 21, "burn") > 0.8
    assert 0.8 < share(assay.report("imported"), "samples.inclusive", function="recurse") <= 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")
def test_generated_code_in_a_recording_of_this_machine(assay, record, shapes):
    report = imported(assay, record("", shapes, "dump", 0.1))
    assert report["rows"][0]["function"] == "from jitdump"


@pytest.mark.parametrize("other", ["", "cpu-clock/period=20000/u,"], ids=["alone", "with a clock"])
def test_data_addresses(assay, record, shapes, other):
    recording = record(f"-d -e {other}page-faults/period=1/u", shapes, "table")
    report = imported(assay, recording, "data")
    assert report["rows"][0]["data"] == "big_table"
    assert report["rows"][0]["values"]["samples"] > 2


@pytest.mark.parametrize("options", ["", "-z", "-o -"])
@pytest.mark.parametrize("change", ["removed", "replaced", "overwritten"])
def test_another_build_gives_no_names(assay, record, shapes, compile_program, options, change):
    program = assay.directory / "program"
    shutil.copy(shapes, program)
    path = record(options, program, "split", 0.05)
    other = compile_program(PROGRAMS / "shapes.c", "-O0")
    if change != "overwritten":
        program.unlink()
    if change != "removed":
        shutil.copy(other, program)
    report = imported(assay, path)
    names = [row["function"] for row in report["rows"] if row["module"] == "program"]
    assert names and all(name.startswith("program+0x") for name in names)
    assert "module-unnamed" in findings(report)


@pytest.mark.parametrize("options", ["-g", "-z", "-o -"])
def test_a_cut_file_gives_what_it_holds_or_is_refused(assay, record, shapes, options):
    data = record(options, shapes, "split", 0.3).read_bytes()
    whole = total(imported(assay, "perf.data"), "samples")
    counts = []
    for size in [9, 17, 110, 300, *(len(data) * part // 8 | 1 for part in range(1, 8))]:
        (assay.directory / "cut").write_bytes(data[:size])
        done = assay("import", "cut", "-q", "--force", "-o", "imported", status=None)
        if done.returncode:
            assert done.returncode == 2 and "cut or damaged" in done.stderr and not counts
        else:
            report = assay.report("imported")
            assert findings(report)["file-cut"]["severity"] == "warning"
            counts.append(total(report, "samples"))
    assert counts == sorted(counts) and 0 < counts[-1] <= whole


def test_a_recording_that_perf_never_completed(assay, record, shapes):
    data = bytearray(record("", shapes, "split", 0.1).read_bytes())
    whole = total(imported(assay, "perf.data"), "samples")
    end = int.from_bytes(data[40:48], "little") + int.from_bytes(data[48:56], "little")
    data[48:56] = bytes(8)
    (assay.directory / "cut").write_bytes(data[:end])
    report = imported(assay, "cut")
    assert total(report, "samples") == whole and "file-cut" in findings(report)


def test_an_event_name_stays_text(assay, record, shapes):
    path = record("-e page-faults/name=abcdefghij/u", shapes, "table")
    path.write_bytes(path.read_bytes().replace(b"abcdefghij", b'="\x1b[2J\\\xff,x'))
    assert '="\x1b[2J\\\ufffd,x' in imported(assay, path)["rows"][0]["values"]
    assert "\x1b" not in assay("report", "imported").stdout


@pytest.mark.parametrize("options", ["--call-graph dwarf,512", "-z -g -d", "-o -"])
def test_damage_never_crashes(assay, record, shapes, options):
    data = record(options, shapes, "family", 0.02).read_bytes()
    chance = random.Random(options)
    for _ in range(25):
        damaged = bytearray(data)
        for _ in range(chance.choice([1, 4, 40])):
            position = chance.randrange(8, chance.choice([400, len(data)]))
            damaged[position] = chance.choice([0, 0xFF, chance.randrange(256)])
        (assay.directory / "damaged").write_bytes(damaged)
        done = assay("import", "damaged", "--force", "-o", "imported", status=None)
        assert done.returncode == 0 or (done.returncode == 2 and done.stderr.startswith("assay: "))


def test_a_long_import_shows_progress_on_a_terminal(assay, record, shapes):
    """The import is stopped for a second, so that it is a long one on any machine."""
    data = record("-o -", shapes, "split", 0.02).read_bytes()
    (assay.directory / "long").write_bytes(data + struct.pack("IHH", 68, 0, 8) * 8_000_000)

    def bytes_read(pid):
        return int(Path(f"/proc/{pid}/io").read_text().split()[1])

    def stop_an_import():
        """Returns its terminal, or None if the stop came too late."""
        pid, terminal = pty.fork()
        if not pid:
            os.chdir(assay.directory)
            os.execve(assay.path, ["assay", "import", "-q", "long"], os.environ | {"TERM": "xterm"})
        while bytes_read(pid) < 1 << 20:
            pass
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.7)
        is_midway = bytes_read(pid) < 32 << 20
        os.kill(pid, signal.SIGCONT)
        assert os.waitpid(pid, 0)[1] == 0
        return terminal if is_midway else os.close(terminal)

    terminal = first_with(bool, stop_an_import)
    shown = b""
    with contextlib.suppress(OSError):  # a terminal ends in EIO
        while part := os.read(terminal, 1 << 16):
            shown += part
    os.close(terminal)
    assert b"reading samples, " in shown and shown.endswith(b"\r\x1b[K")


USER, GUEST_KERNEL = 2, 4
SAMPLE_TIME, SAMPLE_READ, SAMPLE_CALLCHAIN, SAMPLE_BRANCHES = 1 << 2, 1 << 4, 1 << 5, 1 << 11


def piped(assay, fields, records, inherit=False, branch_fields=0, config=2):
    """Imports a pipe of one event, whose id is 7 and whose samples start with ip, pid and tid."""
    attr = struct.pack("IIQQQQQ24xQ", 1, 80, config, 1, 3 | fields, 4, inherit << 1,
                       branch_fields)
    data = b"PERFILE2" + struct.pack("Q", 16)
    for kind, misc, body in [(64, 0, attr + struct.pack("Q", 7)), *records]:
        data += struct.pack("IHH", kind, misc, 8 + len(body)) + body
    (assay.directory / "piped").write_bytes(data)
    return imported(assay, "piped", "stack" if fields & SAMPLE_CALLCHAIN else "module")


def sample(misc, tid, *words):
    return 9, misc, struct.pack(f"QII{len(words)}Q", 0xFFFFFFFF81000000, 1, tid, *words)


def test_inherited_counters_count_by_thread(assay):
    readings = [(1, 100), (2, 10), (1, 150), (2, 30)]
    samples = [sample(USER, tid, value, 7) for tid, value in readings]
    assert piped(assay, SAMPLE_READ, samples, inherit=True)["events"][0]["value"] == 180


@pytest.mark.parametrize("config, period", [(0, 10_000), (1, 10_000), (2, 1)],
                         ids=["cpu-clock", "task-clock", "page-faults"])
def test_a_clock_has_a_shortest_period(assay, config, period):
    assert piped(assay, 0, [sample(USER, 1)] * 3, config=config)["events"][0]["value"] == 3 * period


def test_a_guests_code_is_not_the_hosts_and_a_filters_drops_are_not_losses(assay):
    report = piped(assay, 0, [sample(GUEST_KERNEL, 1), (13, 1 << 15, struct.pack("Q", 99))])
    assert report["rows"][0]["module"] == "[other machine]" and not total(report, "samples.lost")


def test_a_chain_that_goes_on_in_a_later_record_is_cut(assay):
    kernel, deferred = 2**64 - 128, 2**64 - 640
    chain = sample(1, 1, 4, kernel, 0xFFFFFFFF81000000, deferred, 12345)
    (row,) = piped(assay, SAMPLE_CALLCHAIN, [chain])["rows"]
    assert row["stack"].startswith("[cut];") and row["stack"].count(";") == 1


def mapping(path, identity=bytes(24), misc=USER, start=0x10000, pid=1):
    """An MMAP2 record of the whole file as code."""
    name = os.fsencode(path).ljust(len(os.fsencode(path)) // 8 * 8 + 8, b"\0")
    return 10, misc, struct.pack("IIQQQ24sII", pid, pid, start, 1 << 20, 0, identity, 5, 2) + name


def user_sample(address, pid=1):
    return 9, USER, struct.pack("QII", address, pid, pid)


def sample_in(program, function):
    symbols = subprocess.check_output(["nm", program], text=True).splitlines()
    (address,) = [int(line.split()[0], 16) for line in symbols if line.endswith(f" {function}")]
    return user_sample(0x10000 + address)


def names(assay, records):
    piped(assay, 0, records)
    return [row["function"] for row in assay.report("imported")["rows"]]


def test_a_fork_stays_in_its_place_where_samples_have_no_times(assay):
    fork = 7, USER, struct.pack("IIIIQ", 2, 1, 2, 1, 12345)
    report = piped(assay, 0, [mapping("/parent"), fork, user_sample(0x10000, pid=2)])
    assert report["rows"][0]["module"].endswith("parent")


def test_an_inode_is_not_taken_for_a_build_id_because_of_another_events_flag(assay, shapes):
    host = 80, 0, struct.pack("QI68s", 3, 68, platform.node().encode())
    identity = struct.pack("IIQQ", 8, 1, shapes.stat().st_ino, 0)
    flagged = mapping(shapes, identity, USER | 1 << 14)
    assert names(assay, [host, flagged, sample_in(shapes, "burn")]) == ["burn"]


def test_a_guests_build_ids_are_not_the_hosts(assay, shapes):
    def listed(misc, build_id):
        return 67, misc, struct.pack("I24s4096s", 0, build_id, os.fsencode(shapes))

    notes = subprocess.check_output(["readelf", "-n", shapes], text=True)
    own = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
    records = [listed(USER, own), listed(5, b"x" * 20), mapping(shapes), sample_in(shapes, "burn")]
    assert names(assay, records) == ["burn"]


def test_a_32_bit_process_does_not_have_our_vdso(assay):
    report = piped(assay, 0, [mapping("[vdso]", start=0xF7000000), user_sample(0xF7000800)])
    assert report["rows"][0]["module"] == "[vdso32]"


def test_the_sums_of_off_cpu_time_do_not_lengthen_the_run(assay):
    samples = [sample(USER, 1, time) for time in (10**9, 3 * 10**9, 2**64 - 2**32)]
    assert total(piped(assay, SAMPLE_TIME, samples), "time.wall") == 2


def test_a_sample_without_branches_has_no_index_of_them(assay):
    report = piped(assay, SAMPLE_BRANCHES, [sample(USER, 1, 0)], branch_fields=1 << 17)
    assert total(report, "samples") == 1
