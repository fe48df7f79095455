/* The program's mappings, as its own system calls made them. All of it needs the lock, and a
 * pointer to a mapping lasts only until the next change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/space/module.h"
#include "engine/support/sys.h"

/* Translations of low code end here, where every counter is still in reach of gs:[rip]. */
#define LOW_ARENAS_TOP (2 * GIB - 260 * MIB)

enum paging {
    PAGING_BY_POLICY,
    PAGING_ADVISED_HUGE,
    PAGING_ADVISED_SMALL,
    PAGING_ALWAYS_HUGE,
    PAGING_ALWAYS_SMALL,
};

enum code_role {
    CODE_EXECUTABLE,
    CODE_LIBRARY,
};

struct mapping {
    uintptr_t start, end;
    struct module *module; /* NULL unless a file was mapped executable */
    uint8_t protection;
    bool shared;           /* others can write to it */
    bool was_writable;     /* at any time, so it may differ from its file */
    bool stack;            /* the main thread's, with all the room that it may grow into */
    uint8_t paging;        /* enum paging */
    struct object *object; /* with LEDGER_MODEL_OBJECTS */
    uint64_t inode;        /* of its file, with LEDGER_MODEL_FAULTS */
    uintptr_t file_base;   /* where that file would begin */
};

const struct mapping *space_find(uintptr_t address);

/* The first mapping that ends after an address, or NULL. */
const struct mapping *space_from(uintptr_t address);

/* An address for the ledger, with the module that holds `within`. */
struct ledger_frame space_name_code(uintptr_t address, uintptr_t within);

/* Whether every byte of the range is mapped. */
bool space_covers(uintptr_t start, uintptr_t end);

void space_add(struct mapping mapping); /* replaces what was there */
void space_remove(uintptr_t start, uintptr_t end);
void space_advise(uintptr_t start, uintptr_t end, enum paging paging);
void space_protect(uintptr_t start, uintptr_t end, int protection);

/* Where a new mapping goes when the program leaves the choice open: 0, to leave it to the kernel,
 * or with LEDGER_REPEATABLE the same free address in every run. */
uintptr_t space_choose(size_t size);

/* The same for an executable or a library, but below 2 GiB while there is room. An address there
 * fits in an instruction, which makes each translated call and return shorter. */
uintptr_t space_choose_for_code(size_t size, enum code_role role);

/* Whether a range holds code that natively would have been elsewhere. */
bool space_has_low_code(uintptr_t start, uintptr_t end);
