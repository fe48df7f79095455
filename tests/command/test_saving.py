"""A result is saved whole or not at all, and never at the cost of another file."""

import json
import os
import resource
import signal
import sqlite3
import subprocess

import pytest

TOUCH = ["--", "touch", "ran"]


def file_size_limit(size):
    return dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))


def test_each_run_gets_a_new_file_and_report_takes_the_newest(assay, native):
    runs = [subprocess.Popen([assay.path, native, "-q", "true"], cwd=assay.directory)
            for _ in range(8)]
    assert [run.wait() for run in runs] == [0] * 8
    assay(native, "sleep", "0.02")
    assert len(list((assay.directory / ".assay").iterdir())) == 9
    assert json.loads(assay("report", "--format", "json").stdout)["command"] == ["sleep", "0.02"]


def test_an_existing_file_needs_force(assay, refused, native, tmp_path):
    (tmp_path / "kept").write_text("precious")
    assert "--force" in refused(native, "-o", "kept", *TOUCH, status=125)
    refused(native, "-o", "kept", "--force", "no-such-program", status=127)
    assert (tmp_path / "kept").read_text() == "precious" and not (tmp_path / "ran").exists()
    assay(native, "-o", "kept", "--force", "true")
    assert assay.report("kept")["command"] == ["true"]
    assert sorted(os.listdir(tmp_path)) == ["config", "kept"]


@pytest.mark.parametrize("path", ["missing/result", "config", "/proc/result", "x" * 300, "pipe",
                                  "-"])
def test_an_unwritable_output_is_refused_first(refused, native, tmp_path, path):
    os.mkfifo(tmp_path / "pipe")
    assert path in refused(native, "--force", "-o", path, *TOUCH, status=125)
    assert not (tmp_path / "ran").exists()


def test_a_file_that_appears_during_the_run_is_kept(assay, refused, native, tmp_path):
    message = refused(native, "-o", "out", "sh", "-c", "echo theirs >out", status=125)
    assert "the result is in out-2" in message
    assert (tmp_path / "out").read_text() == "theirs\n"
    assert assay.report("out-2")["exit_status"] == 0


def test_the_program_may_remove_the_result_directory(assay, native):
    assay(native, "rm", "-r", ".assay")
    assert "rm -r .assay" in assay("report").stdout


def test_no_room_is_refused_first(refused, native, tmp_path):
    assert "make room" in refused(native, "-o", "out", *TOUCH, status=125, **file_size_limit(100))
    assert os.listdir(tmp_path) == ["config"]


def test_running_out_of_room_later_harms_nothing(refused, native, tmp_path):
    (tmp_path / "out").write_text("precious")
    message = refused(native, "--force", "-o", "out", "true", "long" * 30_000, status=125,
                      **file_size_limit(100_000))
    assert "cannot write the result to out" in message
    assert (tmp_path / "out").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["config", "out"]


def test_killing_assay_leaves_no_file(assay, any_measurement, tmp_path):
    assay(any_measurement, "-o", "out", "--timed", "sh", "-c", "kill -KILL $PPID", input="",
          env=os.environ | {"TMPDIR": str(tmp_path)}, status=-signal.SIGKILL)
    assert os.listdir(tmp_path) == ["config"]


@pytest.mark.slow  # ASan must be the first library
@pytest.mark.parametrize("options", [[], ["--force"]])
def test_a_file_system_without_unnamed_files(assay, native, compile_program, tmp_path, options):
    library = compile_program("""
        #define _GNU_SOURCE
        #include <errno.h>
        #include <fcntl.h>
        int refusing_open(const char *path, int flags, int mode) __asm__("open");
        int refusing_open(const char *path, int flags, int mode)
        {
            if ((flags & O_TMPFILE) != O_TMPFILE)
                return openat(AT_FDCWD, path, flags, mode);
            creat("refused", 0600);
            errno = EOPNOTSUPP;
            return -1;
        }""", "-shared", "-fPIC")
    assay(native, "-o", "out", *options, "true", env=os.environ | {"LD_PRELOAD": str(library)})
    assert assay.report("out")["command"] == ["true"]
    assert sorted(os.listdir(tmp_path)) == ["config", "out", "refused"]


def test_a_closed_standard_error_does_not_spoil_the_result(assay, native):
    assay(native, "-o", "out", "true", preexec_fn=lambda: os.close(2))
    assert assay.report("out")["exit_status"] == 0


@pytest.mark.engine
def test_a_result_is_sqlite_and_holds_no_environment(assay):
    options = ["--repeatable", "--keep-env", "TOKEN"]
    done = assay.record("count", "true", options=options, env=os.environ | {"TOKEN": "s3cr3t"})
    assert b"s3cr3t" not in done.result.read_bytes()
    database = sqlite3.connect(done.result)
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert database.execute("PRAGMA user_version").fetchall() == [(1,)]
    assert assay.report(done.result)["settings"]["keep_env"] == "TOKEN"


@pytest.mark.parametrize("sql", ["PRAGMA journal_mode = WAL", "PRAGMA page_size = 65536; VACUUM"])
def test_a_result_outlasts_another_programs_housekeeping(assay, sql):
    result = assay.record("profile", "true").result
    before = assay.report(result)
    database = sqlite3.connect(result)
    database.executescript(sql)
    database.close()
    assert assay.report(result) == before


@pytest.mark.engine
def test_names_and_lines_outlast_the_program(assay, known, tmp_path):
    program = tmp_path / "program"
    program.write_bytes(known.read_bytes())
    program.chmod(0o755)
    result = assay.record("count", program).result
    program.write_bytes(b"rebuilt")
    row = assay.report(result, "line")["rows"][0]
    assert (row["function"], row["line"]) == ("sum", "known.S:18")
