"""Times import and check on an ordinary file, and on interval logs of growing size."""

import argparse
import tempfile
from pathlib import Path

from run import best_run
from workloads import ASSAY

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[0, 10, 100, 1000])
    parser.add_argument("--forms", nargs="+", default=list(FORMS), choices=FORMS)
    options = parser.parse_args()
    commands = {
        "import": [ASSAY, "import", "-q", "-o", "result", "log", "--cpu", "haswell"],
        "check": [ASSAY, "check", "log", "--cpu", "haswell"],
    }
    with tempfile.TemporaryDirectory() as name:
        for form in options.forms:
            for megabytes in options.megabytes:
                write_log(Path(name, "log"), form, megabytes * 1_000_000)
                for title, command in commands.items():
                    repeats = 1 if megabytes > 10 else 5
                    cost = best_run(command, Path(name), repeats)
                    print(f"{title:6} {form:4} {megabytes:5} MB {cost.seconds:8.3f} s CPU "
                          f"{cost.megabytes:5.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
