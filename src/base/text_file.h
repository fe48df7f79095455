/* A file that a user has typed: definitions, CPUs, or the limits of a gate. */
#pragma once

#include "base/error.h"

/* Fails unless it is UTF-8 of at most 1 MiB. `ret` is for g_free. */
MUST_CHECK struct error *text_file_read(const char *path, char **ret);

/* The user's own *.ini files in `folder`, such as "assay", in order of name. */
GStrv text_files_personal(const char *folder);
