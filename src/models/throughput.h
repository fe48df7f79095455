/* Short kernels that keep one core as busy as it can be, with its widest vectors. Each takes the
 * best of several trials. Rates are for a nanosecond, and 0 if there was no memory. */
#pragma once

#include "models/geometry.h"

/* Operations, in multiply-adds: scalar, on vectors of doubles, and on vectors of floats. */
void throughput_of_arithmetic(double ret[3]);

/* Bytes loaded and stored, by where they are: L1, L2, the last-level cache, memory. */
void throughput_of_caches(const struct geometry *host, double ret[4]);
