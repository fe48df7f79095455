#include "base/text.h"

#include "base/containers.h"

#include <stdint.h>
#include <string.h>

static bool is_safe(gunichar character)
{
    if (character < 0x80)
        return g_ascii_isprint(character);
    GUnicodeType type = g_unichar_type(character);
    return g_unichar_validate(character) && type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_printable(const char *text)
{
    GString *out = g_string_sized_new(strlen(text));
    while (*text) {
        if (g_ascii_isprint(*text)) {
            g_string_append_c(out, *text++);
        } else if (is_safe(g_utf8_get_char_validated(text, -1))) {
            g_string_append_unichar(out, g_utf8_get_char(text));
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(out, false);
}

static size_t width_at(const char *printable)
{
    gunichar character = g_utf8_get_char(printable);
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

size_t text_width(const char *printable)
{
    size_t width = 0;
    for (; *printable; printable = g_utf8_next_char(printable))
        width += width_at(printable);
    return width;
}

char *text_fit(const char *text, size_t width)
{
    g_autofree char *printable = text_printable(text);
    size_t rest = text_width(printable);
    if (rest <= width)
        return g_steal_pointer(&printable);

    size_t room = MAX(width, 3) - 3, head_width = 0;
    const char *head_end = printable;
    for (; head_width + width_at(head_end) <= room / 2; head_end = g_utf8_next_char(head_end))
        head_width += width_at(head_end);
    const char *tail = head_end;
    for (; rest > room; tail = g_utf8_next_char(tail))
        rest -= width_at(tail);
    return g_strdup_printf("%.*s...%s", (int)(head_end - printable), printable, tail);
}

char *text_command(const char *const *arguments)
{
    GString *out = g_string_new(NULL);
    FOR_EACH_NAME (argument, arguments) {
        bool is_plain = *argument && !strpbrk(argument, " \t\n\"'`\\$&|;<>()[]{}*?!#~");
        g_autofree char *word = is_plain ? g_strdup(argument) : g_shell_quote(argument);
        g_string_append_printf(out, "%s%s", out->len ? " " : "", word);
    }
    return g_string_free(out, false);
}

char *text_list(const char *const *items, unsigned limit)
{
    unsigned count = g_strv_length((char **)items);
    GString *text = g_string_new("");
    for (unsigned i = 0; i < MIN(count, limit); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", items[i]);
    if (count > limit)
        g_string_append_printf(text, " and %u more", count - limit);
    return g_string_free(text, false);
}

char *text_signal(int number)
{
    const char *name = sigabbrev_np(number);
    return name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("signal %d", number);
}

const char *text_keep(GStringChunk *strings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(strings, text);
}

char *text_without_suffix(const char *text, const char *suffix)
{
    return g_strndup(text, strlen(text) - (g_str_has_suffix(text, suffix) ? strlen(suffix) : 0));
}

char *text_hex(const void *bytes, size_t size)
{
    GString *text = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

bool text_matches_any(GStrv patterns, const char *text)
{
    for (char **pattern = patterns; text && *pattern; pattern++) {
        if ((**pattern == *text || **pattern == '*' || **pattern == '?') &&
            g_pattern_match_simple(*pattern, text))
            return true;
    }
    return false;
}
