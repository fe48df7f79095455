#include "symbols/name_pattern.h"

#include <glib.h>
#include <string.h>

#include "symbols/clones.h"
#include "symbols/demangle.h"

/* Copies that are called as the original is. A ".cold" part is jumped into, so it is not one. */
static const char *const clone_words[] = { CLONE_WORDS, "_omp_fn", NULL };

static bool is_clone_suffix(const char *suffix, size_t length)
{
    if (length == 0)
        return true;
    if (suffix[0] != '.')
        return false;
    g_autofree char *text = g_strndup(suffix + 1, length - 1);
    g_auto(GStrv) words = g_strsplit(text, ".", 0);
    for (char **word = words; *word; word++) {
        bool is_number = g_ascii_isdigit(**word) && !(*word)[strspn(*word, CLONE_DIGITS)];
        if (!is_number && !g_strv_contains(clone_words, *word))
            return false;
    }
    return true;
}

static bool is_identifier_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static char *compact(const char *name, bool keep_template_arguments)
{
    static const char anonymous[] = "(anonymous namespace)::";
    GString *result = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (g_str_has_prefix(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (g_str_has_prefix(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']');
        } else if (!depth && g_str_has_prefix(at, "operator") &&
                   (at == name || !is_identifier_character(at[-1]))) {
            size_t length = strlen("operator") + strspn(at + strlen("operator"), "<>=-");
            g_string_append_len(result, at, (gssize)length);
            at += length - 1;
        } else if (!keep_template_arguments && (*at == '<' || (*at == '>' && depth))) {
            if (*at == '<' && !depth && g_str_has_suffix(result->str, "::"))
                g_string_truncate(result, result->len - 2); /* Rust's name::<T> */
            depth += *at == '<' ? 1 : -1;
        } else if (!depth && *at != ' ') {
            g_string_append_c(result, *at);
        }
    }
    return g_string_free(result, FALSE);
}

/* The function's own name, without scopes and arguments, if the mangling spells that out. */
static char *last_identifier(const char *text)
{
    g_autofree char *name = compact(text, false);
    if (strstr(name, "operator") || strstr(name, "std::") || strchr(name, '{') ||
        (strchr(text, ' ') && strchr(text, '<')) || !g_str_is_ascii(name))
        return g_strdup("");
    size_t end = strcspn(name, "(."), start = end;
    while (start > 0 && is_identifier_character(name[start - 1]))
        start--;
    return g_strndup(name + start, end - start);
}

void name_pattern_init(struct name_pattern *pattern, const char *text)
{
    *pattern = (struct name_pattern){ text, compact(text, true), last_identifier(text) };
}

void name_pattern_clear(struct name_pattern *pattern)
{
    g_free(pattern->compact);
    g_free(pattern->identifier);
}

static bool matches_demangled(const struct name_pattern *pattern, const char *demangled)
{
    size_t length = strlen(pattern->compact);
    for (int keep_template_arguments = 0; keep_template_arguments <= 1; keep_template_arguments++) {
        g_autofree char *name = compact(demangled, keep_template_arguments);
        if (strncmp(name, pattern->compact, length) != 0)
            continue;
        const char *rest = name + length;
        if (g_str_has_suffix(pattern->compact, ")") && g_str_has_prefix(rest, "const"))
            rest += strlen("const");
        if (is_clone_suffix(rest, strlen(rest)))
            return true;
    }
    return false;
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol)
{
    size_t length = strlen(pattern->text);
    if (strncmp(symbol, pattern->text, length) == 0 &&
        is_clone_suffix(symbol + length, strcspn(symbol + length, "@")))
        return true;
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
        !strstr(symbol, pattern->identifier))
        return false;
    g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@"));
    for (enum demangle_detail detail = DEMANGLE_NAME; detail <= DEMANGLE_DECLARATION; detail++) {
        g_autofree char *demangled = demangle(unversioned, detail);
        if (matches_demangled(pattern, demangled))
            return true;
        if (!strchr(pattern->text, '('))
            break;
    }
    return false;
}
