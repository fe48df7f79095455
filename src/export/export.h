/* A result in the formats of other viewers. A new one is a file, and a row in export.c. */
#pragma once

#include "analysis/samples.h"
#include "report/report.h"

/* The caller checks `out` for errors. */
report_writer export_pprof, export_callgrind, export_folded, export_speedscope, export_lcov,
    export_lcov2;

MUST_CHECK struct error *export_format_find(const char *name, report_writer **ret);

/* With the columns that the user chose, or else the measurement's counts and times. */
MUST_CHECK struct error *export_samples(const struct report *report, enum sample_detail detail,
                                        struct samples **ret);
