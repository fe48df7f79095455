/* The translator's front door: host code for a guest address. All of it needs the lock. */
#pragma once

#include "engine/translator/fragment.h"

void translator_init(const char *exit_routine, int ledger_descriptor);

/* Makes lookups work, with a first arena near the first instruction. */
void translator_start(uintptr_t entry);

/* Links an exit and returns where its branch now leads. NULL if its target is not executable, or
 * if its fragment has died. */
uint8_t *translate_exit(struct exit *exit);

/* Puts a target into a lookup table and returns its pad. NULL if it is not executable. */
uint8_t *translate_lookup(enum arrival kind, uintptr_t target);
