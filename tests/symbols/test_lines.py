"""Source lines and inlined functions, against addr2line."""

import os
import random
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("sample.cc")


def according_to_addr2line(program, addresses):
    """("file:line", innermost inlined function or "") or None for each address."""
    text = subprocess.check_output(["addr2line", "-afie", program], text=True,
                                   input="".join(f"{at:x}\n" for at in addresses))
    for answer in re.split(r"^0x[0-9a-f]+\n", text, flags=re.M)[1:]:
        function, place, *callers = answer.splitlines()
        place = os.path.normpath(place.split(" (discriminator")[0])
        yield None if place.endswith((":0", ":?")) else (place, function if callers else "")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", ["-gdwarf-4 -O2", "-gdwarf-5 -O2", "-gdwarf-5 -O0 -gz"])
def test_every_address_agrees(describe, symbols_of, tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    program = tmp_path / "sample"
    shutil.copy(SAMPLE, tmp_path)
    subprocess.run([compiler, *flags.split(), SAMPLE.name, "-o", program], check=True, cwd=tmp_path)
    addresses = sorted({at for start, size in symbols_of(program).values()
                        for at in range(start, start + size)})
    found = describe.lines(program, addresses)
    expected = list(according_to_addr2line(program, addresses))
    # binutils 2.40 mixes up the first two files of a DWARF 5 table, and misses Clang's inlines.
    assert [row and row[0].split(":")[1] for row in found] == [
        row and row[0].split(":")[1] for row in expected]
    if "-gdwarf-4" in flags:
        assert [row and row[0] for row in found] == [row and row[0] for row in expected]
    if "-gdwarf-4" in flags or compiler == "g++":
        assert [bool(row and row[2]) for row in found] == [bool(row and row[1]) for row in expected]
    assert any(row and row[0] == f"{tmp_path}/sample.cc:25" for row in found)
    assert "-O0" in flags or any(row and "_M_" in row[2] for row in found)
    for at, row, following in zip(addresses[1:], found, found[1:]):
        assert not row or at >= row[1] or following == row


def lines_of_sample(describe, symbols_of, program, flags):
    subprocess.run(["g++", "-O2", *flags.split(), SAMPLE, "-o", program], check=True)
    addresses = sorted({at for start, size in symbols_of(program).values()
                        for at in range(start, start + size)})
    return addresses, describe.lines(program, addresses)


def test_every_encoding_gives_the_same_lines(describe, symbols_of, tmp_path):
    _, expected = lines_of_sample(describe, symbols_of, tmp_path / "plain", "-gdwarf-5")
    assert any(row and row[2] for row in expected)
    for flags in ["-gdwarf-3", "-g -gdwarf64", "-g -gz=zlib-gnu",
                  "-g -Wl,--compress-debug-sections=zstd"]:
        _, found = lines_of_sample(describe, symbols_of, tmp_path / "other", flags)
        assert [row and (row[0], row[2]) for row in found] == [
            row and (row[0], row[2]) for row in expected], flags


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-g -gz"])
def test_damaged_tables_are_survived(describe, symbols_of, tmp_path, flags):
    program = tmp_path / "sample"
    addresses, _ = lines_of_sample(describe, symbols_of, program, flags)
    sections = re.findall(r"\.debug_(?:line|info|abbrev) +PROGBITS +\w+ (\w+) (\w+)",
                          subprocess.check_output(["readelf", "-SW", program], text=True))
    sound, generator = program.read_bytes(), random.Random(1)
    for _ in range(25):
        damaged = bytearray(sound)
        start, size = (int(number, 16) for number in generator.choice(sections))
        for _ in range(3):
            damaged[start + int(size * generator.random() ** 4)] = generator.randrange(256)
        program.write_bytes(damaged)
        assert len(describe.lines(program, addresses[::16])) == len(addresses[::16])


def test_no_debuginfod_server_is_asked(describe, compile_program, symbols_of, tmp_path):
    program = compile_program("int main(void) { return 0; }")
    main = [symbols_of(program)["main"][0]]
    subprocess.run(["strip", "-o", tmp_path / "bare", program], check=True)
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = os.environ | {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": "1", "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
        assert describe.lines(tmp_path / "bare", main, env=environment) == [None]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
