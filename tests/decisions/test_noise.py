"""Rows of repeated runs are judged against Welch's test on known counts."""

import json
import os
import statistics

import pytest

# Slow, since a sanitized libassay needs a sanitized program.
pytestmark = [pytest.mark.engine, pytest.mark.slow]

# Each side has a deviation of 10 rounds, and together they have 4 degrees of freedom.
NOISE_IN_ROUNDS = 2.776 * (2 * 100 / 3) ** 0.5
PROGRAM = """#include <assay.h>
#include <stdlib.h>
__attribute__((noipa)) void work(long left) { __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left)); }
__attribute__((noipa)) int outer(long rounds) { work(rounds); return 0; }
int main(void) {
    long rounds = atol(getenv("ROUNDS"));
    for (long i = 0; i < rounds; i++) { assay_region_begin("step"); assay_region_end("step"); }
    return outer(rounds);
}"""


@pytest.fixture
def rows(assay, compile_program, build_tree):
    """The rows of a diff of runs with 1000, 1010 and 1020 rounds, and with `more` than those."""
    program = compile_program(PROGRAM, f"-I{build_tree}/include", f"{build_tree}/lib/libassay.a")

    def find(measurement, by, more, ranks=({},)):
        for name, base in (("old", 1000), ("new", 1000 + more)):
            runs = [assay.record(measurement, program, env=os.environ | rank | {"ROUNDS": str(it)})
                    for it in (base, base + 10, base + 20) for rank in ranks]
            files = [next(assay.directory.glob(f"{run.result.stem}.*")) for run in runs]
            assay("merge", *files, "-o", name)
        report = json.loads(assay("diff", "old", "new", "--format", "json", "--by", by).stdout)
        return {str(row[by]): row["values"] for row in report["rows"]}

    return find


@pytest.mark.parametrize("more", [5, 100])
def test_regions(rows, more):
    entries = rows("profile", "region", more)["step"]["calls"]
    assert entries["noise"] == pytest.approx(NOISE_IN_ROUNDS)
    assert entries["exceeds_noise"] == (more == 100)


def test_inclusive_values(assay, rows):
    outer = rows("calls", "function", 5)["outer"]["instructions.inclusive"]
    assert outer["noise"] == pytest.approx(2 * NOISE_IN_ROUNDS) and not outer["exceeds_noise"]
    columns = "instructions,instructions.inclusive"
    assert "~+10" in assay("diff", "old", "new", "--columns", columns).stdout


@pytest.mark.parametrize("more", [5, 100])
def test_a_caller_has_a_row_only_for_a_change_beyond_the_noise(assay, rows, more):
    outer = rows("calls", "function", more)["outer"]
    assert (outer["instructions"]["change"], outer["instructions.inclusive"]["change"]) == (
        0, 2 * more)
    columns = "instructions,instructions.inclusive"
    text = assay("diff", "old", "new", "--by", "function", "--columns", columns, "-n", 0).stdout
    assert " work" in text and (" outer" in text) == (more == 100)


def test_ranks(assay, rows):
    rank = rows("count", "rank", 100, [{"PMI_RANK": "0"}, {"PMI_RANK": "1"}])["1"]["instructions"]
    assert rank["noise"] == pytest.approx(rank["change"] / 100 * NOISE_IN_ROUNDS, rel=0.05)
    report = json.loads(assay("diff", "old", "new", "--format", "json").stdout)
    work, = (row["values"]["instructions"] for row in report["rows"] if row["function"] == "work")
    assert work["noise"] == pytest.approx(2 * 2 * NOISE_IN_ROUNDS)


@pytest.mark.parametrize("by", ["function", "module", "stack"])
def test_sampled_rows_vary_as_the_single_runs_do(assay, compile_program, by):
    program = compile_program("""volatile long sink;
        __attribute__((noipa)) int spin(int depth) {
            for (long i = 0; i < 20000000; i++) sink = i;
            return depth ? spin(depth - 1) + spin(0) : 0;
        }
        int main(void) { return spin(2); }""")
    runs = [assay.record("profile", program).result for _ in range(3)]
    assay("merge", *runs, "-o", "all")
    column = "time.cpu" if by == "stack" else "time.cpu.inclusive"

    def values(rows):
        return {row[by]: row["values"][column] for row in rows if row.get("module") == program.name}

    singles = [values(assay.report(run, by)["rows"]) for run in runs]
    changes = values(json.loads(assay("diff", "all", "all", "--format", "json", "--by", by).stdout)
                     ["rows"])
    assert changes
    for name, change in changes.items():
        deviation = statistics.stdev(single.get(name, 0) for single in singles)
        assert change["noise"] == pytest.approx(2.776 * deviation * (2 / 3) ** 0.5, abs=1e-7), name
