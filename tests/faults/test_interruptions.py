"""Ctrl-C at each stage, and many runs at once."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from situations import MEASUREMENTS, SAVERS, assert_explained


def start(assay, *arguments, **options):
    """In a group of its own, which gets a signal as a terminal's would."""
    defaults = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return subprocess.Popen([assay.path, *arguments], cwd=assay.directory, start_new_session=True,
                            **(defaults | options))


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_before_the_program_starts(assay, kind, environment, tmp_path):
    """The program's file is opened to be checked, and a lease holds that open up."""
    program = tmp_path / "program"
    program.write_text("#!/bin/sh\ntouch ran\n")
    program.chmod(0o755)
    holder = """import fcntl, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
fcntl.fcntl(file := open("program"), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(flush=True), signal.sigwait([signal.SIGIO]), print(flush=True), sys.stdin.read()"""
    with subprocess.Popen(["/usr/bin/python3", "-Sc", holder], cwd=tmp_path, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as lease:
        if not lease.stdout.readline():
            pytest.skip("this file system has no leases")
        run = start(assay, *MEASUREMENTS[kind], "-o", "out", "./program", env=environment)
        lease.stdout.readline()
        os.killpg(run.pid, signal.SIGINT)
    run.communicate(timeout=60)
    assert run.returncode == -signal.SIGINT
    assert os.listdir(tmp_path) == ["program"]


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_during_the_run_and_again_while_saving(assay, kind, environment):
    with start(assay, *MEASUREMENTS[kind], "-q", "-o", "out", "cat", env=environment) as run:
        run.stdin.write(b"\n"), run.stdin.flush(), run.stdout.readline()
        while run.poll() is None:
            os.killpg(run.pid, signal.SIGINT)
            time.sleep(0.001)
    report = assay.report("out")
    assert (report["cut_short"], report["exit_status"]) == (True, 130)


@pytest.mark.parametrize("kind", [it for it in MEASUREMENTS if it != "trace"])
def test_at_any_moment_of_repeats(assay, kind, environment, tmp_path):
    for delay in range(4):
        with start(assay, *MEASUREMENTS[kind], "-q", "-r", "10000", "--force", "-o", "out", "echo",
                   env=environment, stdin=subprocess.DEVNULL) as run:
            run.stdout.readline(), run.stdout.readline()
            time.sleep(delay * 0.0013)
            os.killpg(run.pid, signal.SIGINT)
            assert len(run.stdout.read()) < 9000
        report = assay.report("out", "run")
        assert "cut-short" in [it["id"] for it in report["findings"]]
        (tmp_path / "out").unlink()


def test_while_importing(assay, tmp_path):
    (tmp_path / "out").write_text("precious")
    with start(assay, "import", "--force", "-o", "out", env={"TMPDIR": str(tmp_path)}) as run:
        run.stdin.write(b"a line\n" * 100_000), run.stdin.flush()
        os.killpg(run.pid, signal.SIGINT)
    assert run.returncode == -signal.SIGINT
    assert os.listdir(tmp_path) == ["out"] and (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize("kind", SAVERS)
@pytest.mark.parametrize("output", [[], ["-o", "out"], ["--force", "-o", "out"]])
def test_many_at_once(assay, attempt, output, tmp_path):
    before = set(tmp_path.iterdir())
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(
            lambda _: attempt(["-q", *output], ["true"], preexec_fn=None), range(4)))
    made = [it for it in tmp_path.rglob("*") if it.is_file() and it not in before]
    for done in runs:
        if done.returncode:
            assert "--force" not in output
            assert_explained(done, "exists already", "appeared during the run")
    unstarted = sum("exists already" in done.stderr for done in runs)
    assert len(made) == (1 if "--force" in output else 4 - unstarted)
    for path in made:
        assay.report(path, "total")
