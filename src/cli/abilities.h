/* What a measurement can do on some machine, which decides the options that it lists. */
#pragma once

#include "plan/definitions.h"

enum ability {
    BY_ENGINE = 1 << 0,
    BY_COUNTERS = 1 << 1,
    BY_SAMPLES = 1 << 2,
    BY_THREADS = 1 << 3,
    BY_KERNEL = 1 << 4, /* its own figures are enough */
    BY_ANY_SOURCE = (1 << 5) - 1,
    WITH_GEOMETRY = 1 << 5,
    WITH_FILLS = 1 << 6,
    WITH_SHARING = 1 << 7,
    WITH_CALLS = 1 << 8,
    WITH_COVERAGE = 1 << 9,
    IN_INTERVALS = 1 << 10,
    AS_A_WHOLE = 1 << 11,
    ALL_ABILITIES = (1 << 12) - 1,
};

/* A set of enum ability; all of them for NULL. */
unsigned abilities_of(const struct definitions *definitions, const struct definition *measurement);
