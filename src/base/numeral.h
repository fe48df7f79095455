/* Numbers as text, the same in every locale. Results are returned by value. */
#pragma once

#include <stdbool.h>

struct numeral {
    char text[48];
};

/* For programs: every digit of a whole number, and enough of any other to read it back. */
struct numeral numeral_plain(long double value);

/* For people: 1,234,567, or else three significant digits. NAN is "-". */
struct numeral numeral_grouped(long double value);

/* Reads 2.5, 2,5 or 2.5%. False unless it is from 0 to 100. */
bool numeral_read_percent(const char *text, double *ret);

/* Exactly 100 for the whole. Multiplying first, which keeps 2 of 100 exact, can miss that. */
static inline long double percentage(long double part, long double whole)
{
    return part == whole || part == -whole ? 100 * (part / whole) : 100 * part / whole;
}
