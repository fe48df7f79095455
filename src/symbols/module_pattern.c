#include "symbols/module_pattern.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static bool matches_any_version(const char *pattern, const char *text)
{
    g_autofree char *library = g_strconcat(pattern, strstr(pattern, ".so") ? ".*" : ".so*", NULL);
    return g_pattern_match_simple(pattern, text) || g_pattern_match_simple(library, text);
}

bool module_pattern_matches(const char *pattern, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!strchr(pattern, '/'))
        return matches_any_version(pattern, slash ? slash + 1 : path);
    /* A module's path is absolute, and leads through no link. */
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *whole = realpath(pattern, NULL) ?: g_canonicalize_filename(pattern, here);
    return matches_any_version(pattern, path) || matches_any_version(whole, path);
}
