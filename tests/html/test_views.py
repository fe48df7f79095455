"""The views that one kind of result has, against the JSON report and known answers."""

import os
import subprocess

import pytest
from selenium.webdriver import Keys

from browser import number
from patience import first_with, statistical

pytestmark = pytest.mark.slow
engine = pytest.mark.engine


def value(report, name):
    return (report["totals"] | report["metrics"])[name]["value"]


@engine
def test_misses_by_data_object(assay, show, program):
    result = assay.record("dcache", program("models/programs/sharing.c"),
                          options=["--false-sharing"]).result
    page = show(result)
    assert "Shared lines" in page.visit_all()
    page.go("Data objects")
    rows = assay.report(result, "data")["rows"]
    listed = [(it["data"], number(it["cycles lost"])) for it in page.table("Data objects")]
    assert listed[:5] == [(it["data"], it["values"]["dcache.cycles_lost"]) for it in rows[:5]]
    page.click("tr.opens")
    users = [it["function"] for it in page.table("By function")]
    assert users == [it["function"] for it in rows[0]["code"]]


@engine
@statistical
def test_roofline(assay, show, compile_program, root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # so that each try measures the roofs
    heat = compile_program(root / "examples/heat.c", "-O3")
    result = assay.record("fp", heat, options=["--timed"]).result
    report, page = assay.report(result), show(result)
    page.go("Roofline")
    lines = {label.split(":")[0]: points for label, points in page.plotted().items()}
    [point] = lines["program"]
    assert point == {"x": value(report, "fp.ops_per_byte"),
                     "y": pytest.approx(value(report, "fp.ops") / value(report, "time.cpu"))}
    assert lines["vectors, single"][1]["y"] == value(report, "roof.vector_single")
    ridge = lines["memory"][1]
    assert ridge["y"] / ridge["x"] == pytest.approx(value(report, "roof.memory"))
    assert lines["diffuse"][0]["x"] == pytest.approx(0.25, abs=0.001)
    assert point["y"] < point["x"] * value(report, "roof.l1")
    assert value(report, "roof.l1") > value(report, "roof.memory")
    assert 1.5 < value(report, "roof.vector_single") / value(report, "roof.vector_double") < 2.7
    page.find("canvas").send_keys(Keys.RIGHT)
    assert page.text("figcaption").startswith("program: ") and "at least" not in page.text()

    page = show(assay.record("fp", heat, options=["--repeatable"]).result)
    page.go("Roofline")
    assert "at least" in page.text("header") and "--repeatable leaves out" in page.text(".notes")
    assert not any("bytes/s" in label for label in page.plotted())


def test_top_down_and_intervals_of_imports(assay, show, root):
    counts = {"slots": 1000, "topdown-retiring": 400, "topdown-bad-spec": 50,
              "topdown-fe-bound": 150, "topdown-be-bound": 400}
    text = "".join(f"{count}000,,{name},1,100.00,,\n" for name, count in counts.items())
    assay("import", "-o", "stat.assay", input=text)
    page = show("stat.assay")
    assert page.texts(".large li") == [
        "Retiring 40.0%", "Bad speculation 5.0%", "Front-end bound 15.0%", "Back-end bound 40.0%"]
    widths = page.run("""return Array.from(document.querySelectorAll('.large .stacked span'),
        (it) => it.offsetWidth / it.parentNode.offsetWidth)""")
    assert widths == pytest.approx([0.4, 0.05, 0.15, 0.4], abs=0.01)
    for sample, view in [("intervals.csv", "Timeline"), ("papi.json", "Regions")]:
        assay("import", root / "tests/import/samples" / sample, "-o", f"{view}.assay", status=None)
        assert view in show(f"{view}.assay", status=None).visit_all()


def test_timeline_of_trace(assay, show):
    result = first_with(lambda it: len(assay.report(it, "interval")["rows"]) > 3,
                        lambda: assay.record("trace", "sleep", 0.1, options=["-I", "20ms"]).result)
    rows = [it for it in assay.report(result, "interval")["rows"] if it["duration"]]
    page = show(result)
    page.go("Timeline")
    assert page.plotted(1)[""][:-1] == [
        {"x": it["interval"], "y": it["values"]["memory.resident"]} for it in rows]
    page.find("canvas").send_keys(Keys.RIGHT, Keys.RIGHT)
    assert float(page.text("figcaption").split()[0]) == pytest.approx(rows[1]["interval"])


@statistical
def test_timeline_and_locks_of_wait(assay, show, program):
    result = assay.record("wait", program("wait/programs/waits.c", "-O2"), 0.5).result
    report, page = assay.report(result, "lock"), show(result)
    page.visit_all()
    page.go("Timeline")
    points = page.plotted()["blocked on a lock"]
    assert sum(it["y"] for it in points[:-1]) * points[1]["x"] == pytest.approx(
        value(report, "time.waiting_for_locks"), rel=0.1)
    assert {it["lane"] for it in page.plotted(1)[""]} >= set(range(13))
    page.go("Locks")
    page.click("td a", "table_lock")
    assert page.table("Waiters")[0]["thread"].startswith("on_mutex")
    assert "hold_locks" in page.texts(".frames li")


def test_one_look_at_all_threads(assay, show, program):
    permit = "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)"
    command = ["/usr/bin/python3", "-c", f"{permit}; print(flush=True); open(0).read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        assay("wait", "-q", "-o", "look.assay", "-p", child.pid, "--duration", 0)
    [thread] = assay.report("look.assay")["threads"]
    page = show("look.assay")
    assert page.texts("h2")[0] == thread["thread"]
    page.visit_all()


@engine
def test_ranks(assay, show, tree):
    parts = [assay.record("count", tree, rounds, env=os.environ | {"PMIX_RANK": str(rank)})
             for rank, rounds in enumerate([10000, 10000, 40000])]
    assay("merge", *assay.directory.glob("result-*"), "-o", "job.assay")
    rows, page = assay.report("job.assay", "rank")["rows"], show("job.assay", "--by", "rank")
    assert len(rows) == len(parts) and "The slowest is rank 2" in page.text("header")
    assert page.plotted()["instructions"] == [it["values"]["instructions"] for it in rows]
    assert page.table("Excess")[0]["function"] == "leaf"
    page.find("select").send_keys("stores")
    assert page.plotted()["stores"] == [it["values"]["stores"] for it in rows]
    page.visit_all()


@pytest.mark.parametrize("measurement, view", [
    ("overview", "Timeline"), ("profile", "Flame graph"),
    *(pytest.param(*it, marks=engine) for it in [
        ("coverage", "Directories"), ("traps", "System calls"), ("stalls", "Functions"),
        ("dtlb", "Data objects"), ("branch", "Lines"), ("icache", "Files"), ("itlb", "Modules")]),
])
def test_other_measurements(assay, show, tree, measurement, view):
    rounds = 10**8 if measurement in ("overview", "profile") else 1000
    assert view in show(assay.record(measurement, tree, rounds).result, status=None).visit_all()


@engine
def test_advice_leads_to_its_line(assay, show, compile_program, root):
    slow = compile_program(root / "examples/advice/column-order.c", "-O2", "-fno-tree-vectorize")
    result = assay.record("dcache", slow, options=["--exact", "--repeatable"]).result
    [first, *_], page = assay.report(result)["advice"], show(result)
    assert all(first[key] in page.text(".advice") for key in ("title", "evidence", "change"))
    assert f"may save about {first['gain_percent']:.0f}%" in page.text(".advice")
    page.click(".advice a")
    assert "here, on matrix" in page.text("tr:focus")
