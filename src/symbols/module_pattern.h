/* A program or library as a user names it, in any --module. */
#pragma once

#include <stdbool.h>

/* `pattern` is a file's name or, if it has a slash, its path; either may hold * and ?. A library
 * needs no version or suffix: libc and libc.so stand for libc.so.6. */
bool module_pattern_matches(const char *pattern, const char *path);
