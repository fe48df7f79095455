/* The code that feeds the cache and TLB models. A probe settles a first-level hit by itself (see
 * model/front.h), and hands anything else to the runtime. */
#pragma once

#include "engine/translator/builder.h"

/* Before the step at hand. Returns whether control may also come in at it from elsewhere, which it
 * may not if an earlier step has probed for it. */
bool emit_probes(struct builder *builder);

/* Around a rep, whose accesses are known only afterwards. */
void emit_repeat_begins(struct builder *builder);
void emit_repeat_ends(struct builder *builder);
