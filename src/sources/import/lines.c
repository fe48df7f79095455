#include "sources/import/lines.h"

#include <errno.h>

enum {
    READ_SIZE = 1 << 16
};

#define NO_BREAK_SPACE "\u00a0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* perf colours its percentages on a terminal, and `script` and CI logs keep the codes. */
static void remove_colours(struct line *line)
{
    char *to = memchr(line->text, '\033', line->length);
    if (!to)
        return;
    for (const char *from = to, *end = line->text + line->length; from < end; from++) {
        if (from[0] == '\033' && from[1] == '[')
            from += 2 + strspn(from + 2, "0123456789;?");
        else
            *to++ = *from;
    }
    line->length = to - line->text;
}

/* Text that is copied from a web page has them for its indentation. */
static void replace_no_break_spaces(struct line *line)
{
    char *to = memchr(line->text, *NO_BREAK_SPACE, line->length);
    if (!to)
        return;
    for (const char *from = to, *end = line->text + line->length; from < end; from++) {
        bool is_space = from[0] == NO_BREAK_SPACE[0] && from[1] == NO_BREAK_SPACE[1];
        *to++ = (char)(is_space ? ' ' : *from);
        from += is_space;
    }
    line->length = to - line->text;
}

static void tidy(struct line *line)
{
    /* Files that were joined with cat have the mark in the middle too. */
    if (*line->text == *BYTE_ORDER_MARK && g_str_has_prefix(line->text, BYTE_ORDER_MARK)) {
        line->text += strlen(BYTE_ORDER_MARK);
        line->length -= strlen(BYTE_ORDER_MARK);
    }
    replace_no_break_spaces(line);
    line->text[line->length] = '\0';
    remove_colours(line);
    while (line->length && g_ascii_isspace(line->text[line->length - 1]))
        line->length--;
    line->text[line->length] = '\0';
}

struct window {
    const struct import *import;
    char *bytes;
    size_t start, end; /* what has not been handed out; a zero byte follows */
    uint64_t offset;
};

static struct error *refill(struct window *window)
{
    window->end -= window->start;
    memmove(window->bytes, window->bytes + window->start, window->end);
    window->start = 0;
    char *fresh = window->bytes + window->end;
    ssize_t size =
        pread(window->import->descriptor, fresh,
              MIN(READ_SIZE, window->import->size - window->offset), (off_t)window->offset);
    if (size < 0)
        return error_from_errno(errno, NULL, "cannot read %s", window->import->name);
    for (char *zero = fresh; (zero = memchr(zero, 0, fresh + size - zero));)
        *zero = ' ';
    window->offset = size ? window->offset + size : window->import->size;
    window->end += size;
    window->bytes[window->end] = '\0';
    return NULL;
}

struct error *lines_read(const struct import *import,
                         struct error *(*visit)(void *context, struct line *line), void *context)
{
    g_autofree char *bytes = g_malloc(MIN(import->size, MAX_LINE_SIZE + READ_SIZE) + 1);
    struct window window = { import, bytes };
    *bytes = '\0';
    bool is_skipping = false;
    for (int number = 1; window.start < window.end || window.offset < import->size;) {
        char *text = bytes + window.start;
        size_t length = strcspn(text, "\r\n"), held = window.end - window.start;
        /* One byte more must be in sight, to tell CR from CR LF. */
        if (length + 1 >= held && held <= MAX_LINE_SIZE && window.offset < import->size) {
            TRY(refill(&window));
            continue;
        }
        bool has_end = length < held;
        struct line line = { text, length, number, !has_end && window.offset < import->size,
                             !has_end && window.offset == import->size };
        window.start += length + has_end + (text[length] == '\r' && text[length + 1] == '\n');
        number += has_end && number < G_MAXINT;
        if (!is_skipping) {
            text[length] = '\0';
            tidy(&line);
            TRY(error_at(import->name, line.number, visit(context, &line)));
        }
        is_skipping = line.is_cut;
    }
    return NULL;
}

static char *field_end(char *field, const char *separator)
{
    char *at = field;
    if (*at == '"' || *at == '<') /* <not counted> has a space, which may be the separator */
        at = strchr(at + 1, *at == '"' ? '"' : '>') ?: at;
    if (separator[1])
        return strstr(at, separator);
    while (*at && *at != *separator)
        at++;
    return *at ? at : NULL;
}

unsigned split_fields(char *text, const char *separator, char **fields, unsigned capacity)
{
    size_t step = strlen(separator);
    unsigned count = 0;
    while (text && count < capacity) {
        while (*text == ' ' && *separator != ' ')
            text++;
        char *next = field_end(text, separator), *end = next ?: text + strlen(text);
        while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        bool is_quoted = end - text >= 2 && *text == '"' && end[-1] == '"';
        end[-is_quoted] = '\0';
        fields[count++] = skip_blanks(text + is_quoted);
        text = next ? next + step : NULL;
    }
    return count;
}
