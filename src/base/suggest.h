/* Help with a mistyped name. */
#pragma once

#include "base/error.h"

/* The candidate that the user probably meant, or NULL if none is close. */
const char *suggest(const char *typed, const char *const *candidates);

/* "unknown KIND 'typed'", with the suggestion as its remedy, or else `otherwise`. If that is NULL,
 * the remedy lists the candidates. */
MUST_CHECK struct error *error_unknown(const char *kind, const char *typed,
                                       const char *const *candidates, const char *otherwise);

/* The index of `typed` among the candidates, in any letter case; or else error_unknown. */
MUST_CHECK struct error *choice_find(const char *kind, const char *typed,
                                     const char *const *candidates, unsigned *ret);
