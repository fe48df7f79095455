import csv
import io
import json
import re
import sqlite3
import subprocess

import pytest
from patience import statistical

pytestmark = pytest.mark.engine


def diff(assay, old, new, *options, status=0):
    return json.loads(assay("diff", old, new, "--format", "json", *options, status=status).stdout)


def changes(report, name="instructions"):
    return [
        (row[report["by"]], row["status"], row["values"][name]["change"]) for row in report["rows"]
    ]


def edit(result, *statements):
    with sqlite3.connect(result) as database:
        for statement in statements:
            database.execute(statement)


def test_rows_explain_the_change(assay, count):
    old, new = count(1000), count(1100, "-DEXTRA=extra", name="renamed")
    report = diff(assay, old, new)
    assert report["totals"]["instructions"] == {
        "old": 2209,
        "new": 2411,
        "change": 202,
        "percent": pytest.approx(100 * 202 / 2209),
        "source": "exact",
        "comparable": True,
    }
    assert changes(report) == [
        ("work", "changed", 200),
        ("extra", "new", 1),
        ("_start", "changed", 1),
        ("steady", "same", 0),
    ]
    assert ("extra", "gone", -1) in changes(diff(assay, new, old))
    text = assay("diff", old, new).stdout
    assert text.startswith("instructions: 2,209 to 2,411, +9.14%\n")
    assert "steady" not in text.split("By function")[1]
    assert re.search(r"2,002 +2,202 +\+200 +\+9.99% +work", text)
    table = csv.DictReader(io.StringIO(assay("diff", old, new, "--format", "csv").stdout))
    assert ("work", "instructions", "200") in [
        (r["function"], r["name"], r["change"]) for r in table
    ]


@pytest.mark.parametrize(
    "before, after, name",
    [
        ("work", "work.constprop.0.isra.0", "work"),
        ("work.llvm.123456", "work.llvm.987", "work"),
        (
            "_ZN3app4work17h0123456789abcdefE",
            "_ZN3app4work17hfedcba9876543210E.llvm.55",
            "app::work",
        ),
        ("_RNvCs1234_3app4work", "_RNvCs9876_3app4work", "app::work"),
        ("_Z4worki", "_Z4worki.part.0", "work(int)"),
    ],
)
def test_functions_match_across_builds(assay, count, before, after, name):
    old, new = count(1000, f"-DWORK={before}"), count(1001, f"-DWORK={after}")
    report = diff(assay, old, new, "--fail-above", f"instructions@{name.split('(')[0]}=+2")
    assert changes(report)[0] == (name, "changed", 2) and len(report["rows"]) == 3


def test_a_cold_part_counts_with_its_function_but_an_overload_does_not(assay, count):
    old = count(1000, "-DWORK=_Z4worki")
    cold, other = (
        count(1000, "-DWORK=_Z4worki", f"-DEXTRA={it}") for it in ("_Z4worki.cold", "_Z4workd")
    )
    assert ("work(int)", "changed", 1) in changes(diff(assay, old, cold))
    assert ("work(double)", "new", 1) in changes(diff(assay, old, other))


def test_relative_and_absolute_limits(assay, count):
    old, new = count(1000), count(1100)  # 2,209 and 2,409; work has 2,002 and 2,202
    for passing, failing in [
        ("=9.06%", "=9.05%"),
        ("=+200", "=+199"),
        ("=2409", "=2.408k"),
        ("@work=10%", "@work=9,9%"),
        ("@function:work=2202", "@work=2201"),
        ("@steady=0%", "@module:rounds=0%"),
        ("@s*=0%", "@w?r*=0%"),
        ("@*t*=207", "@*t*=206"),  # steady and _start
        ("@process:rounds=10%", "@thread:rounds=9%"),
    ]:
        report = diff(
            assay,
            old,
            new,
            "--fail-above",
            f"instructions{passing},instructions{failing}",
            status=1,
        )
        assert [it["verdict"] for it in report["gate"]] == ["passed", "failed"], passing
    for passing, failing in [
        ("=8.4%", "=8.3%"),
        ("=-8.4%", "=-8.3%"),
        ("=-200", "=-199"),
        ("=2209", "=2210"),
    ]:
        assay("diff", new, old, "--fail-below", "instructions" + passing)
        assay("diff", new, old, "--fail-below", "instructions" + failing, status=1)
    assay("diff", new, old, "--fail-above", "instructions=0%")


def test_what_is_missing_fails(assay, count):
    old, new = count(1000, "-DEXTRA=extra"), count(1000)
    for limit, reason in [
        ("instructions@extra=50%", "no function 'extra' in the new"),
        ("instructions@region:work=50%", "no region 'work'"),
        ("instrutions=50%", "did you mean 'instructions'"),
        ("l1d.misses=50%", "neither result has"),
        ("time.wall@work=50%", "time.wall by function"),
    ]:
        gate = diff(assay, old, new, "--fail-above", limit, status=1)["gate"][0]
        assert gate["verdict"] == "missing" and reason in gate["reason"]
    edit(new, "UPDATE quantities SET total = NULL, origin = 0 WHERE name = 'time.wall'")
    assert (
        "unavailable in the new"
        in assay("diff", old, new, "--fail-above", "time.wall=9s", status=1).stdout
    )


def test_limits_on_bytes_and_system_calls(assay, count):
    result = count(1000, options=["--exact"])  # two calls store 16 bytes
    limits = "bytes.stored=16B,bytes.stored=0.0157KiB,bytes.stored=0.0157kB"
    report = diff(assay, result, result, "--fail-above", limits, status=1)
    assert [it["verdict"] for it in report["gate"]] == ["passed", "passed", "failed"]
    result = count(1000, measurement="traps")
    gate = diff(assay, result, result, "--fail-above", "syscalls@syscall:exit*=0", status=1)["gate"]
    assert (gate[0]["verdict"], gate[0]["new"]) == ("failed", 1)


def test_limits_on_data(assay, compile_program):
    source = """#include <stdlib.h>
        _Alignas(64) char table[1 << 18], small_a[640], small_b[1280];
        __attribute__((noipa)) void touch(volatile char *at, int lines) {
            while (lines--) at[64 * lines] = 1; }
        int main(void) {
            touch(table, LINES), touch(small_a, 10), touch(small_b, 20);
            touch((char *)malloc(1 << 20) + 4096, 2 * LINES); }"""
    old, new = (  # every line misses once, and the allocation moves down the file
        assay.record("dcache", compile_program(top + source, "-g", f"-DLINES={lines}"),
                     options=["--cpu", "x86-64", "--model", "line=64"]).result
        for top, lines in (("", 1000), ("\n", 1100))
    )
    places = ["table=10%", "table=+99", "small_*=30", "main (*)=+199", "absent=0%"]
    limits = ",".join(f"l1d.misses@data:{it}" for it in places)
    gate = diff(assay, old, new, "--fail-above", limits, status=1)["gate"]
    assert [(it["verdict"], it["old"], it["new"]) for it in gate] == [
        ("passed", 1000, 1100),
        ("failed", 1000, 1100),
        ("passed", 30, 30),
        ("failed", 2000, 2200),
        ("missing", None, None),
    ]
    done = assay("diff", old, new, "--fail-above", "l1d.miss_percent@data:small_*=1", status=2)
    assert "several rows by data" in done.stderr


def test_the_gate_says_what_became_of_a_function(assay, compile_program):
    source = """namespace text { HOW int parse(int n) { return n * n / 7; } }
        int main(int n, char **) { return text::parse(n); }"""
    old, new = (
        assay.record("count", compile_program(source, f"-DHOW={how}", suffix=".cc")).result
        for how in ("__attribute__((noipa))", "static inline")
    )
    for other, name, hint in [
        (old, "parse", "did you mean 'text::parse'"),
        (new, "text::parse", "inlined into 'main'"),
    ]:
        gate = diff(assay, old, other, "--fail-above", f"instructions@{name}=1%", status=1)["gate"]
        assert hint in gate[0]["reason"]


def test_another_measurement_is_one_mismatch(assay, count):
    old, new = count(1000, measurement="dcache"), count(1000, measurement="profile")
    assert [it["id"] for it in diff(assay, old, new, status=1)["findings"]] == [
        "different-measurement"
    ]


def test_text_has_the_calls_that_changed_and_whole_stacks(assay, count):
    old, longer, more = (
        count(*it, measurement="calls", options=["--paths"])
        for it in ([1000], [1100], [1100, "-DEXTRA=extra"])
    )
    assert "By call" not in assay("diff", old, longer).stdout
    calls = assay("diff", old, more).stdout.split("By call")[1]
    assert "_start > extra" in calls and "> work" not in calls
    stacks = assay("diff", old, longer, "--by", "stack").stdout
    assert re.search(r"\+200 .* work +rounds\n +< _start\n", stacks)


def test_limits_from_a_file(assay, count, tmp_path):
    old, new, gate = count(1000), count(1100), tmp_path / "gate"
    gate.write_bytes(
        b"\xef\xbb\xbf# limits\r\n\r\nFail-Above  Instructions = 9,5 %  # why\r\n"
        b"--fail-above='instructions@work=5%'\r\nfail-below\tinstructions=1,000,000\r\n"
    )
    report = diff(assay, old, new, "--gate", gate, status=1)
    assert [it["verdict"] for it in report["gate"]] == ["passed", "failed", "failed"]
    for text, message in [
        ("# nothing\n", "has no limits"),
        ("\ninstructions=2%\n", "line 2"),
        ("fail-above instructions=1,000", "ambiguous"),
        ("fail-above instructions=nan", "not an amount"),
        ("fail-above instructions=5ms", "is a time"),
        ("fail-above instructions=5MB", "is a size"),
        ("fail-above time.wall=2m", "write a time in s"),
        ("fail-above instructions", "no amount"),
    ]:
        gate.write_text(text)
        assert message in assay("diff", old, new, "--gate", gate, status=2).stderr


@pytest.mark.parametrize(
    "topic, flags, old_options, new_options, measurement",
    [
        ("cpu", [], [], ["--cpu", "core2"], "count"),
        ("only", [], [], ["--only", "work"], "count"),
        ("repeatable", [], ["--exact"], ["--repeatable", "--cpu", "x86-64"], "count"),
        ("exit_status", ["-DSTATUS=3"], [], [], "count"),
        ("model", [], ["--cpu", "core2"], ["--cpu", "core2", "--model", "l1d=16K:4"], "dcache"),
    ],
)
def test_unlike_runs_never_pass(assay, count, topic, flags, old_options, new_options, measurement):
    old = count(1000, options=old_options, measurement=measurement)
    new = count(1000, *flags, options=new_options, measurement=measurement)
    assert "not comparable" in assay("diff", old, new, status=1).stdout
    report = diff(assay, old, new, "--fail-above", "instructions=50%", status=1)
    assert [it["id"] for it in report["findings"]] == [f"different-{topic}"]
    assert report["gate"][0]["verdict"] == "not comparable"
    assert diff(assay, old, new, "--ignore", topic)["findings"][0]["severity"] == "warning"


def test_an_attached_run_is_unlike_a_launched_one(assay):
    launched = assay.record("profile", "sleep", 0.05).result
    with subprocess.Popen(["sleep", "600"]) as target:
        try:
            for name in "attached", "again":
                assay("profile", "-q", "-o", name, "-p", target.pid, "--duration", 0.05)
        finally:
            target.kill()
    for pair in (launched, "attached"), ("attached", launched):
        assert "not comparable" in assay("diff", *pair, status=1).stdout
        found = diff(assay, *pair, status=1)["findings"]
        assert [it["id"] for it in found if it["severity"] == "error"] == ["different-attached"]
        diff(assay, *pair, "--ignore", "attached")
    diff(assay, "attached", "again")


def test_a_further_event_leaves_runs_comparable(assay, count):
    old, new = count(1000, options=["--exact"]), count(1000, options=["--exact", "-e", "faults"])
    assert diff(assay, old, new, "--fail-above", "instructions=0%")["findings"] == []


def test_the_processor_matters_unless_runs_are_repeatable(assay, count):
    for options, status in [([], 1), (["--repeatable", "--cpu", "x86-64"], 0)]:
        old, new = count(1000, options=options), count(1000, options=options, name="other")
        edit(new, "UPDATE runs SET processor = 'another'")
        assay("diff", old, new, "--fail-above", "instructions=0%", status=status)


def test_values_from_another_source_fail(assay, count):
    old, new = count(1000), count(1000)
    edit(new, "UPDATE quantities SET origin = 5 WHERE name = 'instructions'")
    gate = diff(assay, old, new, "--fail-above", "instructions=50%", status=1)["gate"][0]
    assert gate["reason"] == "it was exact, and is now sampled"


def test_repeated_runs_give_means_and_noise(assay, count):
    old, new = count(1000, options=["--repeat", 3]), count(1100, options=["--repeat", 4])
    assert changes(diff(assay, old, new))[0] == ("work", "changed", 200)
    assert changes(diff(assay, count(1000), new))[0] == ("work", "changed", 200)
    edit(old, "UPDATE run_totals SET value = 100 + 10 * run WHERE name = 'switches'")
    for base, exceeds in [(110, False), (150, True)]:
        edit(new, f"UPDATE run_totals SET value = {base} + 10 * run WHERE name = 'switches'")
        total = diff(assay, old, new)["totals"]["switches"]
        # Welch: variances of the means 100/3 and 500/12, and 4 whole degrees of freedom.
        assert total["noise"] == pytest.approx(2.776 * 75**0.5)
        assert (total["change"], total["exceeds_noise"]) == (base - 95, exceeds)


@statistical
def test_stacks_and_inclusive_values(assay, tree):
    old, new = (assay.record("profile", tree, rounds).result for rounds in (10**7, 10**8))
    report = diff(assay, old, new)
    assert (
        report["rows"][0]["function"] == "leaf"
        and report["rows"][0]["values"]["time.cpu"]["noise"] > 0
    )
    heavy = next(row for row in report["rows"] if row["function"] == "heavy")
    truth = next(row for row in assay.report(new)["rows"] if row["function"] == "heavy")
    assert heavy["values"]["time.cpu.inclusive"]["new"] == truth["values"]["time.cpu.inclusive"]
    stacks = diff(assay, old, new, "--by", "stack")
    assert any(row["stack"].endswith("main;heavy;leaf") for row in stacks["rows"])
    assert sum(it[2] for it in changes(stacks, "time.cpu")) == pytest.approx(
        report["totals"]["time.cpu"]["change"]
    )


@pytest.mark.parametrize("measurement", ["fp", "dtlb", "branch", "wait", "trace", "overview"])
def test_a_result_equals_itself(assay, tree, measurement):
    result = assay.record(measurement, tree).result
    assert "unchanged" in assay("diff", result, result).stdout
    for by in ["function", "line", "thread", "data"]:
        assert {row["status"] for row in diff(assay, result, result, "--by", by)["rows"]} <= {
            "same"
        }


def test_markdown_renders_as_tables(assay, count):
    done = assay(
        "diff",
        count(1000),
        count(1100),
        "--format",
        "markdown",
        "--fail-above",
        "instructions=2%",
        status=1,
    )
    html = subprocess.run(
        ["cmark-gfm", "-e", "table"], input=done.stdout, text=True, capture_output=True, check=True
    ).stdout
    assert html.startswith("<p><strong>The gate failed") and html.count("<table>") == 3
    assert "<td><code>work</code></td>" in html and '<td align="right">+200</td>' in html


def test_the_recipe_in_the_manual(assay, root, tmp_path, monkeypatch, require_cpu):
    require_cpu("avx2", "fma", "bmi2")
    recipe = (root / "docs/ci.md").read_text().split("## A recipe")[1]
    gate, script = re.findall(r"```\w*\n(.*?)```", recipe, re.S)[:2]
    (tmp_path / "assay.gate").write_text(gate)
    (tmp_path / "performance").write_text(script)
    monkeypatch.setenv("PATH", str(assay.path.parent), prepend=":")
    run = dict(cwd=tmp_path, capture_output=True, text=True, timeout=120)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init"], check=True, **run)
    for rounds, status in [(10000, 0), (10100, 1)]:
        (tmp_path / "benchmark.c").write_text(
            f"void parse(void) {{ for (int i = 0; i < {rounds}; i++); }} int main() {{ parse(); }}"
        )
        subprocess.run([*git, "add", "benchmark.c"], check=True, **run)
        subprocess.run([*git, "commit", "-m", "Change"], check=True, **run)
        done = subprocess.run(["sh", "performance", f"HEAD~{status}"], **run)
        assert done.returncode == status, done.stdout + done.stderr
        assert ("FAILED | above | `instructions@parse" if status else "unchanged") in done.stdout


@pytest.mark.slow  # a sanitized libassay needs a sanitized program
def test_regions(assay, compile_program, root, build_tree):
    program = compile_program(
        """#include <assay.h>
        int main(int count) {
            assay_region_begin("outer");
            assay_region_begin(count > 2 ? "renamed" : "inner");
            int left = 1000 * count;
            __asm__ volatile("1: dec %0; jnz 1b" : "+c"(left));
            assay_region_end(count > 2 ? "renamed" : "inner");
            assay_region_end("outer");
        }""",
        f"-I{root}/include",
        f"-L{build_tree}/lib",
        f"-Wl,-rpath,{build_tree}/lib",
        "-lassay",
    )
    old, new, renamed = (assay.record("count", program, *"xx"[:n]).result for n in range(3))
    limits = "instructions@inner=+1999,instructions@outer=+0,instructions.inclusive@outer=+1999"
    gate = diff(assay, old, new, "--fail-above", limits, status=1)["gate"]
    assert [(it["verdict"], it["change"]) for it in gate] == [
        ("failed", 2000),
        ("passed", 0),
        ("failed", 2000),
    ]
    assert "By region" in assay("diff", old, new).stdout
    done = assay("diff", old, renamed, "--fail-above", "instructions@inner=900%", status=1)
    assert "no region 'inner' in the new" in done.stdout
    sampled = assay.record("profile", program).result  # which corrects other quantities
    for pair in (old, sampled), (sampled, old):
        assert "not comparable" in assay("diff", *pair, status=1).stdout
    done = assay("report", sampled, "--by", "region", "--columns", "time.wall.corrected")
    assert "corrected" in done.stdout


def test_call_graphs(assay, count, compile_program):
    old, new = count(1000, measurement="calls"), count(1100, "-DEXTRA=extra", measurement="calls")
    by_call = diff(assay, old, new, "--by", "call")
    assert ("_start > work", "changed", 200) in changes(by_call, "instructions.inclusive")
    assert ("_start > extra", "new", 1) in changes(by_call, "calls")
    assert "_start > work" in assay("diff", old, new, "--by", "call").stdout
    assay("diff", old, new, "--fail-above", "instructions.inclusive@work=+200,calls@work=1")

    split = compile_program(
        """
        __attribute__((noinline)) void part(void) __asm__("work.part.0");
        void part(void) { for (volatile int i = 0; i < 100; i++); }
        __attribute__((noinline)) void work(void) { part(); }
        int main(void) { work(); }"""
    )
    result = assay.record("calls", split).result
    (truth,) = (row["values"] for row in assay.report(result)["rows"] if row["function"] == "work")
    (work,) = (
        row["values"] for row in diff(assay, result, result)["rows"] if row["function"] == "work"
    )
    assert work["calls"]["new"] == 1
    assert (
        work["instructions.inclusive"]["new"]
        == work["instructions"]["new"]
        == truth["instructions.inclusive"]
    )


def test_merged_results(assay, tree):
    plain, more = (assay.record("coverage", tree, *it).result for it in [[], [1000, "unused"]])
    assay("merge", plain, more, "-o", "both.assay")
    report = diff(assay, plain, "both.assay", "--fail-below", "functions.reached=+1")
    assert report["metrics"]["functions.missed"]["change"] == -1
    assert ("unused", "changed", -1) in changes(report, "functions.missed")
    assert report["totals"]["instructions"]["percent"] == pytest.approx(0, abs=5)
    done = assay("annotate", "both.assay", "--function", "leaf", "--format", "json")
    assert json.loads(done.stdout)["functions"][0]["notices"] == []


def test_functions_of_repeated_runs_have_noise(assay, count):
    def merged(name, *rounds):
        assay("merge", *map(count, rounds), "-o", name)
        return name

    old = merged("old.assay", 1000, 1010, 1020)
    for rounds, exceeds in [((1005, 1015, 1025), False), ((1100, 1110, 1120), True)]:
        rows = diff(assay, old, merged(f"{exceeds}.assay", *rounds))["rows"]
        work, start = (row["values"]["instructions"] for row in rows[:2])
        # Each has a deviation of 20 instructions, and together they have 4 degrees of freedom.
        assert work["noise"] == pytest.approx(2.776 * (2 * 400 / 3) ** 0.5)
        assert work["exceeds_noise"] == exceeds and start["noise"] == 0
