"""Uses an installation as a stranger would: away from the checkout, and not as root."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

KNOWN = Path(__file__).parent.parent / "command" / "known.S"
NOBODY = 65534

REGION_PROGRAM = """
#include <assay.h>
int main(void)
{
    for (int i = 0; i < 3; i++) {
        ASSAY_REGION("step");
    }
    struct assay_counters *counters;
    struct assay_error error;
    /* Only the catalogue, which the library has to find and load, can suggest a name. */
    return !assay_counters_open("cylces", &counters, &error) ||
           !__builtin_strstr(error.remedy, "cycles");
}
"""


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=1800, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


class Stranger:
    """Runs shell commands in a home of their own, with a bare environment."""

    def __init__(self, home):
        self.home = home
        self.identity = {}
        if os.geteuid() == 0:
            self.identity = dict(user=NOBODY, group=NOBODY, extra_groups=[])
            os.chown(home, NOBODY, NOBODY)

    def __call__(self, script, **variables):
        environment = {"PATH": "/usr/bin:/bin", "HOME": self.home, "ASSAY_NO_PMU": "1"} | variables
        return run("sh", "-ec", script, cwd=self.home, env=environment, **self.identity)

    def report(self, prefix, measurement, program, by):
        return json.loads(self(f'"$P/bin/assay" {measurement} -q -- {program} >/dev/null\n'
                               f'"$P/bin/assay" report --format json --by {by}', P=prefix))

    def check_command(self, prefix):
        shutil.copy(KNOWN, self.home)
        self("gcc -nostdlib -static known.S -o known")
        totals = self.report(prefix, "count", "./known", "total")["totals"]
        assert totals["instructions"]["value"] == 4510
        rows = self.report(prefix, "dcache", "sort known.S", "module")["rows"]
        assert {"sort", "libc.so.6"} <= {row["module"] for row in rows}
        verdicts = self('"$P/bin/assay" validate instructions', P=prefix)
        assert re.search(r"instructions .* exact", verdicts), verdicts
        assert "--by" in self('man -M "$P/share/man" assay-report', P=prefix)

    def write_project(self, preamble):
        (self.home / "user.c").write_text(REGION_PROGRAM)
        (self.home / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(user C)
            {preamble}
            foreach(variant assay static_counters)
              add_executable(with_${{variant}} user.c)
              target_link_libraries(with_${{variant}} assay::${{variant}})
            endforeach()
        """)

    def check_regions(self, prefix, *programs):
        for program in programs:
            rows = self.report(prefix, "overview", program, "region")["rows"]
            assert {row["region"]: row["values"]["calls"] for row in rows}["step"] == 3

    def check_library(self, prefix):
        self.write_project("find_package(assay 0.1 REQUIRED)")
        self("""cmake -G Ninja -B found -DCMAKE_PREFIX_PATH="$P" && ninja -C found
                export PKG_CONFIG_PATH="$P/lib/pkgconfig"
                eval "gcc user.c $(pkg-config --cflags --libs assay) -o configured" """, P=prefix)
        self.check_regions(prefix, "found/with_assay", "found/with_static_counters", "./configured")
