/* Small files of groups and keys in the user's cache directory, for what was measured once. */
#pragma once

#include "base/error.h"

/* For g_free; NULL if there is no such directory. */
char *cache_file_path(const char *name);

/* The group for what was measured on `processor`; for g_free. */
char *cache_file_group(const char *processor);

/* Empty if the file is missing or damaged. */
GKeyFile *cache_file_load(const char *name);

/* A reader sees the old file or the new one, whole. */
MUST_CHECK struct error *cache_file_save(const char *name, GKeyFile *file);
