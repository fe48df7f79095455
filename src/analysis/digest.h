/* Some quantities of a result, summed by function and scope. A report wants several tables, and
 * those that are no finer than this need not read every instruction again. */
#pragma once

#include "store/result.h"

struct digest;

/* `quantities` says what each of `count` sums holds; 0 for nothing. */
struct digest *digest_create(const uint32_t *quantities, unsigned count);
void digest_destroy(struct digest *digest); /* accepts NULL */
DEFINE_SCOPED(digest, digest_destroy)

/* The sums to add to for `place`, until the next call. `hint` is its function's, and starts as 0.
 * NULL once the digest would take too much memory. */
uint64_t *digest_sums(struct digest *digest, struct place place, uint32_t *hint);

/* Whether it is whole, and has all of these. Accepts NULL. */
bool digest_has(const struct digest *digest, const uint32_t *quantities, unsigned count);

/* Like result_scan, with values alone. */
void digest_scan(const struct digest *digest, const struct value_visitor *visitor, void *context);
