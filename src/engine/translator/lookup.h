/* Indirect branches. A branch spills rax and rcx, loads its target into rax and goes through a
 * table indexed by the target's low 16 bits. A slot leads to a chain of pads, each of which checks
 * for one target without touching the flags. The branch is made at each site, so that each has its
 * own prediction. */
#pragma once

#include "engine/translator/arena.h"

extern uintptr_t lookup_tables; /* below 2 GiB, so that a table needs no base register */

void lookup_init(void);

/* Where a lookup of `target` starts. Needs no lock. */
uint8_t *lookup_first_pad(enum arrival kind, uintptr_t target);

/* The rest need the lock. */
void lookup_emit_routines(struct arena *arena);
void lookup_emit_spills(void);
void lookup_emit_branch(enum arrival kind);
uint8_t *lookup_emit_pad(uintptr_t target);
void lookup_emit_reloads(uint16_t dead_registers); /* ends a pad */

/* A jump that changes rcx, and no flag. `value` is not negative. */
void lookup_emit_unless_rcx_is(int32_t value, const uint8_t *target);

void lookup_insert(struct entry *pad);
void lookup_remove(struct entry *pad);
