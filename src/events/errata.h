/* Errata: those that vendors' lists attach to events, and those in data/events/errata.ini. */
#pragma once

#include "events/core.h"

extern const struct erratum *const no_errata[];

/* `ids` are what the vendor lists for this code. Ends in NULL. */
const struct erratum *const *errata_of(const struct core *core, uint64_t code,
                                       const char *const *ids);
