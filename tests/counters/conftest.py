import collections
import ctypes
import os
import platform
import struct
from pathlib import Path

import pytest

Opened = collections.namedtuple("Opened", "group type config pinned sampled precise user_only")
PROCESSORS = {
    "core2": ("GenuineIntel", 6, 0x17),
    "sandybridge": ("GenuineIntel", 6, 0x2A),
    "ivybridge": ("GenuineIntel", 6, 0x3A),
    "haswell": ("GenuineIntel", 6, 0x3C),
    "skylake": ("GenuineIntel", 6, 0x5E),
    "icelake": ("GenuineIntel", 6, 0x6A),
    "sapphirerapids": ("GenuineIntel", 6, 0x8F),
    "alderlake": ("GenuineIntel", 6, 0x97),
    "znver2": ("AuthenticAMD", 23, 0x31),
    "znver4": ("AuthenticAMD", 25, 0x11),
}


def can_open(kind, config):
    """Asks the kernel itself for a counter of user mode."""
    attr = struct.pack("IIQ3QQ", kind, 64, config, 0, 0, 0, 0x61).ljust(64, b"\0")
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    descriptor = ctypes.CDLL(None).syscall(number, attr, 0, -1, -1, ctypes.c_long(0))
    return descriptor >= 0 and not os.close(descriptor)


@pytest.fixture
def has_pmu(monkeypatch):
    """Lets assay see the machine's PMU, and tells whether there is one."""
    monkeypatch.setenv("ASSAY_NO_PMU", "")
    return can_open(0, 1)


@pytest.fixture(scope="session")
def software_events():
    if not can_open(1, 1):
        pytest.skip("perf_event_open is refused here")


@pytest.fixture(scope="session")
def spin(compile_program, root):
    return compile_program(root / "tests/rig/programs/spin.c", "-pthread")


class Mock:
    """A processor's /proc and /sys, with mock_pmu.c behind perf_event_open."""

    def __init__(self, directory, library, name, counts, watchdog, variables):
        vendor, family, model = PROCESSORS[name]
        files = {
            "proc/cpuinfo": f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"
            f"model\t\t: {model}\nstepping\t: 1\n",
            "proc/sys/kernel/nmi_watchdog": str(int(watchdog)),
            "sys/devices/system/cpu/smt/active": "1",
        }
        pmus = {"cpu_core": 4, "cpu_atom": 10} if name == "alderlake" else {"cpu": 4}
        for pmu, number in pmus.items():
            files[f"sys/bus/event_source/devices/{pmu}/type"] = str(number)
            if len(pmus) > 1:
                files[f"sys/bus/event_source/devices/{pmu}/cpus"] = "0-1023"
        for path, text in files.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_text(text)
        self._log = directory / "log"
        self.env = os.environ | {f"MOCK_{k.upper()}": str(v) for k, v in variables.items()} | {
            "ASSAY_HOST_ROOT": str(directory),
            "ASSAY_NO_PMU": "",
            "LD_PRELOAD": str(library),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "MOCK_LOG": str(self._log),
            "MOCK_COUNTS": "".join(f" {key}={count}" for key, count in counts.items()),
        }

    def opened(self):
        return [Opened(*map(int, line.split())) for line in self._log.read_text().splitlines()]

    def groups(self):
        """The configs of each group that counts, leader first."""
        groups = collections.defaultdict(list)
        for event in self.opened():
            if not event.sampled:
                groups[event.group].append(event.config)
        return list(groups.values())


@pytest.fixture
def mock(software_events, compile_program, tmp_path_factory):
    flags = ("-shared", "-fPIC", "-D_GNU_SOURCE")
    library = compile_program(Path(__file__).with_name("mock_pmu.c"), *flags)

    def create(name, counts=(), watchdog=False, **variables):
        directory = tmp_path_factory.mktemp(name)
        return Mock(directory, library, name, dict(counts), watchdog, variables)

    return create
