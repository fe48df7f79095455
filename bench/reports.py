"""Reports, diffs, exports and HTML pages of a compiler's results, beside Valgrind's tools."""

import importlib
import os
import shutil
from typing import Any

from figures import TWICE_AS_FAST, Peer, heading, show
from timing import Bench, Command, under
from tools import PEERS

SOURCE = """#include <regex>
int main(int, char **words) { return std::regex_match(words[1], std::regex(words[2])); }
"""
# Each with the peer that does the same job.
COMMANDS = {
    "report old.assay": "cg_annotate old.out",
    "diff old.assay new.assay": "cg_diff old.out new.out >diff.out && cg_annotate diff.out",
    "annotate old.assay": "",
    "export old.assay --format pprof": "",
    "export old.assay --format callgrind": "",
}
PAGES = {
    "count": "report old.assay",
    "calls": "report calls.assay",
    "profile": "report profile.assay",
    "diff": "diff old.assay new.assay",
}
FLAGS = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run",
         "--disable-component-update", "--window-size=1360,900"]
PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def record(bench: Bench) -> dict[str, Command]:
    """Counts two compilations, and returns their commands."""
    (bench.directory / "unit.cc").write_text(SOURCE)
    bench.run(["g++", "-E", "unit.cc", "-o", "unit.ii"])
    compiler = bench.output(["g++", "-print-prog-name=cc1plus"]).strip()
    jobs = {name: [compiler, "-quiet", "-fpreprocessed", level, "unit.ii", "-o", "/dev/null"]
            for name, level in [("old", "-O0"), ("new", "-O1")]}
    for name, job in jobs.items():
        bench.run(under("count", "--exact", result=f"{name}.assay") + job)
    return jobs


def commands(bench: Bench) -> None:
    heading("reports of cc1plus: CPU time")
    for name, job in record(bench).items():
        bench.run(under("calls", "--repeat", "3", result=f"{name}-calls.assay") + job)
        bench.run(PEERS["cachegrind-plain"] + job)
        (bench.directory / "result").rename(bench.directory / f"{name}.out")
    for words, peer in COMMANDS.items():
        ours, theirs = bench.race([["assay", *words.split()], ["sh", "-c", peer]], 5)
        show(words, ours.seconds, peer=Peer(peer.split()[0], theirs.seconds) if peer else None,
             goal=TWICE_AS_FAST if peer else None)
    show("diff of three repeats of calls",
         bench.best(["assay", "diff", "old-calls.assay", "new-calls.assay"], 3).seconds, goal=1)


def start_browser() -> Any:
    webdriver = importlib.import_module("selenium.webdriver")  # which lacks most of its types
    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=webdriver.chrome.service.Service(shutil.which("chromedriver")),
                            options=options)


def time_opening(browser: Any, address: str) -> float:
    """Wall time from the request for a page until it is drawn."""
    browser.get("about:blank")
    browser.get(address)
    return float(browser.execute_async_script(PAINTED)) / 1000


def pages(bench: Bench) -> None:
    heading("HTML pages of cc1plus: CPU time to write, and wall time to open at the slowest view")
    job = record(bench)["old"]
    for name in "calls", "profile":
        bench.run(under(name, result=f"{name}.assay") + job)
    with start_browser() as browser:
        for name, words in PAGES.items():
            command = ["assay", *words.split(), "--format", "html"]
            show(f"{name}: writing", bench.best(command, 5).seconds)
            page = bench.directory / f"{name}.html"
            show(f"{name}: size", page.write_text(bench.output(command)) / 1e6, "MB")
            show(f"{name}: opening",
                 max(min(time_opening(browser, f"{page.as_uri()}#{view}") for _ in range(3))
                     for view in ["summary", "function"] + ["stack"] * (name != "diff")))
