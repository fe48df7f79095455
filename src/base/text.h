/* Users' text (symbols, paths, arguments), mostly on its way to a terminal. Results are for g_free,
 * unless they are const or point into an argument. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* Valid UTF-8 that cannot steer a terminal: control characters, direction overrides and stray
 * bytes are written as \xNN. */
char *text_printable(const char *text);

/* Columns that printable text takes on a terminal. */
size_t text_width(const char *printable);

/* Printable text of at most `width` columns, with "..." in place of its middle if need be. */
char *text_fit(const char *text, size_t width);

/* Arguments as one would type them to a shell. */
char *text_command(const char *const *arguments);

/* "a, b, c", or past `limit`, "a, b and 7 more". */
char *text_list(const char *const *items, unsigned limit);

/* "SIGKILL", or "signal 40". */
char *text_signal(int number);

/* Patterns have * and ?. `text` may be NULL. */
bool text_matches_any(GStrv patterns, const char *text);

/* Two lower-case digits for each byte. */
char *text_hex(const void *bytes, size_t size);

/* A copy, less the suffix if it has that. */
char *text_without_suffix(const char *text, const char *suffix);

/* Formatted, and kept in `strings`. */
const char *text_keep(GStringChunk *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* What follows `prefix`, in any letter case, or NULL. */
static inline char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if ((*text | 0x20) != (*prefix | 0x20) || !*text)
            return NULL;
    }
    return (char *)text;
}
