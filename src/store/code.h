/* What the writer keeps of one module, in order to name the code in it that has values. */
#pragma once

#include "store/address_set.h"
#include "store/fingerprint.h"
#include "store/known_names.h"

#include <stdbool.h>

struct binary;

struct code {
    struct binary *binary; /* owned; may be NULL */
    const char *path;
    struct address_set addresses;
    GArray *flags;            /* struct address_set, by quantity; or NULL */
    GTree *given_names;       /* from code_name */
    GHashTable *source_files; /* those of the lines that were packed */
    struct known_names *known_functions, *known_lines; /* from other results; or NULL */
    bool is_named_by_offset;
    bool is_on_stacks; /* its lines then say where inlined functions were called */
};

void code_clear(struct code *code);

/* `symbol` must outlive `code`. */
void code_name(struct code *code, uint64_t start, uint64_t end, const char *symbol);

/* Packed spans. Lines are NULL unless the module's own file has them: such files get rebuilt, while
 * a separate debug file can be found again by its build ID. */
GString *code_pack_functions(struct code *code);
GString *code_pack_lines(struct code *code);

/* Returns struct fingerprint: of the binary, whose name goes into `strings`, and of the source
 * files of those lines. */
GArray *code_fingerprint_files(const struct code *code, GStringChunk *strings);
