"""perf stat in each of its forms: written here with known values, and by this machine's perf."""

import json
import random
import shutil
import subprocess
import sys

import pytest

from import_helpers import events_of, imported, read, refusal, stat, values_of

LOCALES = {
    "C": ("", "."),
    "en_US": (",", "."),
    "de_DE": (".", ","),
    "fr_FR": ("\u202f", ","),
    "old fr_FR": (" ", ","),
    "ru_RU": ("\u00a0", ","),
    "de_CH": ("\u2019", "."),
}
PLACES = {
    "": [[]],
    "cpu": [["CPU0"], ["CPU1"]],
    "core": [["S0-D0-C0", "2"], ["S0-D0-C1", "2"]],
    "node": [["N0", "16"]],
    "thread": [["Web Content-12"], ["kworker/0:1-7"]],
}
NAMES = ["cycles:u", "r01c2", "cpu/event=0xa3,umask=0x06,cmask=6/", "sched:sched_switch", "faults"]


def write_row(form, locale, time, place, name, value, percent, repeats):
    group, mark = LOCALES[locale]

    def number(it, decimals, grouped=False):
        text = f"{it:{',' if grouped else ''}.{decimals}f}"
        return text.translate({ord(","): group, ord("."): mark})

    unit = "msec" if name == "task-clock" else ""
    decimals = 2 if unit else 0
    if form == "text":
        head = " ".join([f"{time:16.9f}"] * bool(time) + place)
        share = f"({number(percent, 2)}%)" if percent < 100 else ""
        spread = f"( +- {number(0.19, 2)}% )" if repeats else ""
        return (
            f"{head} {number(value, decimals, True):>18} {unit:4} {name:30}"
            f" #  {number(1.002, 3)} things  {spread}  {share}"
        )
    if form == "json":
        head = f'"interval" : {time:.9f}, ' * bool(time) + f'"thread" : "{place}", ' * bool(place)
        return (
            f'{{{head}"counter-value" : "{number(value, 6)}", "unit" : "{unit}", "event" : '
            f'"{name}", "event-runtime" : 991, "pcnt-running" : {number(percent, 2)}}}'
        )
    fields = [f"{time:16.9f}"] * bool(time) + place + [number(value, decimals), unit, name]
    fields += [number(7.3, 2) + "%"] * repeats + ["991", number(percent, 2), "14", "K/sec"]
    return form.join(fields)


@pytest.mark.parametrize("form", ["text", "json", ",", ";", "\t", "|", " ", ":", "@@", " ; "])
def test_random_files_give_their_sums(assay, form):
    chance = random.Random(form)
    for _ in range(14):
        locale, runs = chance.choice(list(LOCALES)), chance.randint(1, 3)
        kinds = [kind for kind in PLACES if kind != "thread" or form not in " :"]
        places, repeats = PLACES[chance.choice(kinds)], chance.random() < 0.3
        times = chance.choice([[0], [0.100123456, 1.000000001, 12.5]])
        names = ["task-clock"] + chance.sample(NAMES, 3)
        lines, sums = [], dict.fromkeys(names, 0)
        for _ in range(runs):
            lines += ["result: 42 items in 1.5 seconds", "1,2,3,4,5,6", "7 apples", '{"a": 1}']
            lines += [" Performance counter stats for 'x':", ""] * (form == "text" and not times[0])
            for time in times:
                for name in names:
                    for place in places:
                        value = chance.randrange(10 ** chance.randint(1, 14))
                        value /= 100 if name == "task-clock" else 1
                        sums[name] += value
                        percent = chance.choice([100, 62.47])
                        row = (time, place, name, value, percent, repeats)
                        lines.append(write_row(form, locale, *row))
        text = chance.choice(["\n", "\r\n", "\r"]).join(lines)
        report = read(assay, text, by="run")
        assert events_of(report) == pytest.approx(sums, rel=1e-14), text
        assert len(report["rows"]) == runs, text


# perf can lose the last interval.
AWAIT_INTERVALS = """
import os, time
for _ in range(3):
    printed = os.fstat(2).st_size
    while os.fstat(2).st_size == printed:
        time.sleep(0.01)"""


@pytest.mark.parametrize(
    "mode", ["", "-r 2", "-r 2 --table", "-I 10", "-I 10 --summary", "-a -A", "-a --per-core -I 10"]
)
@pytest.mark.parametrize("form", ["", "-x;", "-j"])
def test_this_machines_perf(assay, mode, form):
    """The program touches 3000 small pages, and a summary must not count them again."""
    program = "import mmap; m = mmap.mmap(-1, 3000 * 4096); m.madvise(15); m[::4096] = bytes(3000)"
    program += AWAIT_INTERVALS * ("-I" in mode)
    command = ["perf", "stat", "-e", "page-faults,task-clock", *mode.split(), *form.split()]
    trial = shutil.which("perf") and subprocess.run([*command, "true"], capture_output=True)
    if not trial or trial.returncode:
        pytest.skip("perf cannot do that here")
    with open(assay.directory / "counts", "w") as counts:
        subprocess.run([*command, sys.executable, "-S", "-c", program], stderr=counts, timeout=60)
    report = read(assay, assay.directory / "counts", by="run")
    faults = next(value for name, value in events_of(report).items() if "faults" in name)
    assert faults >= 3000 and (faults < 6000 or "-a" in mode)
    assert len(report["rows"]) == 1 and report["totals"]["time.cpu"]["value"] > 0


def test_counts_become_quantities_and_metrics(assay):
    counts = "task-clock 1500.25 cycles:k 5 cycles:u 4e9 instructions:u 2e9@50 branches:u uncounted"
    report = read(assay, stat(counts, elapsed=2, command="./solver -n 3"))
    assert report["command"] == ["./solver", "-n", "3"]
    assert values_of(report["totals"]) == {
        "cycles": 4e9,
        "instructions": 2e9,
        "branches": None,
        "time.cpu": 1.50025,
        "time.wall": 2,
    }
    assert report["totals"]["cycles"]["source"] == "hardware"
    ipc = report["metrics"]["instructions.per_cycle"]
    assert (ipc["value"], ipc["source"], ipc["running_percent"]) == (0.5, "scaled", 50)


def test_the_cpu_gives_raw_codes_their_meaning(assay):
    source = stat("r01c7 10 r04c7 100 r10c7 1000")
    assert "fp.ops.double" not in read(assay, source)["totals"]
    assert read(assay, source, "--cpu", "skylake")["totals"]["fp.ops.double"]["value"] == 4210


@pytest.mark.parametrize("options", [[], ["--cpu", "alderlake"]])
def test_hybrid_rows_are_unscaled(assay, options):
    counts = "cpu_core/cycles/ 1000e6@{} cpu_atom/cycles/ 500e6@{}"
    for command, shares, total, source in [
        ("x", (80, 20), 900e6, "hardware"),
        ("x", (40, 10), 900e6, "scaled"),
        ("system wide", (50, 50), 1500e6, "scaled"),
    ]:
        cycles = read(assay, stat(counts.format(*shares), command=command), *options)["totals"]
        assert (cycles["cycles"]["value"], cycles["cycles"]["source"]) == (total, source)


def test_runs_that_count_different_events(assay):
    source = stat("cycles 1000 instructions 2000") + stat("cycles 9000 branch-misses 7")
    report = read(assay, source, by="run")
    assert report["totals"]["cycles"]["value"] == 10000
    assert report["metrics"]["instructions.per_cycle"]["value"] == 2
    assert report["metrics"]["branches.misses_per_1000"]["value"] is None
    assert [row["values"]["instructions"] for row in report["rows"]] == [2000, None]
    assert [row["values"]["instructions.per_cycle"] for row in report["rows"]] == [2, None]


def test_an_event_in_two_groups_counts_once(assay):
    rows = ["100,,cycles,5,50.00", "7,,branches,5,50.00", "102,,cycles,5,50.00", "9,,r01,5,50.00"]
    assert events_of(read(assay, "\n".join(rows)))["cycles"] == 101
    assert events_of(read(assay, "\n".join(rows * 2)))["cycles"] == 202
    assert events_of(read(assay, stat("cycles 100 cycles 102")))["cycles"] == 101


HEAD = " Performance counter stats for 'x':\n"


@pytest.mark.parametrize(
    "text, events",
    [
        (HEAD + "  12,34,56,789  cycles", {"cycles": 123456789}),
        (HEAD + "  18446744073709551  cycles", {"cycles": 18446744073709551}),
        (HEAD + "  1.234  cycles\n  0,5 seconds time elapsed", {"cycles": 1234}),
        (HEAD + "  1,234  cycles", {"cycles": 1234}),
        (HEAD + "  1,234 msec task-clock  # 0,998 CPUs utilized", {"task-clock": 1.234}),
        (HEAD + "  0.588000  task-clock (msec)", {"task-clock": 0.588}),
        (HEAD + "  3.50 Joules\n power/energy-pkg/", {"power/energy-pkg/": 3.5}),
        (HEAD + "  5  cycles  a.slice\n  6  cycles  b.slice", {"cycles": 11}),
        (HEAD + "  5  unc_x.y [uncore_0]\n  6  unc_x.y [uncore_1]", {"unc_x.y": 11}),
        (HEAD + "  5  cycles  # \033[31m9.0%\033[m idle\n12 apples", {"cycles": 5}),
        ("\ufeff" + HEAD + "5 cycles\0\0", {"cycles": 5}),
        ("x" * 3_000_000 + "\n1000 cycles\n" + HEAD + "  5  cycles", {"cycles": 5}),
        ("  4,000,000  cycles\n  12  branch-misses\n", {"cycles": 4e6, "branch-misses": 12}),
        ((HEAD + "  5  cycles\n  6  faults").replace(" ", "\u00a0"), {"cycles": 5, "faults": 6}),
        ("5.0;;cpu/event=1;umask=2/;99.0;100", {"cpu/event=1,umask=2/": 5}),
        ("1.000000001 opened a.txt\n7,a_b,100,12.50\n" + HEAD + "  5  cycles", {"cycles": 5}),
        ("1.000000001  5  CYCLES:u\n2.000000001  6  cycles:u", {"CYCLES:u": 11}),
        (HEAD + "  5  cycles:h\n  6  cycles:H", {"cycles:h": 5, "cycles:H": 6}),
        ("1.000000001,5,,cycles,9,100.00\n1.000000001,,,,,0.2,stalled per insn", {"cycles": 5}),
        ("1.000000001 S0 2  5  cycles\n1.000000001 S0 2  # 0.2 stalled per insn", {"cycles": 5}),
        ("1.000000001  5  cycles\n1.000000001  TopdownL1  # 20.0 % tma_retiring", {"cycles": 5}),
        ("1000,cycles\n5,,branches\n", {"cycles": 1000, "branches": 5}),
        ('"5","","cycles","99","100"\n', {"cycles": 5}),
        ("  1.000000001  5  cycles\nworking...  2.000000001  6  cycles", {"cycles": 11}),
        (json.dumps([{"counter-value": "5.0", "event": "cycles"}] * 2, indent=1), {"cycles": 10}),
    ],
    ids=lambda it: repr(it)[-40:],
)
def test_odd_but_clear_files(assay, text, events):
    assert events_of(read(assay, text)) == events


def test_the_running_share_may_follow_a_second_metric(assay):
    text = HEAD + " 9 instructions # 2.38 insn per cycle\n   # 0.02 stalled per insn (83.33%)"
    assert read(assay, text)["events"][0]["running_percent"] == 83.33


@pytest.mark.parametrize(
    "text, words",
    [
        ("", "is empty"),
        ("hello\n1,2,3\n", "holds no counts"),
        (HEAD + "\n  0.5 seconds time elapsed", "holds no counts"),
        (HEAD + "GHz  insn per cycle\n3.2  1.51\n  0.5 seconds time elapsed", "--metric-only"),
        ("GHz,insn per cycle,\n3.2,1.51,\n", "--metric-only"),
        (" time,GHz,\n     1.000000001,3.2,\n", "--metric-only"),
        ("#  time  GHz\n     1.000000001   3.2   1.51   2.10%\n", "--metric-only"),
        ('{"GHz" : "3.2", "insn per cycle" : "1.51"}', "--metric-only"),
        ("1.000000001  1;50 msec task-clock\n1.000000001  5  cycles", "line 1: this row has the"),
        ("1.000000001  5  cycles\n1.000000001  1,50 Msec Task Clock", "line 2: this row has the"),
        ("1.000000001,5,,cycles,9,100.00\n1.000000001,6,,a b,9,100.00", "line 2: this row has the"),
        ("#N/A,,faults,123456,100.00\n5,,cycles,9,100.00", "line 1: the count of faults cannot"),
        (HEAD + "  5  cycles\n  12, 345  branches", "line 3: the count of branches cannot be read"),
        (stat("cycles 5").encode("utf-16"), "UTF-8"),
        (HEAD + "  1.234  cycles", "line 2: the number 1.234 is ambiguous"),
        (HEAD + "  1.234  cycles\n  0.5 seconds time elapsed", "1.234 is ambiguous"),
        (HEAD + "  1,234 msec task-clock", "1,234 is ambiguous"),
        (HEAD + "  5  cycles\n  12,34,5  branches", "line 3: the count of branches cannot be read"),
        (HEAD + "  -5  cycles", "cannot be read"),
        (HEAD + "  99999999999999999999999  cycles", "more than a counter can hold"),
        ("5,,cycles,9,100.00\n5x,,cycles,9,100.00", "line 2: the count of cycles cannot be read"),
        ("NaN,,faults,123456,100.00\n5,,cycles,9,100.00", "line 1: the count of faults cannot"),
        ("1.000000000  n/a  cycles\n2.000000000  5  cycles", "line 1: the count of cycles cannot"),
        ('{"interval" : null, "counter-value" : "5", "event" : "cycles"}', "cannot be read"),
        ('{"counter-value" : "many", "event" : "cycles"}', "cannot be read"),
        (HEAD + "".join(f" 1 e_{n}\n" for n in range(3000)), "over 1800 events"),
    ],
    ids=lambda it: repr(it)[-40:],
)
def test_bad_files_get_a_message(assay, text, words):
    assert words in refusal(assay, text)


def test_standard_input_and_the_report(assay):
    text = assay("import", input=stat("cycles 4e9 instructions 2e9")).stdout
    assert text.startswith("2,000,000,000 instructions") and "Saved as .assay/import-" in text
    assert "is a result already" in refusal(assay, imported(assay, stat("cycles 5")))
    assay.shell("sqlite3 other.db 'CREATE TABLE t(a)'")
    assert "is a result" not in assay("import", "other.db", status=2).stderr


def test_a_long_log_keeps_its_totals_in_fewer_intervals(assay):
    count = 300_000
    log = "".join(f"{n / 100:.9f},{n},,cycles,9,100.00\n" for n in range(1, count + 1))
    report = read(assay, log, by="interval")
    assert events_of(report) == {"cycles": count * (count + 1) // 2}
    assert [it["id"] for it in report["findings"]] == ["intervals-joined"]
    rows = [(row["interval"], row["values"]["cycles"]) for row in report["rows"]]
    assert rows == [(n / 100, 4 * n + 10) for n in range(0, count, 4)]


def test_samples_are_read_or_refused(assay, root):
    """They seed the fuzzers, and hold what those have found."""
    for path in (root / "tests" / "import" / "samples").iterdir():
        statuses = (0, 1, 2) if path.name.startswith("found-") else (0,)
        for options in [], ["--cpu", "haswell"]:
            assert assay("check", path, *options, status=None).returncode in statuses, path


@pytest.mark.parametrize("row", ["l2,345  branches", "branches 12345", "12,345branches", "branches",
                                 "?? ?  branches  # 1.2 M/sec", "#REF! x y branches",
                                 "oops uops_issued.any:u"])
def test_a_garbled_row_that_names_an_event_is_not_lost_silently(assay, row):
    table = assay("import", "-", input=f"{HEAD}  5  cycles\n  {row}\n", status=2)
    assert "line 3: the count of" in table.stderr
    report = read(assay, f"5,,cycles,9,100.00\n{row}\n")
    skipped, = (it["text"] for it in report["findings"] if it["id"] == "line-skipped")
    assert skipped.startswith("Line 2 names") and events_of(report) == {"cycles": 5}


@pytest.mark.parametrize("text", ["wrote a.txt in no_time\n5,,cycles,9,100.00",
                                  "ran 7 cycles\n" + HEAD + "  5  cycles\nwrote a.txt"])
def test_the_programs_output_draws_no_warning(assay, text):
    assert "line-skipped" not in [it["id"] for it in read(assay, text)["findings"]]
