"""The data in a page, read without a browser, which makes it quick enough for the sanitizers."""

import json
import re

import pytest


def data_of(assay, *arguments):
    page = assay(*arguments, "--format", "html").stdout
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script', page, re.S)[1])


@pytest.mark.parametrize("measurement, options", [
    pytest.param("calls", ["--paths", "--repeat", 2], marks=pytest.mark.engine),
    pytest.param("dtlb", ["--exact", "--repeatable"], marks=pytest.mark.engine),
    ("wait", []),
])
def test_tables_add_up_to_the_totals(assay, tree, measurement, options):
    rounds = 10**8 if measurement == "wait" else 1000  # long enough to be sampled
    result = assay.record(measurement, tree, rounds, options=options).result
    data = data_of(assay, "report", result)
    for table in data["tables"]:
        first = table["columns"][0]
        added = sum(values[0] for _, _, _, values, *_ in table["rows"])
        assert added == pytest.approx(first["total"], abs=1e-6), table["by"]
    if measurement != "dtlb":
        totals = [column["total"] for column in data["stacks"]["columns"]]
        assert data["stacks"]["frames"][0][2][0] == pytest.approx(totals[0], abs=1e-6)
    changes = data_of(assay, "diff", result, result)["tables"]
    assert {row[2] for table in changes for row in table["rows"]} == {"same"}
