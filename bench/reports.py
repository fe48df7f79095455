"""Times reports, diffs, exports and HTML pages of a compiler's results, beside Valgrind's tools."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from run import run_once
from tools import PEERS
from workloads import ROOT

ASSAY = str(ROOT / "build/bin/assay")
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
BROWSER = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking",
           "--disable-component-update", "--no-first-run", *["--no-sandbox"] * (os.geteuid() == 0)]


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


def time_opening(page: Path, view: str) -> float:
    """Wall time for a new browser to start, show the view, save a picture of it and end."""
    start = time.monotonic()
    subprocess.run([*BROWSER, f"--user-data-dir={page.parent}/browser", "--window-size=1360,900",
                    f"--screenshot={page}.png", f"{page.as_uri()}#{view}"],
                   check=True, capture_output=True)
    return time.monotonic() - start


def time_pages(directory: Path) -> None:
    page = directory / "page.html"
    page.write_text("")
    print(f"{min(time_opening(page, '') for _ in range(3)):6.3f} s  opening an empty page")
    for name, text in PAGES.items():
        command = [ASSAY, *text.split(), "--format", "html"]
        seconds = min(run_once(command, directory, "cpu").seconds for _ in range(5))
        page.write_bytes(subprocess.check_output(command, cwd=directory))
        opening = ", ".join(f"{view} {min(time_opening(page, view) for _ in range(3)):.2f} s"
                            for view in ["summary", "function", "stack"][:2 + (name != "diff")])
        print(f"{seconds:6.3f} s  HTML of {name}, {page.stat().st_size / 1e6:.1f} MB; "
              f"opening {opening}")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        record(Path(directory))
        for text in COMMANDS:
            command = [ASSAY if word == "assay" else word for word in text.split()]
            seconds = min(run_once(command, Path(directory), "cpu").seconds for _ in range(5))
            print(f"{seconds:6.3f} s  {text}")
        time_pages(Path(directory))


if __name__ == "__main__":
    main()
