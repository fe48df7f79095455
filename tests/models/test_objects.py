"""Misses by data object, and lines that threads share."""

import csv
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine
K = 1 << 16
SOURCE = (Path(__file__).parent / "programs/objects.cc").read_text().splitlines()
LINES = {match[1]: number for number, line in enumerate(SOURCE, 1)
         if (match := re.search(r"; +// (\w+)$", line))}
SIZES = dict(first=2, second=3, nested=4, made=5, set_up=6, new=7, aligned=8, grown=9, mapped=10,
             one=12, two=13, again=14, child=15)


@pytest.fixture
def record(assay, build, tmp_path):
    (tmp_path / "=input").write_bytes(bytes(11 * K))
    return lambda measurement, *flags: assay.record(
        measurement, build("objects.cc", *flags), "=input",
        options=["--model", "l1d=4K:4,pages=4K"]).result


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -static", "-O2 -no-pie"])
def test_objects_are_named_after_the_users_code(assay, record, flags):
    rows = assay.report(record("dcache", *flags.split()), "data")["rows"]
    sites = {row["line_number"]: row for row in reversed(rows)
             if (row["file"] or "").endswith("objects.cc")}
    for name, size in SIZES.items():
        row, blocks = sites[LINES[name]], 5 if name == "again" else 1
        assert (row["size"], row["blocks"]) == (size * K, blocks), name
        assert row["kind"] == ("mapping" if name == "mapped" else "heap")
        assert row["function"] == ("set_up" if name == "set_up" else "main")
        assert row["values"]["l1d.misses"] == pytest.approx(blocks * size * K / 64, rel=0.01), name
        assert name in ("one", "two") or row["code"][0]["function"].startswith("walk(")
    assert sites[LINES["first"]]["data"] == f"main (objects.cc:{LINES['first']})"
    assert sites[LINES["made"]]["via"].startswith("make_table (objects.cc:")

    named = {row["data"]: row for row in rows}
    for name, kind, size in (("space::table", "global", 1), ("=input", "file", 11)):
        assert (named[name]["kind"], named[name]["size"]) == (kind, size * K)
        assert named[name]["values"]["l1d.misses"] == size * K // 64
    assert named["[stack]"]["values"]["l1d.misses"] >= 16 * K // 64


def test_a_stripped_program_still_has_a_row_for_each_site(assay, record):
    rows = assay.report(record("dtlb", "-O2", "-s"), "data")["rows"]
    sizes = {row["size"] for row in rows if row["data"].startswith("objects+0x")}
    assert sizes >= {size * K for size in SIZES.values()}


def test_recursion_by_millions_of_paths_is_one_site(assay, build):
    """Each leaf is reached by a sequence of calls of its own."""
    rows = assay.measure("dtlb", build("recursion.c", "-O1"), by="data")["rows"]
    assert [row["blocks"] for row in rows if row["function"] == "branch"] == [4**11]


def test_text_and_csv_show_size_and_code(assay, record):
    result = record("dtlb", "-O2")
    text = assay("report", result, "--limit", "40").stdout
    assert "By function" in text and max(map(len, text.splitlines())) <= 80
    assert re.search(r"space::table\n +global, 64.0 KiB; in walk 100%", text.split("By data")[1])
    table = assay("report", result, "--by", "data", "--format", "csv").stdout.splitlines()
    row = next(row for row in csv.DictReader(table) if row["data"] == "'=input")
    assert (row["size"], row["code"], row["dtlb.traps"]) == (str(11 * K), "walk 100%", "176")


def test_false_sharing_is_told_from_true(assay, build):
    result = assay.record("dcache", build("sharing.c", "-pthread"),
                          options=["--false-sharing"]).result
    report = assay.report(result, "sharing")
    rows = {row["sharing"]: row for row in report["rows"]}
    apart, together = rows["tallies+128"], rows["total"]
    assert (apart["kind"], apart["offset"], apart["threads"]) == ("false", 128, 2)
    assert re.fullmatch(r"thread \d+ bytes 0-7, thread \d+ bytes 8-15", apart["writers"])
    assert apart["values"]["sharing.false_handovers"] == 1999
    assert apart["code"][0]["function"] == "work"
    assert (together["kind"], together["values"]["sharing.handovers"],
            together["values"]["sharing.false_handovers"]) == ("true", 1999, 0)
    assert not any(name.startswith("padded") for name in rows)
    assert "false-sharing" in [finding["id"] for finding in report["findings"]]
    assert "false sharing: thread" in assay("report", result).stdout
