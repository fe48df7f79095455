/* The JSON event lists of Intel (perfmon), of perf's sources and of Arm. */
#pragma once

#include "events/table.h"

/* `path` is such a file or a folder of them. Gives its core events in order of name, with
 * data/events/corrections.ini applied. */
MUST_CHECK struct error *vendor_file_read(struct catalogue *catalogue, const char *path,
                                          enum core_vendor vendor, const struct table **ret);

/* The file or folder called `name` at or below `path`, or NULL. For g_free. */
char *vendor_file_find(const char *path, const char *name);
