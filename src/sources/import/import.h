/* Other tools' output as results (docs/import.md). A new format is a struct importer and a row in
 * import.c. */
#pragma once

#include "store/store.h"

enum {
    IMPORT_MAX_GIB = 8 /* of text, and of whatever comes through a pipe */
};

struct import {
    const char *name; /* for messages: the path, or "standard input" */
    int descriptor;   /* always a regular file, so it can be mapped and read twice */
    uint64_t size;
    const char *cpu; /* --cpu, which overrides what the file says; or NULL */
};

/* `path` may be "-". What is not a regular file is first copied to a temporary one. */
MUST_CHECK struct error *import_open(const char *path, const char *cpu, struct import **ret);
void import_close(struct import *import); /* accepts NULL */
DEFINE_SCOPED(import, import_close)

bool import_is_result(const struct import *import);

/* Tells the format and fills the store. The caller commits it. */
MUST_CHECK struct error *import_read(const struct import *import, struct store *store);

struct importer {
    const char *name; /* "perf.data", for the list of what was expected */
    /* `head` is the start of the file, up to 64 KiB, with a zero byte after it. */
    bool (*recognises)(const char *head, size_t size);
    /* Ends each run with store_end_run, whose source is "import". Sets the setting "cpu" if the
     * processor is known, to a name that processor_find takes. */
    struct error *(*read)(const struct import *import, struct store *store);
};
