/* The same random numbers on every machine. */
#pragma once

#include <stdint.h>

static inline uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 33;
}
