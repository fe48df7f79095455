/* Other tools' output as results (docs/import.md). A new format is a struct importer and a row in
 * import.c. */
#pragma once

#include "sources/importer.h"

enum {
    IMPORT_MAX_GIB = 8 /* of text, and of whatever comes through a pipe */
};

/* `path` may be "-". What is not a regular file is first copied to a temporary one. */
MUST_CHECK struct error *import_open(const char *path, const char *cpu, struct import **ret);
void import_close(struct import *import); /* accepts NULL */
DEFINE_SCOPED(import, import_close)

bool import_is_result(const struct import *import);

/* Tells the format and fills the store. The caller commits it. */
MUST_CHECK struct error *import_read(const struct import *import, struct store *store);
