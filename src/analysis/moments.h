/* The mean and deviation of values that come one at a time, by Welford's method. */
#pragma once

#include <math.h>

/* All zero before the first value. */
struct moments {
    unsigned count;
    long double mean, squares, minimum, maximum;
};

/* NAN is passed over. */
static inline void moments_add(struct moments *it, long double value)
{
    if (isnan(value))
        return;
    it->minimum = it->count ? fminl(it->minimum, value) : value;
    it->maximum = it->count ? fmaxl(it->maximum, value) : value;
    long double step = value - it->mean;
    it->mean += step / ++it->count;
    it->squares += step * (value - it->mean);
}

/* The sample's; NAN of fewer than two values. */
static inline long double moments_deviation(const struct moments *it)
{
    return it->count > 1 ? sqrtl(it->squares / (it->count - 1)) : NAN;
}
