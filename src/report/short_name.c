#include "report/short_name.h"

#include "base/text.h"
#include "symbols/stable_name.h"

#include <stdbool.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"
#define CALL_JOINT " > "
#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

enum detail {
    WITH_TEMPLATE_ARGUMENTS,
    WITH_TEMPLATE_MARKS, /* "<>" */
    BARE,
};

/* Of a word, or of "operator<<" and the like, whose signs are no brackets; or 0. */
static size_t word_length(const char *at)
{
    size_t word = strspn(at, WORD_CHARACTERS);
    if (word != strlen("operator") || !g_str_has_prefix(at, "operator"))
        return word;
    return word + (g_str_has_prefix(at + word, "()") ? 2 : strspn(at + word, "<>=-"));
}

/* Of what belongs together at `at`: a character, a word, or brackets with all inside.
 * 0 if those are never closed. */
static size_t token_length(const char *at)
{
    const char *end = at;
    int depth = 0;
    do {
        size_t length = word_length(end) ?: g_str_has_prefix(end, "->") ? 2 : 1;
        if (length == 1)
            depth += strchr("<(", *end) ? 1 : strchr(">)", *end) ? -1 : 0;
        end += length;
    } while (*end && depth > 0);
    return depth > 0 ? 0 : end - at;
}

static bool are_brackets_closed(const char *text)
{
    for (size_t length; *text && (length = token_length(text));)
        text += length;
    return !*text;
}

/* Outside brackets; NULL if there is none. */
static const char *find_outer(const char *text, const char *wanted)
{
    while (*text && !g_str_has_prefix(text, wanted))
        text += token_length(text) ?: strlen(text);
    return *text ? text : NULL;
}

static char *abridge(const char *name, enum detail detail)
{
    /* Rust's <Type as Trait>::method goes by its type. */
    g_autofree char *of_type = NULL;
    if (*name == '<' && detail != WITH_TEMPLATE_ARGUMENTS) {
        size_t length = token_length(name);
        g_autofree char *inside = g_strndup(name + 1, MAX(length, 2) - 2);
        const char *trait = find_outer(inside, " as ");
        inside[trait ? (size_t)(trait - inside) : strlen(inside)] = '\0';
        name = of_type = g_strconcat(inside, name + length, NULL);
    }
    GString *out = g_string_new(NULL);
    for (const char *at = name; *at;) {
        size_t length = token_length(at) ?: strlen(at);
        if (g_str_has_prefix(at, ANONYMOUS)) {
            length = strlen(ANONYMOUS);
        } else if (g_str_has_prefix(at, "[abi:") && strchr(at, ']')) {
            length = strchr(at, ']') + 1 - at;
        } else if (*at == '(' && at > name && !strchr(" .", at[-1])) {
            length += g_str_has_prefix(at + length, " const") * strlen(" const");
        } else if (*at == '<' && at > name && detail != WITH_TEMPLATE_ARGUMENTS) {
            if (g_str_has_suffix(out->str, "::"))
                g_string_truncate(out, out->len - 2);
            g_string_append(out, detail == BARE ? "" : "<>");
        } else {
            g_string_append_len(out, at, (gssize)length);
        }
        at += length;
    }
    return g_string_free(out, false);
}

static char *fit_one(const char *name, size_t width)
{
    if (text_width(name) <= width || !are_brackets_closed(name))
        return text_fit(name, width);
    g_autofree char *bare = NULL;
    for (enum detail detail = WITH_TEMPLATE_ARGUMENTS; detail <= BARE; detail++) {
        g_free(bare);
        bare = abridge(name, detail);
        if (*bare && text_width(bare) <= width)
            return g_steal_pointer(&bare);
    }
    g_autofree char *stable = stable_name(*bare ? bare : name);
    const char *rest = stable, *mark = "";
    /* A closure has no name but that of the function around it. */
    for (const char *joint; text_width(rest) + strlen(mark) > width &&
                            (joint = strstr(rest, "::")) && joint[2] && joint[2] != '{';
         mark = "...")
        rest = joint + 2;
    g_autofree char *last =
        g_strconcat(text_width(rest) + strlen(mark) > width ? "" : mark, rest, NULL);
    return text_fit(last, width);
}

char *name_fit(const char *name, size_t width)
{
    g_autofree char *printable = text_printable(name);
    const char *joint = find_outer(printable, CALL_JOINT);
    if (!joint || width < 4 * strlen(CALL_JOINT) || text_width(printable) <= width)
        return fit_one(printable, width);
    size_t room = width - strlen(CALL_JOINT);
    g_autofree char *whole_caller = g_strndup(printable, joint - printable);
    g_autofree char *callee =
        fit_one(joint + strlen(CALL_JOINT), room - MIN(text_width(whole_caller), room / 2));
    g_autofree char *caller = fit_one(whole_caller, room - text_width(callee));
    return g_strconcat(caller, CALL_JOINT, callee, NULL);
}
