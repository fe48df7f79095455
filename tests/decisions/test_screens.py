"""What a user reads on the way from a first measurement to a comparison."""

import json
import os
import re

import pytest

pytestmark = pytest.mark.engine

SWEEP = """#include <stdlib.h>
__attribute__((noipa)) int sweep(char *cells) {
    int sum = 0;
    for (int x = 0; x < 64; x++)
        for (int y = 0; y < ROWS; y++)
\t    sum += cells[y * 4096 + x];
    return sum;
}
int main(void) { return sweep(calloc(ROWS, 4096)); }
"""
MODEL = ["--exact", "--model", "l1d=32K:8,l2=1M:16,llc=16M:16"]


@pytest.fixture
def misses(assay, compile_program):
    def record(rows=20000, above="", options=()):
        program = compile_program(above + SWEEP, f"-DROWS={rows}")
        return assay.record("dcache", program, options=[*MODEL, *options]).result

    return record


def table(text, title):
    return text.split(f"\n{title}")[1].split("\n\n")[0].splitlines()[2:]


def test_long_tables_end_where_rows_stop_mattering(assay, misses):
    result = misses()
    rows = table(assay("report", result).stdout, "By function")
    assert len(rows) == 4 and "sweep" in rows[0] and "more, with <0.1%" in rows[3]
    assert len(table(assay("report", result, "--limit", "15").stdout, "By function")) == 16


@pytest.mark.parametrize("measurement, shown, hidden", [
    ("fp", r"by width +80.0% vector128(.*\n)+Rate +>", "fp.compares"),
    ("traps", r"By function(.*\n)+By data(.*\n)+By syscall", "syscalls.by_caller"),
])
def test_a_report_is_about_a_screen(assay, compile_program, root, measurement, shown, hidden):
    result = assay.record(measurement, compile_program(root / "examples" / "heat.c", "-O3"),
                          options=["--exact"]).result
    text = assay("report", result).stdout
    assert re.search(shown, text) and hidden not in text and "report --all" in text
    assert text.split("\nAdvice")[0].count("\n") < 45 and text.count("\n   Try ") <= 1
    assert hidden in assay("report", result, "--all").stdout


def test_a_chosen_grouping_gives_only_its_table(assay, misses):
    result = misses()
    text = assay("report", result, "--by", "line").stdout
    assert "program.c:6" in text and "l1d.references" not in text and "Advice" not in text
    assert "[1] true-LRU" in text
    assert "l1d.references" in assay("report", result, "--by", "total").stdout


@pytest.mark.parametrize("by, giver", [("call", "calls"), ("lock", "wait"), ("syscall", "traps")])
def test_a_grouping_that_the_result_lacks_is_explained(assay, by, giver):
    result = assay.record("count", "true", options=["--exact"]).result
    text = assay("report", result, "--by", by).stdout
    assert f"nothing by {by}. 'assay {giver}'" in text
    assert "nothing by" not in assay("report", result, "--by", "module").stdout


def test_short_numbers_have_one_style(assay, tmp_path):
    (tmp_path / "own.ini").write_text("[metric odd]\nformula = 5236.4 + 0 * instructions\n")
    result = assay.record("count", "true").result
    text = assay("report", result, "--define", "own.ini", "--columns", "instructions,odd").stdout
    assert " 5236 " in table(text, "By function")[0]


def test_a_cut_name_loses_its_mark_first(assay, compile_program):
    program = compile_program("""
        static inline int add_up_all_the_numbers(volatile int n) { while (n) n--; return n; }
        int main(void) { return add_up_all_the_numbers(1000000); }
    """, name="a_program_with_a_long_name")
    result = assay.record("count", program, options=["--exact"]).result
    row = table(assay("report", result, "--by", "line").stdout, "By line")[0]
    assert " add" in row and row.endswith("bers")


def test_one_of_a_kind_is_singular(assay):
    done = assay("traps", "--", "sh", "-c", "trap : USR1; kill -USR1 $$")
    assert " system calls, 1 signal, 0 split locks" in done.stderr


def test_annotate_keeps_the_indentation_of_tabs(assay, misses):
    text = assay("annotate", misses(), "--source", "--function", "sweep").stdout
    assert "of the total" in text and "of the run" not in text
    assert re.search(r"^> +[\d.]+[kMG] .* 6  {13}sum", text, re.M)


def test_advice_names_the_result_and_the_allocation(assay, misses):
    text = " ".join(assay("report", misses().name).stdout.split())
    assert "Advice ('assay advise result-0.assay' has" in text
    assert "sweep at program.c:6, on memory from main (program.c:9)" in text


def test_suggested_commands_keep_the_input(assay, tmp_path):
    for name in "a b", "other":
        (tmp_path / name).write_text("text\n")
    assay.shell("assay count -q -o new.assay -- cat <'a b'; assay fp -q -o fp.assay -- cat <other\n"
                "assay count -q -o old.assay -- cat <other")
    assert "  assay dtlb -- cat <'./a b'\n" in assay("advise", "new.assay").stdout
    assert "differ in their command" in assay("advise", "new.assay", "fp.assay", status=2).stderr
    assert "standard input was another file" in assay("diff", "old.assay", "new.assay").stdout


def test_diff_finds_the_results_that_are_not_named(assay, tmp_path):
    def measure(*arguments):
        before = set(tmp_path.glob(".assay/*"))
        assay(*arguments)
        new, = set(tmp_path.glob(".assay/*")) - before
        os.utime(new, (len(before) + 1,) * 2)
        return str(new.relative_to(tmp_path))

    def compared(*named):
        report = json.loads(assay("diff", *named, "--format", "json").stdout)
        return report["old"]["file"], report["new"]["file"]

    first = measure("count", "true")
    assert "no other 'count'" in assay("diff", status=2).stderr
    second = measure("count", "true")
    measure("fp", "true")
    measure("count", "true", "argument")
    third = measure("count", "true")
    assert compared() == (second, third)
    assert compared(first) == (first, third)
    assert compared(f"./{third}") == (f"./{third}", second)
    assert re.search(f"old .*\n +{second}\nnew .*\n +{third}\n", assay("diff").stdout)
    assay("diff", first, second, third, status=2)


def test_diff_follows_an_allocation_that_an_edit_has_moved(assay, misses):
    old, new = misses(), misses(10000, above="\n\n")
    report = json.loads(assay("diff", old, new, "--by", "data", "--format", "json").stdout)
    assert [(row["data"], row["status"]) for row in report["rows"] if "program.c" in row["data"]] \
        == [("main (program.c)", "changed")]


def test_diff_has_no_tables_of_what_was_not_recorded(assay, misses):
    text = assay("diff", misses(), misses(10000), "--columns", "l1d.misses").stdout
    assert "By data" in text and "By call" not in text and "By sharing" not in text


def test_diff_shows_native_times_and_no_false_100_percent(assay, misses):
    old, new = (misses(rows, options=["--timed"]) for rows in (20000, 9))
    text = assay("diff", old, new).stdout
    assert {"time.wall", "time.cpu"} <= {row.split()[0] for row in table(text, "Totals")}
    rows = table(text, "By function")
    assert re.search(r"-99.9% +sweep", rows[0]) and len(rows) <= 6


def test_diff_of_samples_has_units_and_calls_no_code_gone(assay, compile_program):
    source = """#include <time.h>
        __attribute__((noipa)) void spin(void) { for (volatile int i = 0; i < 100000; i++); }
        int main(int count, char **words) {
            while (clock() < (count > 1 ? 300000 : 100000))
                if (count > 1) spin(); else for (volatile int i = 0; i < 100000; i++);
        }"""
    program = compile_program(source)
    old, new = (assay.record("overview", program, *rest).result for rest in (["spin"], []))
    text = assay("diff", old, new).stdout
    assert re.match(r"time.cpu: [\d.]+ to [\d.]+ s", text) and "\n  time.wall " in text
    assert re.search(r"-100.0% .* spin", text)


@pytest.mark.engine
@pytest.mark.parametrize("measurement, figure",
                         [("dcache", "penalty.l2_miss"), ("dtlb", "penalty.walk")])
def test_misses_keep_their_details_one_option_away(assay, tree, measurement, figure):
    result = assay.record(measurement, tree, options=["--exact"]).result
    brief = assay("report", result).stdout
    assert brief.count("\n") < 55 and "By function" in "".join(brief.splitlines()[:10])
    assert "By data" in brief and "report --all" in brief and figure not in brief
    assert figure in assay("report", result, "--all").stdout
    assert figure in assay.report(result)["totals"]


@pytest.mark.parametrize("seconds", ["0.042000000", "0.045000000", "0.051000000"])
def test_what_falls_to_nothing_falls_by_exactly_100_percent(assay, seconds):
    for name, value in ("old", seconds), ("new", "0.000000000"):
        assay("import", "-q", "-o", name, input="Performance counter stats for 'x':\n"
              f"  1000  instructions\n  1.000000000 seconds time elapsed\n  {value} seconds sys\n")
    assert re.search(r"time.system .* -100.0%", assay("diff", "old", "new").stdout)
