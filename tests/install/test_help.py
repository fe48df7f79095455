"""The examples in --help, the manual pages, and suggestions."""

import re
import shlex
import shutil
import subprocess

import pytest
from installed import run

STAND_IN = """
__attribute__((noinline)) double solve(int steps)
{
    volatile double sum = 0;
    for (int i = 0; i < steps; i++)
        sum += i * 0.5;
    return sum;
}
int main(void) { return solve(10000) < 0; }
"""


@pytest.mark.engine
@pytest.mark.slow
def test_every_example_runs(assay, help_of, compile_program, root, tmp_path):
    program = compile_program(STAND_IN)
    result = assay.record("count", program).result
    has_counters = assay("count", "-q", "--hardware", "true", status=None).returncode == 0
    for name, text in [*help_of.items(), ("", assay("--help").stdout)]:
        examples = re.search(r"^Examples?\n((  .*\n)+)", text, re.MULTILINE)[1]
        assert f"  assay {name}" in examples
        directory = tmp_path / f"example-{name}"
        (directory / ".assay").mkdir(parents=True)
        shutil.copy(result, directory / ".assay")
        shutil.copy(root / "tests" / "import" / "samples" / "stat.txt", directory)
        (directory / "big.txt").write_text("b\na\n")
        (directory / "Makefile").write_text("all:\n\ttrue\n")
        words = shlex.split(examples)
        for before, word in zip(words, words[1:]):
            if word.startswith("./"):
                shutil.copy(program, directory / word)
            elif word.endswith(".assay") and before != "-o":
                shutil.copy(result, directory / word.replace("*", "0"))
        # Verdicts in the usual cache would show in other tests' reports.
        variables = {"XDG_CACHE_HOME": directory} if name == "validate" else {}
        done = assay.shell(examples, cwd=directory, status=None, **variables)
        if name in ("stalls", "uops") and not has_counters:
            assert done.returncode == 0 or "counters" in done.stderr
        else:
            assert done.returncode == 0, examples + done.stdout + done.stderr


@pytest.mark.engine
@pytest.mark.parametrize("option, measurements", [
    ("--frequency 100", "profile"), ("--paths", "calls"), ("--module true", "coverage"),
    ("--in-flight", "dcache"), ("--false-sharing", "dcache"), ("--interval 1s", "trace"),
    ("--model l2=1M:16", "dcache dtlb icache itlb stalls trace"),
    ("--only exit",
     "branch calls count coverage dcache dtlb fp icache itlb stalls trace traps uops"),
])
def test_an_option_is_listed_where_it_applies(assay, help_of, option, measurements):
    listed = [name for name, text in help_of.items()
              if "'assay info " in text.splitlines()[-1] and f" {option.split()[0]} " in text]
    assert sorted(listed) == measurements.split()
    assay(listed[0], "-q", *option.split(), "--", "true")


def test_all_help_fits_a_terminal(help_of):
    assert not [line for text in help_of.values() for line in text.splitlines() if len(line) > 80]


@pytest.fixture
def manual(build_tree):
    def words_of(*page):
        done = subprocess.run(["man", "--warnings", "-M", build_tree / "share" / "man", *page],
                              env={"PATH": "/usr/bin", "MANWIDTH": "2000", "LANG": "C.UTF-8"},
                              capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return " ".join(done.stdout.split())

    return words_of


@pytest.mark.slow
def test_the_pages_say_all_that_the_help_does(help_of, manual):
    overview = manual("assay")
    for name, text in help_of.items():
        assert f"assay-{name}(1)" in overview
        options = text.split("\nOptions\n")[1].split("\n\n")[0]
        assert " ".join(options.split()) in manual(f"assay-{name}")
    assert "127 the program was not found" in overview
    assert "= fp.ops / bytes.moved" in manual("assay-fp")


@pytest.mark.slow
@pytest.mark.parametrize("page, document", [("libassay", "library"), ("assay", "usage"),
                                            ("assay-definitions", "definitions")])
def test_the_pages_keep_every_literal_of_the_docs(manual, root, page, document):
    text = (root / "docs" / f"{document}.md").read_text()
    prose = re.sub(r"```.*?```|^\|[^\n]*\n\| ---|^#[^\n]*", "", text, flags=re.S | re.M)
    if page == "assay":  # whose synopsis is the help's
        prose = prose[prose.index("The program is found"):]
    shown = manual(page)
    literals = [" ".join(it.replace("\\|", "|").split()) for it in prose.split("`")[1::2]]
    assert len(literals) > 20 and [it for it in literals if it not in shown] == []


@pytest.mark.slow
def test_every_function_has_a_page(build_tree, manual, root):
    exported = run("nm", "-D", "--defined-only", build_tree / "lib" / "libassay.so")
    header, shown = (root / "include" / "assay.h").read_text(), manual("3", "assay_counters_open")
    functions = [name for name in re.findall(r" T (\w+)", exported) if f"{name}(" in header]
    assert len(functions) > 10
    for name in functions:
        assert f"{name}(" in shown and (build_tree / "share/man/man3" / f"{name}.3").exists()


@pytest.mark.parametrize("arguments, expected", [
    ("--verison", "did you mean '--version'"),
    ("hlep", "did you mean 'help'"),
    ("help anotate", "did you mean 'annotate'"),
    ("Profiel -- true", "did you mean 'profile'"),
    ("frobnicate", "'assay --help' lists them"),
    ("sha256sum file", "write 'assay -- sha256sum'"),
    ("./solver", "write 'assay -- ./solver'"),
    ("report -by line", "did you mean '--by'"),
    ("report --by=thred", "did you mean 'thread'"),
    ("report --timed", "it is for measurements"),
    ("count --fail-above 2% -- true", "it is for diff"),
    ("count -qZ -- true", "unknown option '-Z'"),
    ("record ls", "did you mean 'profile'"),
    ("stat ls", "did you mean 'count'"),
    ("-V", "did you mean '--version'"),
    ("-q count -- true", "write 'assay count' first"),
    ("profile -g -- true", "always records stacks"),
    ("report --html", "write --format html"),
    ("export -o file", "write > FILE"),
    ("count --format json -- true", "'assay report --format'"),
    ("annotate solve", "--function"),
    ("diff --fail-above 2%", "has no name"),
    ("export --format prof", "did you mean 'pprof'"),
])
def test_suggestions(assay, arguments, expected):
    done = assay(*arguments.split(), status=None)
    assert done.returncode in (2, 125) and expected in done.stderr
