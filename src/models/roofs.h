/* The most arithmetic and loads that one core of this machine does in a second: measured once, and
 * then kept in the user's cache directory. Measure only while no program of ours is running. */
#pragma once

#include <stdint.h>

/* The first three are in operations a second, and the others in bytes a second. */
enum roof {
    ROOF_SCALAR,
    ROOF_VECTOR_DOUBLE,
    ROOF_VECTOR_SINGLE,
    ROOF_L1,
    ROOF_L2,
    ROOF_LLC,
    ROOF_MEMORY,
    ROOF_COUNT,
};

/* The quantity that holds it. */
const char *roof_name(enum roof roof);

/* 0 for one that could not be measured. `processor` is as for penalties_find. */
void roofs_find(const char *processor, uint64_t ret[ROOF_COUNT]);
