"""Each way to install gives a command and a library that work for a stranger."""

import os
import re

import pytest
from installed import run

pytestmark = pytest.mark.engine
whole_build = pytest.mark.skipif(not os.environ.get("ASSAY_ALL_SUITES"), reason="make test-all")


@pytest.mark.slow
def test_a_staged_installation_works_wherever_it_is_moved(build_tree, public, stranger):
    run("cmake", "--install", build_tree, "--strip", "--prefix", "/opt/assay",
        env=os.environ | {"DESTDIR": str(public / "stage")}, umask=0o022)
    prefix = (public / "stage" / "opt" / "assay").rename(public / "a new place")
    assert [path.name for path in (public / "stage").rglob("*")] == ["opt"]
    links = [page.parent / link for page in prefix.glob("share/doc/assay/**/*.md")
             for link in re.findall(r"\]\((?!https?:)([\w./-]+)", page.read_text())]
    assert len(links) > 100 and [link for link in links if not link.exists()] == []
    stranger.check_command(prefix)
    stranger.check_library(prefix)


@pytest.mark.slow
def test_another_project_can_fetch_the_library(build_tree, public, stranger, url):
    stranger.write_project(f"""
        include(FetchContent)
        FetchContent_Declare(assay GIT_REPOSITORY {url} GIT_TAG main)
        FetchContent_MakeAvailable(assay)
    """)
    stranger("cmake -G Ninja -B fetched && ninja -C fetched")
    cache = (stranger.home / "fetched" / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache and "ZYDIS" not in cache
    run("cmake", "--install", build_tree, "--prefix", public / "prefix", umask=0o022)
    stranger.check_regions(public / "prefix", "fetched/with_assay", "fetched/with_static_counters")


def check_package(package, public, stranger):
    depends = run("dpkg-deb", "--field", package, "Depends")
    for library in ("libc6", "libglib2", "libdw1", "libelf1", "libsqlite3", "libzydis"):
        assert library in depends
    assert "-dev" not in depends
    listing = run("dpkg-deb", "--contents", package)
    assert not re.search(r"^(?![-d]rw[-x]r-[-x]r-[-x] root/root|l).", listing, re.MULTILINE)
    for name in ("doc/assay/copyright", "man1/assay.1.gz", "zsh/vendor-completions/_assay",
                 "bash-completion/completions/assay"):
        assert name in listing
    run("dpkg-deb", "--extract", package, public / "root")
    stranger.check_command(public / "root" / "usr")
    stranger.check_library(public / "root" / "usr")


def test_the_package_of_this_build(build_tree, public, stranger):
    if not (build_tree / "CPackConfig.cmake").exists():
        pytest.skip("only a build with shared libraries is packaged, as that of make test-clang")
    run("cpack", "-B", public / "made", cwd=build_tree)
    check_package(*(public / "made").glob("*.deb"), public, stranger)


@pytest.mark.slow
@whole_build
def test_make_package_with_debians_hardening_flags(public, stranger, url):
    stranger(f"git clone -q {url} assay && make -C assay package")
    check_package(*stranger.home.glob("assay/build-package/*.deb"), public, stranger)


@pytest.mark.slow
@whole_build
@pytest.mark.parametrize("variables", [
    {},
    {"CMAKE_BUILD_TYPE": "Debug"},
    {"CMAKE_BUILD_TYPE": "Release", "CFLAGS": "-flto=auto -Wp,-D_FORTIFY_SOURCE=3 -fcf-protection"},
], ids=["default", "debug", "release"])
def test_a_build_from_a_git_url(stranger, url, variables):
    stranger(f"git clone -q {url} assay && make -C assay install PREFIX=~/.local && rm -rf assay",
             **variables)
    stranger.check_command(stranger.home / ".local")
    stranger.check_library(stranger.home / ".local")
