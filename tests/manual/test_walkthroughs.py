"""Runs the commands that the README and the tutorial show, as they stand there."""

import os
import re
import subprocess

import pytest

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [text for its_language, text in found if its_language == language]


def test_the_readme(assay, root, tmp_path):
    targets, commands = blocks(root / "README.md", "sh")
    for target in re.findall(r"make (\w+)", targets):
        assert f"\n{target}:" in (root / "Makefile").read_text()
    (tmp_path / "build").mkdir()
    subprocess.run(["gcc", "-O3", "-g", "-o", tmp_path / "build/heat", root / "examples/heat.c"],
                   check=True)
    done = assay.shell(commands)
    assert "sum += cells[i]" in done.stdout and "diffuse" in (tmp_path / "heat.html").read_text()
    shown, = blocks(root / "README.md", "")
    assert [it for it in shown.replace("...", "").splitlines() if it not in done.stderr] == []


@pytest.fixture
def apt_config(tmp_path):
    """Lets apt-get fetch sources from the distribution's own archive, as this machine reaches it,
    with lists of the test's own."""
    home = tmp_path / "apt"
    (home / "lists/partial").mkdir(parents=True)
    (home / "conf").write_text(f'''
        Dir::Etc::SourceList "{home}/sources.list"; Dir::Etc::SourceParts "/dev/null";
        Dir::State::Lists "{home}/lists"; Dir::Cache "{home}";
        Acquire::Retries "0"; Acquire::http::Timeout "20";''')
    (home / "no-hooks").write_text("#clear APT::Update;\n")

    def apt_get(*arguments, **variables):
        try:
            return subprocess.run(["apt-get", *arguments], cwd=tmp_path, env=os.environ | variables,
                                  stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                  timeout=120, check=True).stdout
        except (OSError, subprocess.SubprocessError) as failure:
            pytest.skip(f"potrace's source cannot be had: {getattr(failure, 'stderr', failure)}")

    targets = apt_get("indextargets", "--format", "$(LABEL)|$(REPO_URI) $(RELEASE) $(COMPONENT)",
                      "Created-By: Packages")
    entries = set(re.findall(r"^(?:Debian|Ubuntu)\|(\S+ \w+ (?:main|universe))$", targets, re.M))
    (home / "sources.list").write_text("".join(f"deb-src {entry}\n" for entry in entries))
    apt_get("-c", home / "no-hooks", "update", APT_CONFIG=home / "conf")
    apt_get("source", "--download-only", "potrace", APT_CONFIG=home / "conf")
    if not list(tmp_path.glob("potrace_1.16-*.dsc")):
        pytest.skip("this distribution's potrace is not 1.16, which the tutorial patches")
    return home / "conf"


def test_the_tutorial(assay, root, tmp_path, apt_config):
    page = root / "docs/tutorial.md"
    done = assay.shell("exec 2>&1\n" + "".join(blocks(page, "sh")), APT_CONFIG=apt_config)
    output = " ".join(done.stdout.split())

    # Figures differ between machines, but the words around them must be today's.
    shown = [" ".join(line.split()) for block in blocks(page, "") for line in block.splitlines()]
    words = [line for line in shown if not re.search(r"\d|\.\.\.|^$", line)]
    assert len(words) > 8 and [line for line in words if line not in output] == []

    assert re.search(r"\[column-order\] Where lowpass at mkbitmap.c:(99|106), on memory from "
                     r"gm_new \(greymap.c:92\)", output)
    assert "lowpass" in (tmp_path / "potrace-1.16/report.html").read_text()
    old, new = (int(number.replace(",", "")) for number in
                re.search(r"l1d.misses.strided: ([\d,]+) to ([\d,]+)", output).groups())
    assert old > 4096 * 4096 and new < old / 100
