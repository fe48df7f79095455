/* The limits of a gate, as users write them: QUANTITY[@PLACE]=AMOUNT (docs/ci.md). */
#pragma once

#include "base/error.h"

#include <stdbool.h>

enum limit_kind {
    LIMIT_PERCENT, /* of the old value */
    LIMIT_CHANGE,  /* from the old value */
    LIMIT_VALUE,   /* whatever the old value was */
};

struct limit {
    char *text; /* as it was typed */
    char *quantity;
    char *place;          /* NULL for the total */
    const char *grouping; /* what kind of place that is, or NULL if the user did not say */
    bool is_upper;
    const char *unit; /* "seconds" or "bytes", if the amount says so; or NULL */
    bool has_prefix;  /* k, M, G or T alone */
    enum limit_kind kind;
    long double amount; /* negative for a fall */
};

GArray *limits_create(void); /* of struct limit */
MUST_CHECK struct error *limits_add(GArray *limits, const char *text, bool is_upper);
MUST_CHECK struct error *limits_read(GArray *limits, const char *path);
