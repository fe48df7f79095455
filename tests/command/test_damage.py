"""A damaged or hostile result gives a message, never a crash."""

import os
import random
import sqlite3
import zlib

import pytest
from situations import newest_kept, unpack

pytestmark = pytest.mark.engine

REPORTS = [["--by", "instruction"], ["--by", "process", "--format", "json"],
           ["--by", "thread", "--format", "csv"], ["--by", "line", "--format", "json"]]


def edit(path, script):
    database = sqlite3.connect(path)
    database.executescript(script)
    database.close()


def test_foreign_files(refused, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("hello\n" * 100)
    os.mkfifo(tmp_path / "pipe")
    edit(tmp_path / "other", "CREATE TABLE runs(a)")
    for name in "empty", "text", "pipe", "other", ".":
        assert "is not an assay result" in refused("report", name, status=2)
    assert "No such file" in refused("report", "missing", status=2)


def test_a_cut_file(refused, result):
    whole = result.read_bytes()
    for size in 100, 4096, len(whole) // 2, len(whole) - 1:
        result.write_bytes(whole[:size])
        assert "its end is missing" in refused("report", result, status=2)


@pytest.mark.parametrize("script, expected", [
    ("PRAGMA user_version = 99", "format version 99"),
    ("DROP TABLE threads", "its threads cannot be read"),
    ("DELETE FROM runs", "damaged"),
    ("UPDATE processes SET parent = 1", "its processes cannot be read"),
    ("UPDATE threads SET process = 7", "its threads cannot be read"),
    ("UPDATE quantities SET origin = 50", "its quantities cannot be read"),
    ("UPDATE quantities SET total = 'many'", "its quantities cannot be read"),
    ("DELETE FROM quantities WHERE rowid = 3", "its quantities cannot be read"),
    ("UPDATE blobs SET bytes = CAST(x'00' || bytes AS BLOB) WHERE kind = 0",
     "its values cannot be read"),
    ("DROP TABLE events; CREATE VIEW events(name, value, origin, note, running_percent, samples)"
     " AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n)"
     " SELECT count(*), 1, 1, 1, 1, 1 FROM n", "its events cannot be read"),
    ("ALTER TABLE threads ADD COLUMN big AS (zeroblob(900000000))", "its threads cannot be read"),
    ("INSERT INTO definitions VALUES('x', '[metric m]\nformula = load_extension(1)')",
     "unknown quantity or metric 'load_extension'"),
])
def test_an_edited_file(refused, result, script, expected):
    edit(result, script)
    assert expected in refused("report", result, status=2)


def test_an_unknown_measurement_shows_what_it_has(assay, result):
    edit(result, "UPDATE runs SET measurement = 'novel'")
    report = assay.report(result)
    assert report["measurement"] == "novel"
    assert report["rows"][0]["values"]["instructions"] == 3002


def test_a_value_of_no_quantity_is_left_out(assay, result):
    value = bytes([0 << 2 | 2, 2, 7])
    edit(result, f"INSERT INTO blobs VALUES(0, 0, {zlib.crc32(value)}, x'{value.hex()}')")
    assay("merge", "-q", result, "-o", "merged")
    assert assay.report("merged")["rows"][0]["values"]["instructions"] == 3002


def test_reading_changes_nothing(assay, result):
    before = result.read_bytes(), os.listdir(result.parent)
    assay("report", result, "--by", "line")
    assert (result.read_bytes(), os.listdir(result.parent)) == before


@pytest.fixture
def kept(tmp_path):
    """A new result has other bytes each time, and would get other damage."""
    return unpack(newest_kept("count"), tmp_path / "kept")


def scramble(generator, original, count):
    scrambled = bytearray(original)
    used = [index for index, byte in enumerate(original) if byte]
    for index in generator.choices(used, k=count):
        scrambled[index] = generator.choice([0, 1, 0x7f, 0x80, 0xff, generator.randrange(256)])
    return bytes(scrambled)


def survives(assay, result, round):
    done = assay("report", result, *REPORTS[round % len(REPORTS)], status=None)
    assert done.returncode == 0 or done.returncode == 2 and done.stderr.startswith("assay: "), \
        done.stderr
    return done.returncode


def test_random_damage(assay, kept):
    generator, whole = random.Random(2), kept.read_bytes()
    statuses = set()
    for round in range(100):
        kept.write_bytes(scramble(generator, whole, 3))
        statuses.add(survives(assay, kept, round))
    assert 2 in statuses


def test_random_blobs_with_right_checksums(assay, kept):
    generator, statuses = random.Random(3), set()
    database = sqlite3.connect(kept, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    blobs = database.execute("SELECT rowid, bytes FROM blobs WHERE length(bytes)").fetchall()

    def put(row, contents):
        database.execute("UPDATE blobs SET bytes = ?, checksum = ? WHERE rowid = ?",
                         (contents, zlib.crc32(contents), row))

    for round in range(100):
        row, contents = generator.choice(blobs)
        put(row, scramble(generator, contents, 2))
        statuses.add(survives(assay, kept, round))
        put(row, contents)
    assert statuses == {0, 2}
