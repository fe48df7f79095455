/* LEDGER_MODEL_FAULTS: the TLB tier's slots hold the pages that a thread has read, and on the fetch
 * side those that it has written, with no limit. At any other page the engine touches it first, and
 * asks the kernel what that cost. */
#pragma once

#include "engine/model/model.h"

struct usage {
    uint64_t minor_faults, major_faults, switches;
};

struct usage thread_usage(void);

void faults_charge(struct models *models, uint32_t position, uintptr_t address, struct usage before,
                   struct usage after);

void faults_touch(struct models *models, const struct access_site *site, uintptr_t address,
                  size_t size);

/* For a rep that will do all its rounds. */
void faults_touch_ahead(struct models *models, const struct access_site *site, uintptr_t address,
                        uint64_t rounds, bool downwards);
void faults_forget(struct models *models, uintptr_t start, uintptr_t end);
