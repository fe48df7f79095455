/* Compressed debug sections. libdw would inflate them all, a third as fast. */
#pragma once

#include "symbols/elf_file.h"

/* An image of the sections that lines and inlined calls need. NULL if none of them is compressed,
 * or if that fails: libdw then does what it can with `file`. */
struct elf_file *inflate_debug_sections(const struct elf_file *file);
