"""Under any limit, a command does its work or names the limit, and harms no earlier result."""

import contextlib
import functools
import json
import os
import resource
import signal
import subprocess

import pytest
from json_report import findings, total
from patience import first_with
from situations import EVERYTHING, MEASUREMENTS, READERS, SAVERS, assert_explained, without_rights

KIB, MIB = 1 << 10, 1 << 20


def is_fit(assay, kind, done):
    """A sampler that stops the program sees nothing of it while it is itself held up."""
    if kind != "sampler" or done.returncode:
        return True
    report = assay.report("out")
    return total(report, "samples") > 2 or "files-unread" in findings(report)


def judge(assay, kind, attempt, *words, **limits):
    """Returns whether it worked."""
    done = first_with(lambda it: is_fit(assay, kind, it), lambda: attempt(limits=limits))
    if done.returncode == 127 and "AS" in limits:  # from the loader, ours or the program's
        return False
    if done.returncode:
        assert_explained(done, *words)
        return False
    if kind in READERS:
        assert done.stdout
        return True
    report = assay.report("out")
    found = findings(report)
    if kind in ("sampler", "engine") and "files-unread" not in found:
        assert "spin" in [row["function"] for row in report["rows"]]
    assert "module-unnamed" not in found or "files-unread" in found
    return True


@pytest.mark.slow  # the sanitizers need descriptors and address space of their own
@pytest.mark.parametrize("kind", EVERYTHING)
def test_few_descriptors(assay, attempt, kind):
    worked = [judge(assay, kind, attempt, "ulimit -n", "ulimit -Hn", NOFILE=limit)
              for limit in (4, 5, 11, 29)]
    assert worked[-1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", EVERYTHING)
def test_a_small_stack(assay, attempt, kind):
    worked = [judge(assay, kind, attempt, "ulimit -s", STACK=limit * KIB) for limit in (40, 256)]
    assert worked[-1]


def test_counters_leave_some_descriptors(assay, software_events):
    events = ",".join(["task-clock", "page-faults", "cpu-clock", "minor-faults", "major-faults"])
    script = "import os, sys, threading as t\n" \
             "[t.Thread(target=os.read, args=(0, 1)).start() for _ in range(40)]\n" \
             "print(flush=True); os.read(0, 1); os._exit(0)"
    with subprocess.Popen(["/usr/bin/python3", "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, preexec_fn=without_rights()) as crowd:
        crowd.stdout.readline()
        assay("count", "-e", events, "-p", crowd.pid, "--duration", "0.01", "-o", "out",
              preexec_fn=without_rights(NOFILE=64))
    report = assay.report("out", "total")
    assert report["processor"]
    assert [it["value"] for it in report["events"]] == [None] * 5
    assert "too many open files" in json.dumps(report["events"])


@pytest.mark.slow
@pytest.mark.parametrize("kind", EVERYTHING)
def test_little_address_space(assay, attempt, kind):
    worked = [judge(assay, kind, attempt, "ulimit -v", AS=limit * MIB)
              for limit in (11, 12, 13, 15, 20, 1024)]
    assert worked[-1]


@pytest.mark.slow
@pytest.mark.engine
@pytest.mark.parametrize("kind", ["model"])
def test_a_stack_limit_beyond_all_memory(assay, attempt, kind):
    assert judge(assay, kind, attempt, STACK=1 << 42)


@pytest.mark.parametrize("kind", [*SAVERS, "check"])
def test_a_limit_on_file_size(assay, attempt, kind, tmp_path):
    (tmp_path / "out").write_text("precious")
    assert_explained(attempt(limits=dict(FSIZE=40 * KIB)), "ulimit -f")
    assert (tmp_path / "out").read_text() == "precious"
    judge(assay, kind, attempt, "ulimit -f", "ulimit -S -f", FSIZE=64 * KIB)


def test_no_room_for_the_input_of_repeats(assay):
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (MIB, MIB))
    done = subprocess.run([assay.path, "overview", "-r", "2", "wc"], input="x" * 2 * MIB, text=True,
                          cwd=assay.directory, capture_output=True, preexec_fn=limit)
    assert_explained(done, "no room to keep its input")


@pytest.mark.parametrize("kind", ["sampler", "wait", "counters"])
def test_no_locked_memory(assay, attempt, kind, environment):
    """Other runs take what each user may lock besides."""
    hold = [assay.path, "profile", "-q", "--", "sh", "-c", "echo; read line"]
    with contextlib.ExitStack() as others:
        for _ in range(3):
            other = others.enter_context(subprocess.Popen(
                hold, cwd=assay.directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                preexec_fn=without_rights()))
            other.stdout.readline()
        assert judge(assay, kind, attempt, MEMLOCK=0)


@pytest.fixture(scope="session")
def in_namespace():
    command = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*command, "mount", "-t", "tmpfs", "none", "/mnt"],
                      capture_output=True).returncode:
        pytest.skip("cannot mount a file system here")
    return command


@pytest.mark.parametrize("command, room", [
    *[([*words, "--", "true", "long" * 20_000], room)
      for name, words in MEASUREMENTS.items() if name != "counters" for room in (8, 72)],
    (["import", "-"], 8),
])
def test_a_full_disk(assay, in_namespace, tmp_path, command, room):
    (tmp_path / "disk").mkdir()
    script = f'mount -t tmpfs -o size={room}k none disk; cd disk; echo precious >out; "$@"; ' \
             'status=$?; ls -A; cat out; exit $status'
    done = subprocess.run([*in_namespace, "sh", "-c", script, "sh", assay.path, command[0],
                           "--force", "-o", "out", *command[1:]],
                          cwd=tmp_path, capture_output=True, text=True, input="")
    assert_explained(done, "No space left")
    assert done.stdout == "out\nprecious\n"


@pytest.mark.parametrize("kind", EVERYTHING)
def test_output_that_goes_nowhere(assay, attempt, kind):
    reading, writing = os.pipe()
    os.close(reading)
    with open("/dev/full", "w") as full, open(writing, "w") as closed:
        if kind in MEASUREMENTS:
            assert [attempt(stderr=it).returncode for it in (full, closed)] == [0, 0]
        else:
            assert_explained(attempt(stdout=full), "No space left")
            assert attempt(stdout=closed).returncode == -signal.SIGPIPE
    if kind in SAVERS:
        assay.report("out")


@pytest.mark.parametrize("kind", EVERYTHING)
def test_a_read_only_directory_and_no_home(attempt, environment, kind, tmp_path_factory, tmp_path):
    bare = {name: text for name, text in environment.items()
            if name.startswith(("ASSAY", "MOCK", "LD_", "ASAN"))} | {"TMPDIR": "/nowhere"}
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "out"
    tmp_path.chmod(0o555)
    if kind in SAVERS:
        done = attempt(output=[], env=bare)
        assert_explained(done, "Permission denied")
        assert done.stdout == ""
    assert attempt(output=["-o", elsewhere], env=bare).returncode == 0
    assert elsewhere.exists() == (kind in SAVERS)
