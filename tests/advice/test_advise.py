"""The command: which results it reads, users' rules, and the advice at the end of reports."""

import os
import shutil

import pytest
from patience import statistical

pytestmark = pytest.mark.engine

SOURCE = """#include <stdlib.h>
__attribute__((noipa)) long much(long d) {
    long s = 0;
    for (long i = 0; i < 6000000; i++) s += i / d;
    return s;
}
__attribute__((noipa)) long less(long d) {
    long s = 0;
    for (long i = 0; i < 3000000; i++) s += i / d;
    return s;
}
__attribute__((noipa)) long little(long d) {
    long s = 0;
    for (long i = 0; i < 1000; i++) s += i / d;
    return s;
}
int main(int count, char **words) { return less(count) + much(count) + little(count) < EXTRA; }
"""


@pytest.fixture(scope="session")
def divider(compile_program):
    return compile_program(SOURCE, "-DEXTRA=0")


def places(advice, rule="division"):
    return [(it["place"]["function"], it["place"]["line_number"])
            for it in advice["findings"] if it["id"] == rule]


def test_findings_are_ranked_and_small_gains_need_all(assay, advise, divider):
    result = assay.record("count", divider, options=["--exact"]).result
    advice = advise(result)
    assert places(advice) == [("much", 4), ("less", 9)]
    first, second = advice["findings"]
    assert first["gain_seconds"] == pytest.approx(2 * second["gain_seconds"], rel=0.3)
    assert "6,000,000 times" in first["evidence"] and first["severity"] == "warning"
    assert not advice["is_timed"] and "dtlb" in advice["unmeasured"]
    assert places(advise(result, "--all")) == [("much", 4), ("less", 9), ("little", 14)]

    text = assay("advise", result).stdout
    assert text.startswith("2 changes to try")
    assert f"Confirm   assay count --exact --timed -- {divider}\n" in text


def test_reports_end_with_the_top_advice(assay, advise, divider):
    done = assay("count", "--exact", "-o", "it.assay", "--", divider)
    for text in done.stderr, assay("report", "it.assay", "--function", "main").stdout:
        assert "much at program.c:4" in text.split("\nAdvice")[1]
    assert assay.report("it.assay")["advice"] == advise("it.assay")["findings"]
    assert "Advice" not in assay("count", "--", "true").stderr


def test_it_reads_the_latest_results_of_the_newest_program(assay, advise, divider, compile_program,
                                                           tmp_path):
    def measure(measurement, *arguments):
        before = set(tmp_path.glob(".assay/*"))
        assay(measurement, "-q", "--", "./program", *arguments)
        new, = set(tmp_path.glob(".assay/*")) - before
        os.utime(new, (len(before) + 1,) * 2)
        return str(new.relative_to(tmp_path))

    shutil.copy(compile_program(SOURCE, "-DEXTRA=1"), tmp_path / "program")
    old_build = measure("calls")
    shutil.copy(divider, tmp_path / "program")
    measure("fp")
    other_command = measure("branch", "argument")
    wanted = [measure("fp"), measure("count")]
    (tmp_path / ".assay/damaged.assay").write_text("not a result")
    os.utime(tmp_path / ".assay/damaged.assay", (0, 0))
    for advice in advise(), advise(".assay"):
        assert [it["file"] for it in advice["results"]] == wanted[::-1]
        assert places(advice) == [("much", 4), ("less", 9)]
    assert "differ in their build" in assay("advise", wanted[0], old_build, status=2).stderr
    assert "differ in their command" in assay("advise", wanted[0], other_command, status=2).stderr
    for narrowing in ["--only", "much"], ["--process", "program"], ["--skip-process", "sh"]:
        part = assay.record("count", "./program", options=["--exact", *narrowing]).result
        assert narrowing[0] in assay("advise", wanted[0], part, status=2).stderr


@statistical
def test_a_rule_combines_results(assay, advise, divider, tmp_path):
    (tmp_path / "rule.ini").write_text("""[advice both]
each = function
weight = divisions
when = divisions > 4e6 and time.cpu > 0
gain = 1000
bound = functions
text = {this} has {1e6 * time.cpu} us.
""")
    count = assay.record("count", divider, options=["--exact"]).result
    profile = assay.record("profile", divider).result
    assert places(advise(count, "--define", "rule.ini"), "both") == []
    advice = advise(count, profile, "--define", "rule.ini")
    report = assay.report(profile)
    seconds, = (row["values"]["time.cpu"] for row in report["rows"] if row["function"] == "much")
    both, = (it for it in advice["findings"] if it["id"] == "both")
    assert both["evidence"].startswith(f"much has {1e6 * seconds:,.0f} us.")
    assert advice["is_timed"] and advice["seconds"] == report["totals"]["time.cpu"]["value"]
    assert both["gain_seconds"] == pytest.approx(0.9 * min(seconds, advice["seconds"]))


def test_users_add_and_replace_rules(assay, advise, divider, tmp_path):
    (tmp_path / "rule.ini").write_text("""[Advice Division]
when = 0
text = Off.

[advice forbidden]
title = No division in a hot path
each = line
when = divisions > 4e6
severity = error
text = {this} in {function} divides {divisions} times.
change = Ask \x1b[31m first.
""")
    result = assay.record("count", divider, options=["--exact", "--define", "rule.ini"]).result
    only, = advise(result, status=1)["findings"]
    assert only["evidence"] == "program.c:4 in much divides 6,000,000 times."
    assert only["place"]["line_number"] == 4 and only["gain_seconds"] is None
    text = assay("report", result).stdout
    assert "No division in a hot path" in text and "\x1b" not in text


@pytest.mark.parametrize("lines, message", [
    ("weight = divisons", "did you mean 'divisions'"),
    ("wieght = loads", "did you mean 'weight'"),
    ("least = 5", "has 'least' but no gain"),
    ("least = many", "'least' cannot be 'many'"),
    ("bound = user", "unknown bound 'user'"),
    ("callees = malloc", "only some of what rows by caller need"),
    ("each = fnction", "did you mean 'function'"),
    ("each = stack\nweight = loads", "cannot be weighed"),
    ("change = Lose {lods} loads.", "did you mean 'loads'"),
])
def test_a_faulty_rule_is_named(assay, tmp_path, lines, message):
    (tmp_path / "rule.ini").write_text(f"[advice mine]\nwhen = loads > 0\ntext = Yes.\n{lines}\n")
    result = assay.record("count", "true", options=["--exact"]).result
    error = assay("advise", result, "--define", "rule.ini", status=2).stderr
    assert "rule.ini" in error and message in error


def test_ranks_are_peers(assay, advise, compile_program):
    program = compile_program("""#include <stdlib.h>
int main(void) {
    for (volatile long i = atoi(getenv("OMPI_COMM_WORLD_RANK")) ? 1e6 : 2e7; i; i--) {}
}""")
    for rank in "01":
        assay("count", "--exact", "-q", "-o", "job.assay", "--", program,
              env=os.environ | {"OMPI_COMM_WORLD_RANK": rank})
    assay("merge", "-q", "job.rank0.assay", "job.rank1.assay", "-o", "all.assay")
    assert places(advise("all.assay"), "imbalance") == [("main", 3)]


def test_no_result(assay):
    assert "there is no result in .assay/" in assay("advise", status=2).stderr
