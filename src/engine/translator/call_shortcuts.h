/* Routines that do what runtime/calls.c does for a plain call or return, without saving registers
 * for C. They hand any other case to it. */
#pragma once

#include "engine/translator/arena.h"

/* Whether arenas have them. */
bool call_shortcuts_apply(void);

void call_shortcuts_emit(struct arena *arena);
