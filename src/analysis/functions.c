#include "analysis/functions.h"

#include "base/suggest.h"
#include "symbols/name_pattern.h"
#include "symbols/stable_name.h"

#include <inttypes.h>

char *function_key_name(const struct result *result, const struct row_key *key,
                        enum demangle_detail detail)
{
    const char *symbol = key->tag;
    return symbol && *symbol
               ? demangle(symbol, detail)
               : g_strdup_printf("%s+0x%" PRIx64, result_module(result, key->owner)->name,
                                 key->number);
}

/* Every function that has values, once. */
static GArray *list_functions(const struct result *result)
{
    GArray *keys = g_array_new(false, false, sizeof(struct row_key));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    for (guint module = 1; module < result->modules->len; module++) {
        const GArray *spans = result_module(result, module)->functions;
        for (guint i = 0; spans && i < spans->len; i++) {
            const struct span *span = &g_array_index(spans, struct span, i);
            struct row_key key = { module, span->number, span->name };
            if (g_hash_table_add(seen, g_memdup2(&key, sizeof(key))))
                g_array_append_val(keys, key);
        }
    }
    return keys;
}

static bool has_name(const struct result *result, const struct row_key *key,
                     const struct name_pattern *pattern)
{
    if (key->tag) {
        g_autofree char *stable = stable_name(key->tag);
        if (name_pattern_matches(pattern, key->tag) || name_pattern_matches(pattern, stable))
            return true;
    }
    if (key->tag && !strpbrk(pattern->text, "(.:"))
        return false;
    g_autofree char *name = function_key_name(result, key, DEMANGLE_SIGNATURE);
    return g_str_equal(name, pattern->text);
}

static char *find_holder(const struct result *result, const struct name_pattern *pattern)
{
    for (guint module = 1; module < result->modules->len; module++) {
        const GArray *lines = result_module(result, module)->lines;
        for (guint i = 0; lines && i < lines->len; i++) {
            const struct span *line = &g_array_index(lines, struct span, i);
            /* Debug information has no scopes in the name of a static function. */
            if (line->inlined && (name_pattern_matches(pattern, line->inlined) ||
                                  g_str_equal(pattern->identifier, line->inlined)))
                return function_name(result, module, line->start, DEMANGLE_NAME);
        }
    }
    return NULL;
}

/* The whole name of a function that lacks only its scopes, or a pattern if that has template
 * arguments. For g_free. */
static char *find_in_a_scope(const char *name, const GPtrArray *names)
{
    g_autofree char *tail = g_strconcat("::", name, NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *whole = names->pdata[i];
        if (g_str_has_suffix(whole, tail))
            return strchr(whole, '<') ? g_strconcat("*", tail, NULL) : g_strdup(whole);
    }
    return NULL;
}

static struct error *explain_absence(struct result *result, const struct name_pattern *pattern,
                                     GPtrArray *names)
{
    TRY(result_open_lines(result, LINES_STORED));
    g_autofree char *holder = find_holder(result, pattern);
    g_autofree char *scoped = find_in_a_scope(pattern->text, names);
    g_ptr_array_add(names, NULL);
    const char *meant = scoped ?: suggest(pattern->text, (const char *const *)names->pdata);
    g_autofree char *remedy =
        holder  ? g_strdup_printf("it was inlined into '%s'; name that", holder)
        : meant ? g_strdup_printf("did you mean '%s'?", meant)
                : g_strdup("'assay report --limit 0' lists the functions that have values");
    return error_create(remedy, "this result has no function '%s'", pattern->text);
}

struct error *functions_find(struct result *result, const char *name, GArray *keys)
{
    g_autoptr(GArray) all = list_functions(result);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct name_pattern pattern;
    name_pattern_init(&pattern, name);
    guint before = keys->len;
    for (guint i = 0; i < all->len; i++) {
        if (has_name(result, &g_array_index(all, struct row_key, i), &pattern))
            g_array_append_val(keys, g_array_index(all, struct row_key, i));
    }
    /* A star is a wildcard only if no function has it in its name, as operator* does. */
    for (guint i = 0, count = keys->len == before ? all->len : 0; i < count; i++) {
        char *plain =
            function_key_name(result, &g_array_index(all, struct row_key, i), DEMANGLE_NAME);
        g_ptr_array_add(names, plain);
        if (g_pattern_match_simple(name, plain))
            g_array_append_val(keys, g_array_index(all, struct row_key, i));
    }
    struct error *error = keys->len > before ? NULL : explain_absence(result, &pattern, names);
    name_pattern_clear(&pattern);
    return error;
}
