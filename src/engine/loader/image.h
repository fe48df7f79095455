/* Maps ELF files as the kernel would. Needs the lock. */
#pragma once

#include "engine/loader/program.h"
#include "engine/space/space.h"

struct image {
    uintptr_t bias, start, end;
    uintptr_t entry, segment_headers;
    unsigned segment_count;
};

struct image image_load(const struct elf_file *file, enum code_role role, int ledger_descriptor);

/* Records the vDSO, which the kernel has mapped already. */
void image_note_vdso(uintptr_t address);

/* Where the program's own work starts: main if its entry point names one as a C runtime's does, or
 * else the entry point itself. */
uintptr_t image_find_main(const struct image *image);
