"""Reads the examples: how each is built and measured, and the place that advice should name."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent


class Example(NamedTuple):
    source: Path
    measurement: list[str]
    flags: list[str]
    line: int
    data: str | None

    @property
    def rule(self) -> str:
        return self.source.stem

    def build(self, directory: Path, fixed: bool) -> Path:
        program = directory / f"{self.rule}-{'fixed' if fixed else 'slow'}"
        compiler = "g++" if self.source.suffix == ".cc" else "gcc"
        subprocess.run([compiler, "-O2", "-g", "-pthread", *self.flags, *["-DFIXED"] * fixed,
                        self.source, "-o", program], check=True)
        return program


def read(source: Path) -> Example:
    text = source.read_text()
    header = {key: value.split() for key, value in re.findall(r"\* (\w+): ([^*\n]*)", text)}
    mark = re.search(r"/\* here(?:, on (\w+))? \*/", text)
    assert mark, f"{source} marks no line"
    return Example(source, header["Measure"], header.get("Flags", []),
                   text.count("\n", 0, mark.start()) + 1, mark[1])


EXAMPLES = [read(source) for source in sorted(FOLDER.glob("*.c*"))]
