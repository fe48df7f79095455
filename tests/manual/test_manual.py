"""The manual's links, its generated page and its commands."""

import re
import subprocess
import sys

import pytest


@pytest.fixture
def pages(root):
    return [root / "README.md", root / "CHANGELOG.md", *sorted(root.glob("docs/*.md"))]


def without_blocks(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(r"`[^`]*`", "", without_blocks(page)))


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_resolves(pages):
    found = [(page, link) for page in pages for link in links(page)]
    assert len(found) > 100
    assert [f"{page.name}: {link}" for page, link in found if not resolves(page, link)] == []


def test_the_readme_lists_every_page(root):
    listed = {root / link for link in links(root / "README.md")}
    assert set(root.glob("docs/*.md")) - listed == set()


def test_the_pages_that_code_and_data_name_exist(root):
    folders = ["bench", "cmake", "data", "examples", "include", "lib", "share", "src", "tools"]
    named = subprocess.check_output(["grep", "-rIoE", r"\bdocs/[a-z-]+\.md", *folders], cwd=root,
                                    text=True).split()
    assert [it for it in named if not (root / it.split(":")[1]).exists()] == []


@pytest.mark.engine
def test_the_generated_page_is_current(assay, root):
    generator = root / "tools/measurements_page.py"
    page = subprocess.check_output([sys.executable, generator, assay.path])
    assert page.decode() == (root / "docs/measurements.md").read_text(), "run 'make docs'"


def test_commands_have_the_options_that_the_manual_gives_them(assay, pages):
    shown = {}
    for page in pages:
        text = page.read_text()
        for name, rest in re.findall(r"(?:^|`|\$ )assay ([a-z_]+)\b([^`\n|;#]*)", text, re.M):
            for option in re.findall(r" (--?[a-zA-Z][\w-]*)", rest.split(" -- ")[0]):
                shown.setdefault(name, set()).add(option)
    del shown["stack"]  # the example of a user's own measurement
    assert len(shown) > 15
    for name, options in shown.items():
        known = re.findall(r"--?[\w-]+", assay(name, "--help").stdout)
        assert options <= set(known), name
