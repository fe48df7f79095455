from pathlib import Path

import pytest

from browser import Browser

TESTS = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def browser():
    it = Browser()
    yield it
    it.driver.quit()


@pytest.fixture
def show(assay, browser):
    """show(result, *options) opens its page. The test then fails if the browser complains."""

    def open_page(*arguments, command="report", status=0):
        path = assay.directory / f"page-{len(list(assay.directory.iterdir()))}.html"
        path.write_text(assay(command, *arguments, "--format", "html", status=status).stdout)
        browser.open(path)
        return browser

    browser.complaints()
    browser.prefer("light")
    yield open_page
    assert browser.complaints() == []


@pytest.fixture
def program(compile_program):
    return lambda path, *flags: compile_program(TESTS / path, "-pthread", *flags)


@pytest.fixture
def tree(program):
    return program("decisions/programs/tree.c")
