/* For the functions that sort and search. */
#pragma once

#include <string.h>

/* -1, 0 or 1, without the overflow of a subtraction. Swap the arguments to put large ones first. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For an array of strings. */
static inline int order_strings(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}
