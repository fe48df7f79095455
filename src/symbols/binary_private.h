/* What the parts of the symbols module share. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf_file.h"
#include "symbols/frame_rules.h"
#include "symbols/ranges.h"

struct binary {
    char *path; /* NULL for the vDSO */
    struct elf_file *file;
    GArray *segments;      /* GElf_Phdr: the loaded ones; code first, and that ascending */
    GStringChunk *strings; /* names and paths that the file does not hold as they are */

    /* Read on first use. */
    bool sought_debug_file, read_frames, read_stubs;
    struct elf_file *debug_file;
    struct symbol_table *symbols;
    struct range_table frames; /* from .eh_frame */
    struct range_table stubs;  /* items index stub_names */
    GPtrArray *stub_names;
    struct line_index *lines;
    struct go_table *go_table;
    GArray *variables;
    bool sought_rules, sought_debug_rules;
    Dwarf_CFI *eh_rules;
    Dwarf *debug_rules;
};

struct elf_file *binary_debug_file(struct binary *binary); /* or NULL */

/* The ranges of the unwind entries, which outlast `strip`: one for each function. */
const struct range_table *binary_frames(struct binary *binary);

/* Like binary_find_function, for the PLT alone. Lowers ret->end even if it finds nothing. */
bool binary_find_stub(struct binary *binary, uint64_t address, struct function_range *ret);

void line_index_destroy(struct line_index *index); /* accepts NULL */
