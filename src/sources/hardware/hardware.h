/* What the counters offer besides hardware_source. */
#pragma once

#include "sources/source.h"

/* An error if an -e event is spelled wrongly. */
MUST_CHECK struct error *hardware_check_events(const struct request *request);

/* The -e events of a run whose source does not read them itself. Create this just before the source
 * runs: it watches the next launch. `caveat` is the source's os_caveat. With `takes_quantities`
 * it also gives the totals of those that counters can. */
struct side_counts;
MUST_CHECK struct error *side_counts_create(const struct request *request, bool takes_quantities,
                                            const char *caveat, struct side_counts **ret);
/* Only the totals of `quantities`, which the source's own work must not add to. */
MUST_CHECK struct error *side_counts_create_for(const struct request *request,
                                                const char *const *quantities,
                                                struct side_counts **ret);
void side_counts_store(struct side_counts *counts, const struct outcome *outcome,
                       struct store *store);
void side_counts_destroy(struct side_counts *counts); /* accepts NULL */
DEFINE_SCOPED(side_counts, side_counts_destroy)

/* Stores as settings which modes and which part of the machine the counters covered. */
void hardware_store_scope(const struct request *request, struct store *store);

/* Why a run on another source has no quantity that only counters give. For g_free. */
char *hardware_absence(void);

/* Whether the request, or this build, rules out the engine. */
bool hardware_is_only_choice(const struct request *request);
