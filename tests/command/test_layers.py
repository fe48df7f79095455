"""The check of the order of folders, which `make lint` runs, can fail."""

import subprocess
import sys

import pytest

FOLDERS = ["base", "isa", "counters", "store", "sources", "sources/os", "report", "cli"]


@pytest.mark.parametrize("file, include, complaint", [
    ("cli/x.c", "sources/os/it.h", ""),
    ("report/html/x.c", "report/it.h", ""),
    ("base/x.c", "store/it.h", "src/base/ may not use src/store/"),
    ("base/x.c", "../store/it.h", "src/base/ may not use src/store/"),
    ("sources/x.c", "sources/os/it.h", "src/sources/ may not use src/sources/os/"),
    ("report/html/x.c", "sources/it.h", "src/report/ may not use src/sources/"),
    ("counters/x.c", "isa/it.h", "src/counters/ may not use src/isa/"),
    ("sources/new/x.c", "base/it.h", "has no row"),
])
def test_only_includes_that_point_upward_pass(root, tmp_path, file, include, complaint):
    files = {f"src/{folder}/it.h": "" for folder in FOLDERS}
    files["docs/architecture.md"] = "".join(f"| `src/{folder}/` | |\n" for folder in FOLDERS)
    files[f"src/{file}"] = f'#include "{include}"\n'
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = subprocess.run([sys.executable, root / "scripts/check_layers.py", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == bool(complaint) and complaint in done.stderr
