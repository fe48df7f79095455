"""An exported label without a size, in a file whose other labels are stripped."""

import platform
import subprocess

import pytest


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 assembly")
def test_it_names_only_the_code_that_it_leads_to(describe, compile_program, symbols_of, tmp_path):
    library = compile_program("""
        .globl shown
        shown: jz branched; ret
        branched: jmp jumped
        looped: nop
        jumped: jnz looped
        last: jmp far
        hidden: .fill 200, 1, 0x90; ret
        far: ret
        """, "-shared", "-nostdlib", suffix=".S")
    subprocess.run(["strip", "-o", tmp_path / "bare", library], check=True)
    at = {name: place[0] for name, place in symbols_of(library).items()}
    own = [at[name] for name in ("shown", "branched", "looped", "jumped", "last")]
    assert set(describe.functions(tmp_path / "bare", own)) == {(at["shown"], at["hidden"], "shown")}
    assert describe.functions(tmp_path / "bare", [at["hidden"], at["far"]]) == [None, None]
