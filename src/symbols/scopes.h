/* The functions of a unit, and the calls that were inlined into them.
 *
 * Most of a unit's entries are types and declarations, and a walk with libdw would take longer than
 * the program ran. So they are skimmed by their sizes, and libdw reads only those that are needed.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symbols/ranges.h"

struct scopes;

struct scopes *scopes_read(Dwarf_Die root);
void scopes_destroy(struct scopes *scopes); /* accepts NULL */

/* Either may be NULL. range_enclosing leads outwards from the innermost inlined call. */
struct nest {
    const struct range *function, *inlined;
};

/* Lowers *limit to the first address at which the answer may differ. */
struct nest scopes_find(struct scopes *scopes, uint64_t address, uint64_t *limit);
Dwarf_Die scopes_entry(const struct scopes *scopes, const struct range *range);

/* Returns whether `die` has any code. */
bool scope_add_ranges(struct range_table *table, Dwarf_Die *die, uint32_t item);
