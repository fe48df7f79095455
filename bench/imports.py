"""`check`, which includes an import, of an ordinary file and of long interval logs."""

from pathlib import Path

from figures import heading, show
from scaling import compare
from timing import Bench, Cost

EVENTS = ["cycles", "instructions", "branches", "branch-misses", "r01c2", "r010e"]
FORMS = {
    "text": "{time:16.9f} {value:18,}      {event:32} #    1.00 things     (62.47%)\n",
    "csv": "{time:16.9f},{value},,{event},1000000,62.47,1.00,things\n",
    "json": '{{"interval" : {time:.9f}, "counter-value" : "{value}.000000", "unit" : "", "event" : '
    '"{event}", "event-runtime" : 1000000, "pcnt-running" : 62.47}}\n',
}


def write_log(path: Path, form: str, size: int) -> None:
    rows = "".join(
        FORMS[form].format(time=99999.5, value=900_000_000 >> index, event=event)
        for index, event in enumerate(EVENTS)
    )
    with path.open("w") as log:
        for interval in range(1, size // len(rows) + 2):
            log.write(rows.replace("99999.500000000", f"{interval / 100:15.9f}"))


def logs(bench: Bench) -> None:
    def check(form: str, megabytes: int, runs: int) -> Cost:
        write_log(bench.directory / "log", form, megabytes * 1_000_000)
        return bench.best_with_peak(["assay", "check", "log", "--cpu", "haswell"], runs)

    heading("check of perf stat's output: CPU time")
    for form in bench.chosen({name: [] for name in FORMS}):
        show(f"{form}, an ordinary file", check(form, 0, 5).seconds)
        compare(f"{form}, 1 GB", check(form, 100, 1), check(form, 1000, 1), has_fixed_memory=True)
