#include "report/numbers.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

struct numeral numeral_short(long double value)
{
    if (!(fabsl(value) >= 9999.5))
        return value == truncl(value) || fabsl(value) >= 999.5 ? numeral_plain(roundl(value))
                                                               : numeral_grouped(value);
    const char *prefix = " kMGTPE";
    for (; fabsl(value) >= 999.5 && prefix[1]; prefix++)
        value /= 1000;
    struct numeral numeral;
    int decimals = (fabsl(value) < 99.95) + (fabsl(value) < 9.995);
    snprintf(numeral.text, sizeof(numeral.text), "%.*Lf%c", decimals, value, *prefix);
    return numeral;
}

struct numeral numeral_percent(long double percent)
{
    if (isnan(percent))
        return numeral_grouped(percent);
    if (percent > 0 && percent < 0.05)
        return (struct numeral){ "<0.1%" };
    if (percent >= 99.95 && percent < 100)
        return (struct numeral){ ">99.9%" };
    struct numeral numeral;
    snprintf(numeral.text, sizeof(numeral.text), "%.*Lf%%", percent != 0 && percent != 100,
             percent);
    return numeral;
}

struct numeral numeral_in_unit(long double value, const char *unit, bool is_short)
{
    if (g_strcmp0(unit, "%") == 0)
        return numeral_percent(value);
    bool is_rate = unit && g_str_has_suffix(unit, "/s");
    return is_short || is_rate ? numeral_short(value) : numeral_grouped(value);
}
