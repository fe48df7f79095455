"""Presses Tab in real shells."""

import os
import random
import re
import shutil

import pexpect
import pytest

# `typed` stands in for the command when the line is entered, and shows its words.
SHOW_WORDS = """typed() { printf 'WORDS'; printf '<%s>' "$@"; echo END; }; PS1=ready:\n"""
START = {
    "bash": ". /usr/share/bash-completion/bash_completion; . {scripts}/assay.bash\n",
    "zsh": "fpath=({scripts} $fpath); autoload compinit; compinit -D -u; bindkey -e\n",
}

LINES = [
    ("cove\t", "coverage"),
    ("annot\t", "annotate"),
    ("person\t", "personal"),
    ("help prof\t", "help|profile"),
    ("--vers\t", "--version"),
    ("count --repeata\t", "count|--repeatable"),
    ("report --cumu\t", "report|--cumulative"),
    ("report --tim\t", "report|--tim"),
    ("report --by instr\t", "report|--by|instruction"),
    ("report --by=instr\t", "report|--by=instruction"),
    ("diff --format m\t", "diff|--format|markdown"),
    ("export --format sp\t", "export|--format|speedscope"),
    ("count --mode k\t", "count|--mode|kernel"),
    ("fp --cpu sandyb\t", "fp|--cpu|sandybridge"),
    ("count -qe cycles,branch-mi\t", "count|-qe|cycles,branch-misses"),
    ("count --cpu haswell -e UOPS_RETIRED.RET\t",
     "count|--cpu|haswell|-e|UOPS_RETIRED.RETIRE_SLOTS"),
    ("report --columns=loads,fp.ops_per_b\t", "report|--columns=loads,fp.ops_per_byte"),
    ("count --define other.ini --by total --define=oth\t",
     "count|--define|other.ini|--by|total|--define=other.ini"),
    ("info fp.vector_p\t", "info|fp.vector_percent"),
    ("report ol\t", "report|old run.assay"),
    ("diff old\\ run.assay .assay/\t", "diff|old run.assay|.assay/newest.assay"),
    ("import st\t", "import|stat.txt"),
    ("annotate --source-dir s\t", "annotate|--source-dir|sources/"),
    ("annotate --function odd\t", "annotate|--function|odd::name $(touch ran)"),
    ("annotate --function odd::n\t", "annotate|--function|odd::name $(touch ran)"),
    ("count -- sha256s\t", "count|--|sha256sum"),
    ("-- sha256s\t", "--|sha256sum"),
    ("count -q sha256s\t", "count|-q|sha256sum"),
    ("count --by=line -- cat st\t", "count|--by=line|--|cat|stat.txt"),
    ("count -o x -- assay report --cumu\t", "count|-o|x|--|assay|report|--cumulative"),
    ("validate instructions -- sha256s\t", "validate|instructions|--|sha256sum"),
]


@pytest.mark.engine
@pytest.mark.parametrize("name", START)
def test_tab(assay, compile_program, root, tmp_path, name):
    for folder in (".assay", "sources", ".config/assay"):
        (tmp_path / folder).mkdir(parents=True)
    for file in ("stat.txt", "other.ini", "old.txt"):
        (tmp_path / file).touch()
    (tmp_path / ".config/assay/mine.ini").write_text("[measurement personal]\nshow = time.wall\n")
    program = compile_program("""
        void f(void) __asm__("\\"odd::name $(touch ran)\\"");
        __attribute__((noinline)) void f(void) { __asm__ volatile(""); }
        int main(void) { ((void (*volatile)(void))f)(); }""", "-g0")
    shutil.copy(assay.record("count", program).result, tmp_path / ".assay/newest.assay")
    (tmp_path / "old run.assay").touch()

    environment = {"PATH": f"{assay.path.parent}:/usr/bin", "HOME": str(tmp_path), "TERM": "vt100"}
    with pexpect.spawn(name, ["--norc" if name == "bash" else "-f"], cwd=tmp_path, env=environment,
                       encoding="utf-8", timeout=60, dimensions=(50, 200)) as shell:
        shell.send(START[name].format(scripts=root / "share" / "completion") + SHOW_WORDS)
        got = []
        for keys, _ in LINES:
            shell.expect(r"(?<!=)ready:")
            shell.send(f"assay {keys}\x01typed \n")
            shell.expect(r"WORDS<assay><(.*)>END")
            got.append((keys, shell.match[1].replace("><", "|")))
    # zsh takes a directory's slash back when the cursor moves.
    assert [(keys, words.rstrip("/")) for keys, words in got] == \
        [(keys, words.rstrip("/")) for keys, words in LINES]
    assert not (tmp_path / "ran").exists()


def candidates(assay, *words):
    return [line.split("\t")[0] for line in assay("--complete", *words).stdout.splitlines()[1:]]


def test_every_name_option_and_format_is_offered(assay, help_of):
    assert set(candidates(assay, "")) == {*help_of, "help"}
    for name, text in help_of.items():
        options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
        assert [word for word in candidates(assay, name, "--") if word != "--"] == options
        if "--format" in options:
            operands = ["a", "b"] if name == "diff" else []
            refusal = assay(name, *operands, "--format", "nothing-like-it", status=None).stderr
            accepted = refusal.split("choose from: ")[1].strip().split(", ")
            assert sorted(candidates(assay, name, "--format", "")) == sorted(accepted)


def test_any_line_gets_an_answer(assay):
    assay("overview", "-q", "true")
    chance = random.Random(1)
    words = ["report", "count", "validate", "help", "--", "-", "", "--by", "--function", "-e",
             "-qn", "--module=", "--cpu", "--=", "x,", os.fsdecode(b"--columns=\xff,"), "--bogus"]
    for _ in range(60):
        line = chance.choices(words, k=chance.randint(1, 5))
        assert re.match(r"[a-z]+ \d+\n", assay("--complete", *line).stdout), line
