"""likwid-perfctr and PAPI, whose counts come by region."""

import json

import pytest

from import_helpers import check, events_of, read, refusal, values_of

PROCESSOR = "CPU name:{0}Intel(R) Xeon(R) CPU\nCPU type:{0}Intel Xeon Haswell EN/EP/EX processor\n"


def likwid(form, tables):
    """`tables` holds (region, group, {event: a value for each of two threads})."""
    lines = []

    def table(*rows):
        for row in rows:
            cells = list(map(str, row))
            lines.append(f"| {' | '.join(cells)} |" if form == "|" else form.join(cells + [""]))
            lines.extend(["+------+---+"] * (form == "|"))

    threads = ["HWThread 0", "HWThread 1"]
    for region, group, counts in tables:
        title = [f"Region {region}"] * bool(region) + [f"Group {group}"]
        csv_title = form.join(["TABLE", *title]) + f" Raw{form}G{form}3"
        lines.append(", ".join(title) + ": G" if form == "|" else csv_title)
        if region:
            table(["Region Info", *threads], ["RDTSC Runtime [s]", 0.5, 0.75], ["call count", 2, 3])
        rows = [[name, f"PMC{i}", *values] for i, (name, values) in enumerate(counts.items())]
        table(["Event", "Counter", *threads], *rows)
        sums = [[f"{row[0]} STAT", row[1], 9, 9] for row in rows]
        table(["Event", "Counter", "Sum", "Min"], *sums)
        table(["Metric", *threads], ["Runtime (RDTSC) [s]", 0.5, 0.75], ["CPI", 1, 2])
    return "output\n" + PROCESSOR.format("\t" if form == "|" else form) + "\n".join(lines)


@pytest.mark.parametrize("form", ["|", ",", ";"])
def test_likwid_regions(assay, form):
    tables = [
        ("solve fast", 1, {"INSTR_RETIRED_ANY": (100, "2.5e+03"), "UOPS_ISSUED_ANY": (7, "-")}),
        ("io", 1, {"INSTR_RETIRED_ANY": (1, 2), "UOPS_ISSUED_ANY": (3, 4)}),
    ]
    report = read(assay, likwid(form, tables), by="region")
    assert events_of(report) == {"INSTR_RETIRED_ANY": 2603, "UOPS_ISSUED_ANY": 14}
    assert report["settings"]["cpu"].startswith("haswell")
    names = ["instructions", "uops.issued", "calls", "time.wall"]
    rows = {row["region"]: [row["values"][name] for name in names] for row in report["rows"]}
    assert rows == {"solve fast": [2600, 7, 5, 0.75], "io": [3, 7, 5, 0.75]}


def test_likwid_groups_count_at_different_times(assay):
    tables = [
        ("", 1, {"INSTR_RETIRED_ANY": (100, 100), "CPU_CLK_UNHALTED_CORE": (50, 50)}),
        ("", 2, {"INSTR_RETIRED_ANY": (900, 900), "UOPS_ISSUED_ANY": (900, 900)}),
    ]
    report = read(assay, likwid("|", tables), by="run")
    assert report["metrics"]["instructions.per_cycle"]["value"] == 2
    assert [row["values"]["time.wall"] for row in report["rows"]] == [0.75, 0.75]
    assert "HSD140" in check(assay, likwid("|", tables))["erratum"]["text"]


def test_likwid_with_a_damaged_value(assay):
    for value, words in [("12x", "'12x' of E_X cannot be read"), ("1,234", "ambiguous")]:
        assert words in refusal(assay, likwid("|", [("", 1, {"E_X": (1, value)})]))


@pytest.mark.parametrize("form", ["|", ","])
@pytest.mark.parametrize(
    "old, new, words",
    [
        ("Event", "Event.", "has no heading"),
        ("Event", "\uff25vent", "has no heading"),
        ("Counter", "Z\u00e4hler", "has no heading"),
        ("E_X", "E X", "are not an event and its counter"),
        ("PMC0", "", "are not an event and its counter"),
        ("777", "", "E_X has 0 of its 2 values"),
    ],
)
def test_likwid_loses_no_damaged_table(assay, form, old, new, words):
    text = likwid(form, [("a", 1, {"E_X": (777, 2)}), ("b", 1, {"E_X": (3, 4)})])
    line = text[: text.index("E_X")].count("\n") + 1
    message = refusal(assay, text.replace(old, new, 1))
    assert f"line {line}: " in message and words in message


@pytest.mark.parametrize("heading, row", [("|", " "), (",", ",")])
def test_likwid_timeline_is_refused_with_a_remedy(assay, heading, row):
    names = heading.join(["# GID", "MetricsCount", "CpuCount", "Total runtime [s]", "CPI"])
    values = row.join(["1", "1", "1", "1.0", "0.4"])
    message = refusal(assay, PROCESSOR.format("\t") + f"{names}\n{values}\n")
    assert "line 3: this is likwid-perfctr's timeline mode" in message and "without -t" in message


def papi(*threads):
    """Each thread is a list of (name, parent, instructions)."""
    return json.dumps(
        {
            "papi_version": "7.0.0.0",
            "event_definitions": {"PAPI_TOT_INS": {}, "perf::TASK-CLOCK": {}},
            "threads": {
                number: {
                    "regions": {
                        index: {
                            "name": name,
                            "parent_region_id": str(parent),
                            "cycles": "5",
                            "real_time_nsec": "1000000000",
                            "perf::TASK-CLOCK": "500000000",
                            "PAPI_TOT_INS": {"region_value": str(count), "read_1": "1"},
                        }
                        for index, (name, parent, count) in enumerate(regions)
                    }
                }
                for number, regions in enumerate(threads)
            },
        }
    )


def test_papi_counts_nested_regions_once(assay):
    source = papi([("outer", -1, 100), ("inner", 0, 30), ("inner", 0, 40), ("end", -1, 1)])
    report = read(assay, source, by="region")
    assert events_of(report) == {"perf::TASK-CLOCK": 2e9, "PAPI_TOT_INS": 171}
    totals = values_of(report["totals"])
    assert (totals["instructions"], totals["time.wall"], totals["time.cpu"]) == (101, 2, 1)
    rows = {row["region"]: row["values"]["instructions"] for row in report["rows"]}
    assert rows == {"outer": 100, "inner": 70, "end": 1}
    for by in "run", "phase":
        rows = read(assay, source, by=by)["rows"]
        assert [row["values"]["instructions"] for row in rows] == [101]


def test_papi_threads_and_ranks(assay):
    source = papi([("work", -1, 5)], [("work", -1, 6)])
    report = read(assay, source + "\n" + source, by="run")
    assert [row["values"]["instructions"] for row in report["rows"]] == [11, 11]
    assert report["totals"]["time.wall"]["value"] is None


def test_papi_6_0_0(assay):
    region = {"work": {"region_count": "3", "cycles": "9", "PAPI_TOT_CYC": {"total": "7"}}}
    report = read(assay, json.dumps({"threads": [{"id": "1", "regions": [region]}]}))
    assert events_of(report) == {"PAPI_TOT_CYC": 7} and report["totals"]["calls"]["value"] == 3


def test_papi_that_is_damaged(assay):
    assert "line 1: the JSON is not valid" in refusal(assay, papi([("work", -1, 5)])[:-9])
    assert "PAPI_TOT_INS is not a count" in refusal(assay, papi([("work", -1, -5)]))
    assert "holds no counts" in refusal(assay, papi([]))
