"""The summary and the tables of the page, against the JSON report."""

import os
import pty
import subprocess

import pytest
from selenium.webdriver import Keys

from browser import number

pytestmark = [pytest.mark.engine, pytest.mark.slow]

BACKGROUND = "return getComputedStyle(document.body).backgroundColor"
FIGURES = """return Array.from(document.querySelectorAll('.figures tr'), (row) =>
  [row.cells[0].textContent, row.querySelector('b').textContent,
   row.querySelector('.badge').firstChild.data, row.querySelector('.badge').title])"""


def test_summary_gives_values_sources_and_reasons(assay, show, tree):
    result = assay.record("count", tree, options=["--exact"]).result
    report, page = assay.report(result), show(result)
    shown = {name: rest for name, *rest in page.run(FIGURES)}
    figures = report["totals"] | report["metrics"]
    for name, it in figures.items():
        assert shown[name][1] == it["source"], name
        if it["value"] is None:
            assert shown[name][0] == "–" and it["reason"] in page.texts(".notes li")
        elif it["source"] == "exact" and isinstance(it["value"], int):
            assert number(shown[name][0]) == it["value"], name
    assert figures["cycles"]["value"] is None
    assert len(page.texts(".finding:not(.advice)")) == len(report["findings"])
    assert "Chart.js Contributors" in page.driver.page_source

    light = page.run(BACKGROUND)
    page.prefer("dark")
    page.driver.execute_async_script("requestAnimationFrame(arguments[0])")
    assert page.run(BACKGROUND) != light
    page.press("t")
    assert page.run(BACKGROUND) == light
    page.press("?")
    assert page.find("dialog[open]")
    page.press(Keys.ESCAPE)
    assert not page.find("dialog[open]")


def test_clicking_from_module_to_source(assay, show, tree):
    result = assay.record("count", tree).result
    rows, page = assay.report(result)["rows"], show(result)
    page.go("Functions")
    listed = [(it["function"], number(it["instructions"])) for it in page.table("Functions")]
    assert listed == [(it["function"], it["values"]["instructions"]) for it in rows[:200]]
    page.click("th button", "stores")
    stores = sorted(it["values"]["stores"] for it in rows)
    assert number(page.table("Functions")[0]["stores"]) == stores[-1]
    page.click("th button", "stores")
    assert number(page.table("Functions")[0]["stores"]) == stores[0]

    page.go("Modules")
    page.click("td a", "tree")
    own = [it["function"] for it in rows if it["module"] == "tree"]
    assert [it["function"] for it in page.table("Functions")] == own
    page.click("td a", "leaf")
    [hot] = [it for it in page.table("Source") if "the hot line" in it["source"]]
    [line] = [it for it in assay.report(result, "line")["rows"] if it["line"] == hot["line"]]
    assert number(hot["instructions"]) == line["values"]["instructions"]
    assert number(hot["stores"]) == 5000 and "the hot line" in "".join(page.texts("tr.hot"))
    counted = sum(number(it["instructions"] or "0") for it in page.table("Instructions"))
    assert counted == dict(listed)["leaf"]


def test_keys_alone_reach_callers_source_and_frames(assay, show, tree):
    page = show(assay.record("calls", tree, options=["--paths"]).result)
    page.press(str(page.texts("#views a").index("Functions") + 1), "/", "LEAF tree")
    assert [it["function"] for it in page.table("Functions")] == ["leaf"]
    page.press(Keys.DOWN, Keys.ENTER)
    callers = {it["function"]: it["calls"] for it in page.table("Callers")}
    assert callers == {"heavy": "3", "light": "1", "aside": "1"}
    page.press("/", "sink +=", Keys.ENTER, Keys.ENTER)
    assert page.text("tr:focus td:nth-child(2)") == page.table("Source")[0]["line"]
    page.press("n")
    assert page.find("tr.hot:focus")
    page.press(Keys.BACKSPACE)
    assert page.text("tr:focus a") == "leaf" and len(page.table("Functions")) == 1

    page.press("[", "[", "/", "leaf", Keys.ENTER, Keys.DOWN)
    assert page.text("h1") == "Flame graph" and len(page.texts(".flame .match")) == 3
    first = page.text(".flame-details b")
    page.press(Keys.RIGHT)
    assert page.text(".flame-details b") not in (first, "all")
    page.press(Keys.ENTER)
    assert page.texts(".flame .above") == ["all"]
    page.press(Keys.ESCAPE)
    assert page.texts(".flame .above") == []


def test_flame_graph_has_the_stacks(assay, show, tree):
    result = assay.record("calls", tree, 10**5, options=["--paths"]).result
    rows = {it["function"]: it["values"] for it in assay.report(result)["rows"]}
    page = show(result, "--by", "stack")
    width = "return arguments[0].offsetWidth / document.querySelector('.flame').offsetWidth"
    total = sum(it["instructions"] for it in rows.values())
    share = rows["heavy"]["instructions.inclusive"] / total
    assert page.run(width, page.find(".flame span", "heavy")) == pytest.approx(share, abs=0.01)
    page.click(".flame span", "heavy")
    assert page.run(width, page.find(".flame span", "heavy")) == 1
    assert page.texts(".flame .above")[-1] == "main" and not page.find(".flame span", "light")
    page.find(".flame").send_keys(Keys.UP, Keys.DOWN)
    assert page.text(".amounts").startswith(f"{rows['heavy']['instructions.inclusive']:,} (")
    page.click(".flame-details a")
    assert page.text("h1") == "heavy"


def test_options_and_changed_source(assay, show, tmp_path):
    source = tmp_path / "a.c"
    source.write_text("void b(void) {}\nvoid a(void) { b(); b(); }\nint main(void) { a(); }\n")
    subprocess.run(["gcc", "-g", source, "-o", tmp_path / "a"], check=True)
    result = assay.record("count", tmp_path / "a").result
    source.write_text("// secret\n" * 3)
    page = show(result, "--by", "function", "--function", "?", "--sort", "name", "--reverse",
                "--columns", "stores", "--cumulative")
    assert [(it["function"], it["stores"]) for it in page.table("Functions")] == [
        ("b", "2"), ("a", "3")]
    page.click("td a", "a")
    assert "changed" in page.text(".finding") and "secret" not in page.driver.page_source
    assert "more are left out" in show(result, "--by", "function", "-n", 3).text(".count")

    done = assay("report", result, "--format", "html", "--columns", "cycles", status=2)
    assert done.stdout == "" and "cycles" in done.stderr
    terminal = pty.openpty()
    done = assay("report", result, "--format", "html", stdout=terminal[1], status=2)
    assert "> report.html" in done.stderr
    list(map(os.close, terminal))


def test_diff(assay, show, tree):
    results = [assay.record("calls", tree, rounds).result for rounds in (1000, 3000)]
    leaf = [assay.report(it)["rows"] for it in results]
    leaf = [it["values"]["instructions"] for it in sum(leaf, []) if it["function"] == "leaf"]
    limits = ["--fail-above", "instructions@leaf=10%", "--fail-above", "calls@leaf=0%"]
    page = show(*results, *limits, command="diff", status=1)
    assert page.text(".finding.error") == "The gate failed: 1 of 2 limits not met."
    assert [(it["verdict"], it["change"]) for it in page.table("Gate")] == [
        ("failed", f"{leaf[1] - leaf[0]:+,}"), ("passed", "0")]
    old, new = (assay.report(it)["totals"]["instructions"]["value"] for it in results)
    assert page.text("h1").startswith(f"instructions: {old:,} to {new:,}")
    assert "Calls" in page.visit_all()
    page.go("Modules")
    page.click("td a", "tree")
    rows = page.table("Functions")
    assert {it["module"] for it in rows} == {"tree"} and rows[0]["function"] == "leaf"
    assert page.plotted()[""][0] == number(rows[0]["new"]) - number(rows[0]["old"]) > 0


MARKUP = ["</script><script>hacked=1</script>", "<!--<script>", "<img src=x onerror=hacked=1>",
          "{{data}}", "__proto__", "\033[2J\u202eevil", '"\\&amp;']


def test_markup_stays_text(assay, show, tmp_path):
    folder = tmp_path / "<img onerror=hacked=1>"
    folder.mkdir()
    functions = "".join(f"void f{i}(int n) {{ while (n--); }} // {MARKUP[0]}\n" for i in range(7))
    calls = "".join(f"f{i}(n * 100000);" for i in range(7))
    (folder / "<b>.c").write_text(f"{functions}int main(int n) {{ {calls} }}\n")
    program = folder / "<i>"
    subprocess.run(["gcc", "-g", folder / "<b>.c", "-o", program], check=True)
    for index, name in enumerate(MARKUP):
        (tmp_path / "names").write_text(f"f{index} {name.replace(' ', '/')}\n")
        subprocess.run(["objcopy", "--redefine-syms", tmp_path / "names", program], check=True)
    shown = {it.replace(" ", "/").replace("\033", "\\x1b").replace("\u202e", "\\u202e")
             for it in MARKUP}
    results = [assay.record("count", program, *MARKUP[:count]).result for count in (3, 7)]
    for command, arguments in [("diff", results), ("report", results[:1])]:
        page = show(*arguments, command=command)
        assert MARKUP[2] in page.text("header")
        page.visit_all()
        page.go("Functions")
        assert {it["function"] for it in page.table("Functions")[:7]} == shown
        assert page.run("return window.hacked") is None and len(page.texts("script, img")) == 3
    page.click("td a", MARKUP[0])
    assert any(it["source"].endswith(MARKUP[0]) for it in page.table("Source"))

    assert page.run("try { document.body.innerHTML = '<b>' } catch (it) { return it.name }")
    assert page.complaints()


def test_a_long_name_keeps_the_function_in_sight(assay, show, compile_program):
    program = compile_program("""#include <string>
        struct my_operator;
        template <class...> struct Grid {
            __attribute__((noipa)) int operator<<(int) { return 0; } };
        int main() { return Grid<std::string, my_operator>() << 1; }""", suffix=".cc")
    page = show(assay.record("count", program).result, "--module", program.name)
    page.go("Functions")
    assert "basic_string" in page.find("td", "Grid<…>::operator<<(int)").get_attribute("title")
