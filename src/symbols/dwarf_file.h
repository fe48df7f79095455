/* The DWARF of an ELF file. Left to itself, libdw opens whatever path that names for its other
 * parts, does not check that it is the right build, and exits when memory runs out. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

struct dwarf_file {
    Dwarf *dwarf;                    /* NULL if there is none that can be trusted */
    const struct elf_file *sections; /* that it reads: the file's, or `inflated` */
    struct elf_file *inflated;
    /* What dwz has moved out, to share it between files. */
    struct elf_file *shared_file;
    Dwarf *shared;
};

struct dwarf_file dwarf_file_open(const struct elf_file *file);
void dwarf_file_close(struct dwarf_file *file); /* accepts all zero */

/* Only libdw's handle, or NULL, for a caller that reads no entries. For dwarf_end. */
Dwarf *dwarf_file_begin(const struct elf_file *file);

/* The root of a unit's entries: in its .dwo file if it has one, and otherwise `root`. */
Dwarf_Die dwarf_file_whole_unit(Dwarf_Die *root);
