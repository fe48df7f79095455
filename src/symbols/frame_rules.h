/* What an unwinder needs of a binary. */
#pragma once

#include "symbols/binary.h"

#include <elfutils/libdw.h>

/* The rules at `address` from .eh_frame, or else .debug_frame, which may be in a separate file; for
 * free(). NULL if there are none. The expressions in them last until the binary is closed. */
Dwarf_Frame *binary_frame_rules(struct binary *binary, uint64_t address);

/* Whether `address` is in the first few instructions of the file's entry point. */
bool binary_is_entry_code(const struct binary *binary, uint64_t address);
