#include "symbols/stable_name.h"

#include "base/containers.h"
#include "symbols/clones.h"

#include <string.h>

enum {
    RUST_HASH_DIGITS = 16
};

static bool ends_name(char next)
{
    return !next || strchr(".;@ ", next);
}

/* How many bytes at `at` vary between builds. */
static size_t varying_length(const char *at)
{
    static const char *const words[] = { CLONE_WORDS, "cold", NULL };
    if (g_str_has_prefix(at, "::h") && strspn(at + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
        ends_name(at[3 + RUST_HASH_DIGITS]))
        return 3 + RUST_HASH_DIGITS;
    if (*at != '.')
        return 0;
    FOR_EACH_NAME (word, words) {
        if (!g_str_has_prefix(at + 1, word))
            continue;
        const char *word_end = at + 1 + strlen(word), *end = word_end;
        while (*end == '.' && g_ascii_isdigit(end[1]))
            end += 1 + strspn(end + 1, CLONE_DIGITS);
        /* Go's strings.clone and pkg.part are functions of their own. */
        bool needs_number = g_str_equal(word, "clone") || g_str_equal(word, "part");
        if (ends_name(*end) && (end > word_end || !needs_number))
            return end - at;
    }
    return 0;
}

char *stable_name(const char *text)
{
    char *stable = g_malloc(strlen(text) + 1), *out = stable;
    while (*text) {
        size_t length = *text == '.' || *text == ':' ? varying_length(text) : 0;
        if (length)
            text += length;
        else
            *out++ = *text++;
    }
    *out = '\0';
    return stable;
}
