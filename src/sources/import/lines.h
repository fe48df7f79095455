/* A text file a line at a time, in constant memory. */
#pragma once

#include "base/text.h"
#include "sources/import/import.h"

enum {
    MAX_LINE_SIZE = 1 << 20
};

struct line {
    char *text; /* may be changed; has no line end, colour codes or space at its end */
    size_t length;
    int number;
    bool is_cut;    /* it was longer than MAX_LINE_SIZE */
    bool lacks_end; /* it is the last, and the file may have been cut in it */
};

/* An error that `visit` returns ends the reading, and gets the line's place. */
MUST_CHECK struct error *lines_read(const struct import *import,
                                    struct error *(*visit)(void *context, struct line *line),
                                    void *context);

static inline char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return (char *)text;
}

static inline size_t count_digits(const char *text)
{
    size_t count = 0;
    while (g_ascii_isdigit(text[count]))
        count++;
    return count;
}

/* Cuts `text` at each separator outside double quotes, and trims the fields. Returns how many there
 * are; those beyond `capacity` are dropped. */
unsigned split_fields(char *text, const char *separator, char **fields, unsigned capacity);
