import csv
import io
import json
import re

import pytest

pytestmark = pytest.mark.engine


def rows(assay, result, *options):
    return json.loads(assay("report", result, "--format", "json", *options).stdout)["rows"]


def test_sorting_and_cut_offs(assay, count):
    result = count(1000)  # work has 2,002 instructions, steady 202 and _start 5
    for options, expected in [
        ("--sort name", "_start steady work"),
        ("--reverse", "_start steady work"),
        ("--sort stores --limit 1", "_start"),
        ("--min-share 9.1", "work steady"),
        ("--min-share 9,2%", "work"),
        ("--up-to 90%", "work"),
        ("--up-to 91 --sort name", "steady work"),
    ]:
        assert [it["function"] for it in rows(assay, result, *options.split())] == expected.split()
    assert "and 2 more, with 9.4%" in assay("report", result, "--up-to", "90").stdout
    for options, message in [
        ("--sort instrutions", "did you mean"),
        ("--sort time.wall", "no 'time.wall' by function"),
        ("--min-share 101", "--min-share cannot be"),
        ("--sort branches.taken_percent --cumulative", "do not add up"),
        ("--function wrok", "did you mean 'work'"),
        ("--module nope", "unknown module"),
        ("--thread nope", "unknown thread"),
    ]:
        assert message in assay("report", result, *options.split(), status=2).stderr


def test_the_cumulative_column(assay, count):
    result, expected = count(1000), pytest.approx([100 * 2002 / 2209, 100 * 2204 / 2209, 100])
    assert [it["cumulative_percent"] for it in rows(assay, result, "--cumulative")] == expected
    table = assay("report", result, "--cumulative", "--format", "csv").stdout
    assert [
        float(it["cumulative_percent"]) for it in csv.DictReader(io.StringIO(table))
    ] == expected
    assert re.search(r"202 +9.1% +99.8% ", assay("report", result, "--cumulative").stdout)


def test_filters_agree_with_groupings(assay, tree):
    result = assay.record("count", tree).result
    for by, pattern, name in [
        ("module", "libc", "libc.so.6"),
        ("function", "he*vy", "heavy"),
        ("thread", "helper", "helper"),
    ]:
        (whole,) = (it for it in rows(assay, result, "--by", by) if it[by].startswith(name))
        for other in ["function", "instruction", "process"]:
            parts = rows(assay, result, "--by", other, f"--{by}", pattern)
            assert (
                sum(it["values"]["instructions"] for it in parts) == whole["values"]["instructions"]
            )
    (everywhere,) = rows(assay, result, "--function", "leaf")
    (aside,) = rows(assay, result, "--function", "leaf", "--thread", "helper")
    assert everywhere["values"]["instructions"] == 5 * aside["values"]["instructions"]
    assert "only thread helper" in assay("report", result, "--thread", "helper").stdout


def test_filters_keep_inclusive_values_whole(assay, tree):
    result = assay.record("profile", tree, 10**8).result
    (heavy,) = rows(assay, result, "--function", "heavy")
    assert heavy in rows(assay, result) and heavy["values"]["samples.inclusive"] > 0
    stacks = rows(assay, result, "--function", "heavy", "--by", "stack")
    assert sum(it["values"]["samples"] for it in stacks) == heavy["values"]["samples.inclusive"]
    assert "heavy" not in [it["function"] for it in rows(assay, result, "--thread", "helper")]
