/* Writes the counts of every stretch into the store, by thread, phase and place. */
#pragma once

#include "sources/engine/run.h"
#include "sources/engine/shapes.h"

/* What the findings need to know of the counts. */
struct sightings {
    struct sighting {
        uint64_t executions;
        char *first_place; /* or NULL */
    } remarks[REMARK_COUNT];
    bool saw_denormals;
};

/* The ledger options that the wanted quantities need. */
uint32_t values_options(const struct request *request);

/* `process_numbers` gives the store's number for each serial. Clear *ret even after an error. */
MUST_CHECK struct error *values_store(const struct engine_run *run, const uint32_t *process_numbers,
                                      struct sightings *ret);
void sightings_clear(struct sightings *sightings);
