#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

static void append(const char *text, size_t length, void *result)
{
    g_string_append_len(result, text, (gssize)length);
}

/* Appends the first `length` bytes of `symbol`, demangled, and then the rest as it is. */
static gboolean try_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *),
                              const char *symbol, size_t length, int options, GString *result)
{
    g_autofree char *mangled = g_strndup(symbol, length);
    g_string_truncate(result, 0);
    if (!demangler(mangled, options, append, result))
        return FALSE;
    g_string_append(result, symbol + length);
    return TRUE;
}

/* A dot starts a clone's suffix, unless it is in GCC's name for an unnamed type, as in 8._anon_0.
 */
static size_t mangled_length(const char *symbol)
{
    size_t length = strcspn(symbol, ".@");
    while (g_str_has_prefix(symbol + length, "._") && g_ascii_isdigit(symbol[length - 1]) &&
           (g_str_has_prefix(symbol + length, "._anon_") || g_ascii_isdigit(symbol[length + 2])))
        length += 1 + strcspn(symbol + length + 1, ".@");
    return length;
}

char *demangle(const char *symbol, enum demangle_detail detail)
{
    static const int options[] = {
        [DEMANGLE_NAME] = DMGL_ANSI,
        [DEMANGLE_SIGNATURE] = DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP,
        [DEMANGLE_DECLARATION] = DMGL_ANSI | DMGL_PARAMS,
    };
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return g_strdup(symbol);
    /* Rust's legacy names are valid C++ names too, and may hold dots. */
    gboolean maybe_rust = symbol[1] == 'R' || strstr(symbol, "17h");
    GString *result = g_string_sized_new(2 * strlen(symbol));
    if (!(maybe_rust &&
          try_demangler(rust_demangle_callback, symbol, strcspn(symbol, "@"), 0, result)) &&
        !try_demangler(cplus_demangle_v3_callback, symbol, mangled_length(symbol), options[detail],
                       result))
        g_string_assign(result, symbol);
    return g_string_free(result, FALSE);
}
