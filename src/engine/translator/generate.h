/* Turns a plan into a fragment. Needs the lock. */
#pragma once

#include "engine/translator/plan.h"

/* The fragment's record goes into the ledger first, so that the way into it can be counted. */
struct fragment *fragment_create(const struct plan *plan);

/* Writes its code at emit_cursor, which is in the zone's arena. */
void fragment_generate(struct fragment *fragment, const struct plan *plan);
