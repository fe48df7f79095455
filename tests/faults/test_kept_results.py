"""Results of every released format open whole. kept_results.py makes those of the present one."""

import json

import pytest
from kept_results import choices, digest
from situations import KEPT, newest_kept, unpack

each_result = pytest.mark.parametrize("packed", KEPT, ids=lambda it: f"{it.parent.name}/{it.name}")


def expected_of(packed):
    return json.loads(packed.with_name(packed.name.replace(".assay.gz", ".json")).read_text())


def shown(assay, *arguments):
    done = assay(*arguments, status=None, errors="replace")
    assert done.returncode in (0, 1) and done.stdout, (arguments, done.stderr)
    return done.stdout


@pytest.fixture(scope="session")
def formats():
    return {command: choices(command, "--format") for command in ("report", "export")}


@pytest.mark.slow
@each_result
def test_every_table_has_its_values_in_every_format(assay, packed, formats, tmp_path):
    path, expected = unpack(packed, tmp_path / "kept"), expected_of(packed)
    for by, table in expected["tables"].items():
        report = json.loads(shown(assay, "report", path, "--by", by, "--format", "json"))
        assert digest(report, table["column"])[1] == table, by
        for name in "text", "csv":
            shown(assay, "report", path, "--by", by, "--format", name)
    for name in formats["export"]:
        done = assay("export", path, "--format", name, status=None, errors="replace")
        assert done.stdout if name in expected["exports"] else done.returncode in (0, 2), name


@each_result
def test_totals_outlast_a_merge_and_equal_themselves(assay, packed, formats, tmp_path):
    path, expected = unpack(packed, tmp_path / "kept"), expected_of(packed)
    whole, _ = digest(json.loads(shown(assay, "report", path, "--format", "json")))
    assert {name: whole["totals"].get(name) for name in expected["totals"]} == expected["totals"]
    assert whole["events"] == expected["events"]
    for name in set(formats["report"]) - {"json"}:
        shown(assay, "report", path, "--format", name)
    assay("merge", path, "-o", "merged")
    merged, _ = digest(json.loads(shown(assay, "report", "merged", "--format", "json")))
    assert merged["totals"] == whole["totals"]
    assay("diff", path, path)


@pytest.mark.parametrize("name, by, row, column, value", [
    ("fp", "function", "add", "fp.ops", 3000),
    ("calls", "function", "add", "calls", 3),
    ("overview", "region", "inner", "calls", 3),
    ("merge", "function", "add", "loads", 2 * 3003),
    ("defined", "function", "add", "twice", 2 * 3003),
])
def test_they_hold_what_the_program_did(assay, tmp_path, name, by, row, column, value):
    rows = assay.report(unpack(newest_kept(name), tmp_path / "kept"), by)["rows"]
    assert [it["values"][column] for it in rows if it[by] == row] == [value]
