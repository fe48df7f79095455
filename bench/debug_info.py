"""Every command on a program with hundreds of MB of debug information, of which little runs."""

from figures import TWICE_AS_FAST, Peer, heading, show
from timing import Bench, Command, under

UNITS, UNITS_RUN = 200, 5
UNIT = """#include <regex>
extern "C" int unit() {
    int matches = 0;
    for (int i = 0; i < 2000; i++)
        matches += std::regex_match(std::to_string(i * 7919), std::regex("(1|[2-5]+)[0-9]*3"));
    return !matches;
}
"""
PERF_REPORT = ["perf", "report", "--stdio"]
# Each with the peer that does the same job.
READERS: dict[str, Command] = {
    "report profile.assay": PERF_REPORT,
    "report profile.assay --by line": [*PERF_REPORT, "--sort", "srcline"],
    "annotate profile.assay": ["perf", "annotate", "--stdio"],
    "report count.assay": [],
    "report count.assay --by line": [],
    "report dcache.assay --by data": [],
    "annotate count.assay": [],
    "advise dcache.assay": [],
    "diff count.assay count.assay": [],
    "export count.assay --format pprof": [],
    "report count.assay --format html": [],
}


def build(bench: Bench) -> None:
    """Links many copies of one unit, each with its own code and debug information."""
    (bench.directory / "unit.cc").write_text(UNIT)
    bench.run(["g++", "-O2", "-g", "-fno-gnu-unique", "-c", "unit.cc"])
    names = [f"unit{number}" for number in range(UNITS)]
    for name in names:
        bench.run(["objcopy", "-R.group", f"--redefine-sym=unit={name}", f"-G{name}", "unit.o",
                   f"{name}.o"])
    called = names[::UNITS // UNITS_RUN]
    (bench.directory / "main.c").write_text(
        "".join(f"int {name}(void);\n" for name in called)
        + f"int main(void) {{ return {' + '.join(f'{name}()' for name in called)}; }}\n")
    bench.run(["gcc", "main.c", *(f"{name}.o" for name in names), "-lstdc++", "-o", "large"])


def split(bench: Bench) -> None:
    bench.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", "large", "large.debug"])
    bench.run(["objcopy", "--strip-debug", "--add-gnu-debuglink=large.debug", "large"])


def time_all(bench: Bench) -> None:
    native = bench.best(["./large"], 3)
    for name in "count", "profile", "dcache", "calls", "coverage":
        cost = bench.best([*under(name, "--force", result=f"{name}.assay"), "./large"], 2)
        show(name, cost.seconds, peer=Peer("native", native.seconds))
        show(f"{name}: memory", cost.megabytes, "MB")
    bench.run(["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "1000", "./large"])
    for words, peer in READERS.items():
        cost = bench.best_with_peak(["assay", *words.split()], 2)
        if peer:
            show(words, cost.seconds, peer=Peer(f"perf {peer[1]}", bench.run(peer).seconds),
                 goal=TWICE_AS_FAST)
        else:
            show(words, cost.seconds)
        show(f"{words}: memory", cost.megabytes, "MB")


def commands(bench: Bench) -> None:
    build(bench)
    heading(f"a program of {(bench.directory / 'large').stat().st_size / 1e6:.0f} MB: CPU time")
    time_all(bench)
    split(bench)
    heading("the same with a separate, compressed debug file")
    time_all(bench)
