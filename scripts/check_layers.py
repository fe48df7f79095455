"""Checks that each #include between folders points upward in the table of docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# These run inside the measured process, where most of assay cannot.
USES_ONLY: dict[str, set[str]] = {
    "src/counters": set(),
    "src/board": set(),
    "src/engine": {"src/isa"},
    "lib": {"src/events", "src/counters", "src/board", "src/engine"},
}
# These know a run only through its result file.
READERS = ("src/analysis", "src/report", "src/export")


def read_order(root: Path) -> list[str]:
    table = (root / "docs/architecture.md").read_text()
    return re.findall(r"^\| `((?:src/[\w/]+|lib))/`", table, re.MULTILINE)


def folder_of(path: Path, order: list[str]) -> str | None:
    """A folder without a row is part of the one around it, but each source needs its own."""
    for folder in map(str, path.parents):
        if folder in order:
            return folder
        if Path(folder).parent == Path("src/sources"):
            break
    return None


def may_use(user: str, used: str, order: list[str]) -> bool:
    if user.startswith(READERS) and used.startswith("src/sources"):
        return False
    return used in USES_ONLY.get(user, set(order)) and order.index(used) < order.index(user)


def faults(root: Path) -> Iterator[str]:
    order = read_order(root)
    for folder in order:
        if not (root / folder).is_dir():
            yield f"docs/architecture.md: there is no {folder}/"
    for file in sorted([*root.glob("src/**/*.[chS]"), *root.glob("lib/**/*.[chS]")]):
        path = file.relative_to(root)
        user = folder_of(path, order)
        if not user:
            yield f"{path}: its folder has no row in docs/architecture.md"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if include := re.match(r'\s*#\s*include\s*["<](.*?)[">]', line):
                beside = (file.parent / include[1]).resolve()
                header = beside if beside.is_file() else root / "src" / include[1]
                used = folder_of(header.relative_to(root), order) if header.is_file() else None
                if used and used != user and not may_use(user, used, order):
                    yield f"{path}:{number}: {user}/ may not use {used}/"


def main() -> int:
    found = list(faults(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
