import tempfile
from pathlib import Path

import pytest
from installed import Stranger, run


@pytest.fixture
def public():
    """A directory that any user can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory(prefix="assay-install-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def stranger(public):
    (public / "home").mkdir()
    return Stranger(public / "home")


@pytest.fixture
def url(stranger, root):
    """A git repository of the sources as they are now, whether committed or not."""
    copy = stranger.home / "sources"
    copy.mkdir()
    for path in root.iterdir():
        if not path.name.startswith((".", "build")):
            run("cp", "-r", path, copy)
    stranger("""git init -q -b main origin && cd origin && cp -r ../sources/* . && git add .
                git -c user.name=test -c user.email=test@localhost commit -qm test""")
    return f"file://{stranger.home}/origin"


@pytest.fixture
def help_of(assay, monkeypatch, tmp_path):
    """The --help of every measurement and command, by name."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    lists = assay("--help").stdout.split("\nMeasurements\n")[1].split("\nExample\n")[0]
    names = [line.split()[0] for line in lists.splitlines() if line[:2] == "  " != line[2:4]]
    assert {"count", "wait", "report", "info"} < set(names)
    return {name: assay(name, "--help").stdout for name in names}
