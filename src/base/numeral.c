#include "base/numeral.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

static bool is_whole(long double value)
{
    return fabsl(value) < 0x1p63L && value == (int64_t)value;
}

/* By hand, as printf would take most of the time of a large report. */
static struct numeral write_whole(int64_t value, bool grouped)
{
    char reversed[32];
    int length = 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        if (grouped && length % 4 == 3)
            reversed[length++] = ',';
        reversed[length++] = (char)('0' + rest % 10);
    } while (rest /= 10);
    struct numeral numeral = { "-" };
    for (char *at = numeral.text + (value < 0); length;)
        *at++ = reversed[--length];
    return numeral;
}

struct numeral numeral_plain(long double value)
{
    if (is_whole(value))
        return write_whole((int64_t)value, false);
    struct numeral numeral;
    snprintf(numeral.text, sizeof(numeral.text), "%.15g", (double)value);
    return numeral;
}

struct numeral numeral_grouped(long double value)
{
    struct numeral numeral = { "-" };
    if (is_whole(value) || (fabsl(value) >= 99.95 && fabsl(value) < 1e18))
        return write_whole(llroundl(value), true);
    if (!isnan(value))
        snprintf(numeral.text, sizeof(numeral.text), "%#.3Lg", value);
    return numeral;
}

bool numeral_read_percent(const char *text, double *ret)
{
    g_autofree char *number = g_strdelimit(g_strdup(text), ",", '.');
    char *end;
    *ret = g_ascii_strtod(number, &end);
    return end > number && !end[strspn(end, " %")] && *ret >= 0 && *ret <= 100;
}
