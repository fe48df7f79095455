/* The branch model. Translated code only logs each branch; the log is run through the predictor
 * when it is full and at each system call.
 *
 * Directions come from a hashed perceptron over the last 64 branches, indirect targets from tagged
 * tables over the path that led there, and returns from a stack of 32. */
#pragma once

#include "engine/model/model.h"

enum branch_kind {
    BRANCH_CONDITIONAL, /* the outcome is 0xff if it fell through */
    BRANCH_INDIRECT,    /* the outcome is the low half of the target */
    BRANCH_RETURN,
    BRANCH_CALL, /* the outcome is the low half of the return address */
    BRANCH_KINDS,
};

struct branch {
    uint32_t site; /* the counter of its mispredictions times BRANCH_KINDS, plus its kind */
    uint32_t outcome;
};

void predictor_setup(void);
size_t predictor_memory(void);

/* Needs the lock. Returns what goes in branch.site. */
uint32_t predictor_add_site(enum branch_kind kind, uint32_t position, uintptr_t address);

void predictor_drain(struct models *models);
