/* The source files and binaries that a result was made from, if they are still the same. */
#pragma once

#include "store/result.h"

struct source_text {
    GStrv lines; /* NULL if they cannot be shown */
    guint count;
    bool is_absent;
    char *notice; /* a sentence on a file that has changed, or may have; or NULL */
};

struct program_file {
    struct binary *binary; /* NULL if it cannot be shown */
    char *notice;          /* a sentence that says why not, or why it may be wrong; or NULL */
};

struct source_search {
    const char *const *directories; /* where files may have moved to; may be NULL */
    bool accepts_changes;
};

struct originals {
    const struct result *result;
    struct source_search search;
    GHashTable *sources, *programs;
};

void originals_init(struct originals *originals, const struct result *result,
                    const struct source_search *search);
void originals_clear(struct originals *originals);

/* Each file is read once, and lasts as long as `originals`. So must `path`. */
const struct source_text *originals_source(struct originals *originals, const char *path);
const struct program_file *originals_program(struct originals *originals, uint32_t module);
