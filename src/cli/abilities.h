/* What a measurement can do on some machine, which decides the options that it takes. */
#pragma once

#include "plan/definitions.h"

enum ability {
    BY_ENGINE = 1 << 0,
    BY_COUNTERS = 1 << 1,
    BY_SAMPLES = 1 << 2,
    BY_THREADS = 1 << 3,
    BY_KERNEL = 1 << 4,       /* its own figures are enough */
    BESIDE_COUNTERS = 1 << 5, /* which add totals to another source's values */
    BY_ANY_SOURCE = (1 << 6) - 1,
    WITH_GEOMETRY = 1 << 6,
    WITH_FILLS = 1 << 7,
    WITH_SHARING = 1 << 8,
    WITH_CALLS = 1 << 9,
    WITH_COVERAGE = 1 << 10,
    IN_INTERVALS = 1 << 11,
    AS_A_WHOLE = 1 << 12,
    ALL_ABILITIES = (1 << 13) - 1,
};

/* A set of enum ability; all of them for NULL. */
unsigned abilities_of(const struct definitions *definitions, const struct definition *measurement);
