"""Odd names, foreign files, files that change, and what a result gives away."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
import zlib

import pytest
from situations import HERE, MEASUREMENTS, SAVERS, assert_explained, newest_kept, unpack
from situations import without_rights

ODD = os.fsdecode(b"-file:a b\n?mode=ro%s*\x1b[1m\xff")


@pytest.mark.parametrize("kind", SAVERS)
def test_odd_names(assay, attempt, busy, kind, tmp_path):
    (tmp_path / ODD).mkdir()
    program = shutil.copy(busy, tmp_path / ODD / ODD)
    name = f"{ODD}.assay"
    done = attempt(output=["-o", name], program=[program, "80", ODD])
    assert done.returncode == 0 and "\x1b" not in done.stdout + done.stderr
    for command in ["report"], ["check"], ["merge", "-o", "again"], ["diff", f"./{name}"]:
        assert "\x1b" not in assay(*command, "--", name).stdout
    if kind in ("sampler", "engine"):
        assert "spin" in [row["function"] for row in assay.report(f"./{name}")["rows"]]
        assert "i < 1000000" in assay("annotate", "--function", "spin", "--", name).stdout


def test_personal_files_are_found_under_an_odd_home(assay, tmp_path):
    folder = tmp_path / "[home]*" / ".config" / "assay"
    (folder / "events").mkdir(parents=True)
    (folder / "a.ini").write_text("[metric mine]\nformula = loads\n")
    (folder / "events" / "a.ini").write_text("[events haswell]\nMY.FILLS = 0x1f25\n")
    home = dict(env={"HOME": str(tmp_path / "[home]*")})
    assay("info", "mine", **home)
    assert "0x1f25" in assay("events", "MY.FILLS", "--cpu", "haswell", **home).stdout


@pytest.mark.parametrize("name, typed, imported", [
    ("huge", "over 1 MiB", "over the 8 GiB"),
    ("/dev/zero", "over 1 MiB", "is a device"),
    ("/bin/true", "not UTF-8", "holds no counts"),
    ("/", "Is a directory", "Is a directory"),
])
def test_foreign_files_are_refused_at_once(assay, tmp_path, name, typed, imported):
    with open(tmp_path / "huge", "w") as huge:
        huge.truncate(1 << 36)
    unpack(newest_kept("count"), tmp_path / "old")
    for command in ["info", "--define", name], ["diff", "old", "old", "--gate", name]:
        assert_explained(assay(*command, status=2), typed)
    assert_explained(assay("events", "cycles", "--cpu", "haswell", status=2,
                           env={"ASSAY_EVENTS": name}), typed)
    for command in "import", "check":
        assert_explained(assay(command, name, status=2), imported)
    for command in ["report"], ["diff", "old"], ["merge", "old"], ["export", "--format", "folded"]:
        assert_explained(assay(*command, name, status=2), "not an assay result", "no result in")
    (tmp_path / "huge").unlink()


@pytest.mark.parametrize("sample, end", [
    ("intervals.txt", "765.432      cpu/e"), ("likwid.csv", "INSTR_RETIRED_ANY,PMC0,123"),
    ("papi.json", "PAPI_TOT"), ("intervals.jsonl", '"counter-value" : "12'),
])
def test_an_import_that_is_cut_within_a_row_says_so(assay, sample, end):
    text = (HERE.parent / "import" / "samples" / sample).read_text()
    done = assay("import", input=text[:text.index(end) + len(end)], status=None)
    if done.returncode:
        assert_explained(done, "standard input")
    else:
        assert "If it was cut there" in " ".join(done.stdout.split())
    assert "was cut" not in " ".join(assay("import", input=text.rstrip()).stdout.split())


@pytest.mark.slow
def test_long_values_take_no_more_memory_than_they_need(assay, tmp_path):
    metric = "[metric m{}]\nformula = loads\ndetails = a\n" + " a\n" * 30_000
    (tmp_path / "long.ini").write_text("".join(map(metric.format, range(10))))
    assay("info", "m9", "--define", "long.ini", preexec_fn=without_rights(AS=100 << 20))


def test_a_result_is_merged_once_whatever_it_is_called(assay, tmp_path):
    unpack(newest_kept("count"), tmp_path / "old")
    (tmp_path / "link").symlink_to("old")
    assert_explained(assay("merge", "old", "link", status=2), "named twice")
    assert_explained(assay("merge", "link", "--force", "-o", "old", status=2), "both an input")


def test_a_result_never_replaces_its_input(assay, tmp_path):
    (tmp_path / "counts").write_text("12,,instructions,1,100.00,,\n")
    shutil.copy("/bin/true", tmp_path / "program")
    before = {it: it.read_bytes() for it in tmp_path.iterdir() if it.is_file()}
    assert_explained(assay("import", "counts", "--force", "-o", "counts", status=2), "an input")
    done = assay("profile", "--force", "-o", "program", "--", "./program", status=125)
    assert_explained(done, "an input")
    assert {it: it.read_bytes() for it in before} == before


def test_a_result_outlasts_its_directory(assay, tmp_path):
    (tmp_path / "build").mkdir()
    done = assay("trace", "-o", "build/out", "rmdir", "build", status=125)
    assert_explained(done, "it has been saved as .assay/rescued-")
    assert assay.report(done.stderr.split()[-1])["command"] == ["rmdir", "build"]


def test_a_private_result_stays_private(assay, tmp_path):
    (tmp_path / "out").touch(0o600)
    assay("trace", "--force", "-o", "out", "true")
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600


@pytest.mark.slow  # ASan takes SIGBUS for itself
@pytest.mark.parametrize("kind", [it for it in MEASUREMENTS if it not in ("trace", "model")])
@pytest.mark.parametrize("change", [": >copy", "cp /bin/true copy"])
def test_a_program_that_is_written_over(assay, attempt, busy, kind, change, tmp_path):
    shutil.copy(busy, tmp_path / "copy")
    script = f"./copy; ./copy; sleep 0.12; {change}"
    assert attempt(program=["sh", "-c", script]).returncode == 0
    report = assay.report("out")
    names = {row["function"] for row in report["rows"] if row["module"] == "copy"}
    assert all(name.startswith(("copy+0x", "[unknown]")) for name in names)
    assert not names or "copy is shown by" in json.dumps(report["findings"])


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_no_secret_is_stored_or_left_behind(attempt, environment, kind, tmp_path):
    (tmp_path / "tmp").mkdir()
    script = 'read word; ls -A tmp; echo "$word$KEY" >&2; sleep 0.03; ' \
             'stat -L -c "%a %F" $(find /proc/$PPID/fd -lname "$PWD/tmp/*") /dev/null >&2'
    done = attempt(program=["/bin/sh", "-c", script], input="hunter2\n",
                   env=environment | {"KEY": "s3cr3t", "TMPDIR": str(tmp_path / "tmp")})
    assert (done.returncode, done.stdout) == (0, "") and "hunter2s3cr3t" in done.stderr
    assert {line for line in done.stderr.splitlines() if " regular " in line} == \
        ({"600 regular file"} if kind == "model" else set())
    stored = (tmp_path / "out").read_bytes()
    assert b"hunter2" not in stored and b"s3cr3t" not in stored
    assert os.listdir(tmp_path / "tmp") == []


@pytest.mark.engine
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_perf_map_with_any_line_ends(assay, compile_program, end):
    program = compile_program(r"""
        #include <stdio.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(int argc, char **argv)
        {
            char name[64], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            code[0] = code[1] = 0xc3;
            ((void (*)(void))code)(), ((void (*)(void))code + 1)();
            sprintf(name, "/tmp/perf-%d.map", getpid());
            fprintf(fopen(name, "w"), "%p 1 one%s%lX\t1 and two%s7f", code, argv[1],
                    (long)code + 1, argv[1]);
            fputs(name, stdout);
        }""")
    done = assay.record("count", program, end)
    os.unlink(done.stdout)
    rows = assay.report(done.result)["rows"]
    assert {it["function"] for it in rows if it["module"] == "[generated]"} == {"one", "and two"}


# ---- Someone else's result. ----

READS = [["report", "--by", "line"], ["report", "--by", "stack", "--format", "json"],
         ["report", "--format", "html"], ["advise"], ["annotate"],
         ["export", "--format", "callgrind"], ["diff", "theirs"], ["check"]]


def edited(tmp_path, name, script):
    database = sqlite3.connect(unpack(newest_kept(name), tmp_path / "theirs"))
    database.executescript(script)
    database.close()
    return "theirs"


@pytest.mark.parametrize("path", ["pipe", "/dev/zero", "/proc/self/fd/0", "/proc/self/status"])
def test_paths_in_a_result_lead_only_to_files(assay, tmp_path, path):
    os.mkfifo(tmp_path / "pipe")
    os.mkfifo(tmp_path / "sample.c")
    name = edited(tmp_path, "profile", f"""
        UPDATE modules SET path = '{path}', build_id = '..' || build_id;
        DELETE FROM blobs WHERE kind = 4 AND rowid = (SELECT max(rowid) FROM blobs)""")
    reading, writing = os.pipe()
    for words in *READS, ["annotate", "--source-dir", "."]:
        assay(*words, name, stdin=reading, timeout=30)
    os.close(reading), os.close(writing)
    assert sorted(os.listdir(tmp_path)) == ["pipe", "sample.c", "theirs"]


def test_a_result_cannot_have_any_file_shown_as_its_source(assay, tmp_path):
    database = sqlite3.connect(unpack(newest_kept("count"), tmp_path / "theirs"))
    database.execute("UPDATE runs SET started = 1 << 33")
    row, lines = database.execute("SELECT rowid, bytes FROM blobs WHERE kind = 4").fetchone()
    for name, is_shown in (b"id_ed25519", False), (b"program.cc", True):
        (tmp_path / name.decode()).write_text("s3cr3t\n" * 100)
        renamed = lines.replace(b"/mnt/sample.c", name)
        database.execute("UPDATE blobs SET bytes = ?, checksum = ? WHERE rowid = ?",
                         (renamed, zlib.crc32(renamed), row))
        database.commit()
        assert ("s3cr3t" in assay("annotate", "theirs").stdout) == is_shown


def redefined(table, columns, kind="'table'", cast="TEXT"):
    return f"""PRAGMA writable_schema = ON; UPDATE sqlite_master SET type = {kind},
        sql = CAST('CREATE TABLE {table}({columns})' AS {cast}) WHERE name = '{table}'"""


@pytest.mark.parametrize("script", [
    redefined("threads", "process, tid, name AS (hex(zeroblob(400000000)))", kind="'TABLE'"),
    redefined("threads", "process, tid, name AS (hex(zeroblob(400000000)))", cast="BLOB"),
    redefined("threads", "process, tid, other, name DEFAULT big"),
])
def test_a_table_of_another_definition_is_refused(assay, tmp_path, script):
    assert_explained(assay("report", edited(tmp_path, "count", script), status=2), "its threads")


def test_what_else_a_database_has_is_never_used(assay, tmp_path):
    name = edited(tmp_path, "count", """
        CREATE TABLE notes(text, size AS (length(text)));
        CREATE INDEX by_name ON threads(lower(name));
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n)
            SELECT * FROM n;
        CREATE TRIGGER acts AFTER INSERT ON runs BEGIN SELECT load_extension('x'); END; ANALYZE""")
    before = (tmp_path / name).read_bytes()
    for words in *READS, ["merge", "-o", "merged"]:
        assay(*words, name)
    assert (tmp_path / name).read_bytes() == before
    assert b"load_extension" not in (tmp_path / "merged").read_bytes()


# ---- Debug information that names other files. ----

INLINES = """static inline __attribute__((always_inline)) int inner_function(int n)
             { return n * n; }
             int main(int argc, char **argv) { return inner_function(argc) - 1; }"""


def inlined_in(assay, program):
    rows = assay.measure("count", program, by="line", timeout=30)["rows"]
    return {row["inlined"] for row in rows if row["module"] == program.name} - {None}


@pytest.mark.engine
def test_split_debug_information(assay, tmp_path):
    (tmp_path / "a.c").write_text(INLINES)
    subprocess.run("gcc -O1 -g -gsplit-dwarf -c a.c && gcc a.o -o a", shell=True, cwd=tmp_path)
    assert inlined_in(assay, tmp_path / "a") == {"inner_function"}
    (tmp_path / "a.dwo").unlink()
    os.mkfifo(tmp_path / "a.dwo")
    assert inlined_in(assay, tmp_path / "a") == set()


@pytest.mark.engine
@pytest.mark.parametrize("is_relative", [True, False])
def test_debug_information_that_dwz_has_shared(assay, tmp_path, is_relative):
    def build(source):
        (tmp_path / "a.c").write_text(source)
        subprocess.run(f"gcc -O1 -g a.c -o a && cp a b && dwz -m $PWD/common {'-r' * is_relative} "
                       "a b", shell=True, cwd=tmp_path, check=True)

    build(INLINES.replace("inner", "other"))
    os.rename(tmp_path / "common", tmp_path / "stale")
    build(INLINES)
    assert inlined_in(assay, tmp_path / "a") == {"inner_function"}
    os.rename(tmp_path / "stale", tmp_path / "common")
    assert inlined_in(assay, tmp_path / "a") == set()
    (tmp_path / "common").unlink()
    os.mkfifo(tmp_path / "common")
    assert inlined_in(assay, tmp_path / "a") == set()
