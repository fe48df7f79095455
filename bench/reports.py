"""Times reports, diffs, exports and HTML pages of a compiler's results, beside Valgrind's tools."""

import importlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from run import best_run, run_once
from tools import PEERS
from workloads import ASSAY

SOURCE = """#include <regex>
int main(int, char **words) { return std::regex_match(words[1], std::regex(words[2])); }
"""
COMMANDS = [
    "assay report old.assay",
    "cg_annotate old.out",
    "assay diff old.assay new.assay",
    "cg_diff old.out new.out",
    "assay annotate old.assay",
    "assay export old.assay --format pprof",
    "assay export old.assay --format callgrind",
]
PAGES = {
    "count": "report old.assay",
    "calls": "report calls.assay",
    "profile": "report profile.assay",
    "diff": "diff old.assay new.assay",
}
FLAGS = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run",
         "--disable-component-update", "--window-size=1360,900"]
PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def record(directory: Path) -> None:
    subprocess.run(["g++", "-E", "-xc++", "-", "-o", directory / "unit.ii"], input=SOURCE,
                   text=True, check=True)
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    for name, level in [("old", "-O0"), ("new", "-O1")]:
        command = [compiler, "-quiet", "-fpreprocessed", level, "unit.ii", "-o", "/dev/null"]
        run_once([ASSAY, "count", "-q", "-o", f"{name}.assay", "--", *command], directory, "cpu")
        run_once(PEERS["cachegrind-plain"] + command, directory, "cpu")
        shutil.move(directory / "result", directory / f"{name}.out")
        for other in ["calls", "profile"] if name == "old" else []:
            run_once([ASSAY, other, "-q", "-o", f"{other}.assay", "--", *command], directory, "cpu")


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


def time_pages(browser: Any, directory: Path) -> None:
    for name, text in PAGES.items():
        command = [ASSAY, *text.split(), "--format", "html"]
        seconds = best_run(command, directory, 5).seconds
        page = directory / f"{name}.html"
        page.write_bytes(subprocess.check_output(command, cwd=directory))
        print(f"{seconds:6.3f} s  HTML of {name}, {page.stat().st_size / 1e6:.1f} MB")
        for view in ["summary", "function"] + ["stack"] * (name != "diff"):
            seconds = min(time_opening(browser, f"{page.as_uri()}#{view}") for _ in range(3))
            print(f"{seconds:6.3f} s    opening at #{view}")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        record(Path(directory))
        for text in COMMANDS:
            command = [ASSAY if word == "assay" else word for word in text.split()]
            seconds = best_run(command, Path(directory), 5).seconds
            print(f"{seconds:6.3f} s  {text}")
        with start_browser() as browser:
            time_pages(browser, Path(directory))


if __name__ == "__main__":
    main()
