/* The two forms of a spelling: NAME:MODIFIERS and PMU/TERMS/MODIFIERS. */
#pragma once

#include "events/modifiers.h"

MUST_CHECK struct error *event_of_terms(const struct core *core, const char *spelling,
                                        struct event *ret);

/* An event that the host's sysfs lists under this name: for the core, or else for another PMU. */
bool event_of_sysfs(const struct core *core, const char *name, struct event *ret);

/* `spelling` without libpfm4's "PMU::" and without modifiers. For g_free. */
char *spelling_name(const char *spelling);
