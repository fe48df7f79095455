#include "analysis/diff/matching.h"

#include "symbols/stable_name.h"

/* ---- Modules. ---- */

/* Without a library's version, or the hash that Cargo appends. */
static char *stable_module_name(const char *name)
{
    g_autoptr(GRegex) varying = g_regex_new(
        "-[0-9a-f]{16}(?=$|\\.so)|-[0-9.]+(?=\\.so)|(?<=\\.so)\\.[0-9.]+$|(?<=^\\[generated).*",
        G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(varying, name, -1, 0, "", 0, NULL);
}

const char *module_pair_name(const struct module_pair *pair)
{
    return (pair->of[NEW] ?: pair->of[OLD])->name;
}

/* Two builds are often kept under two names. What has no partner by name is paired in order of
 * loading, if both sides have equally many. */
static void pair_renamed(struct matching *matching, bool libraries)
{
    g_autoptr(GPtrArray) old = g_ptr_array_new(), new = g_ptr_array_new();
    for (guint i = 0; i < matching->modules->len; i++) {
        struct module_pair *pair = matching->modules->pdata[i];
        if (pair->is_library == libraries && !(pair->of[OLD] && pair->of[NEW]) &&
            module_pair_name(pair)[0] != '[')
            g_ptr_array_add(pair->of[OLD] ? old : new, pair);
    }
    for (guint i = 0; old->len == new->len &&i < old->len; i++) {
        struct module_pair *pair = old->pdata[i], *later = new->pdata[i];
        pair->of[NEW] = later->of[NEW];
        later->of[OLD] = pair->of[OLD];
    }
}

struct matching *matching_create(const struct result *old, const struct result *new)
{
    struct matching *matching = g_new0(struct matching, 1);
    matching->modules = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_SIDE(side)
    {
        const struct result *result = side == OLD ? old : new;
        matching->by_name[side] = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint number = 1; number < result->modules->len; number++) {
            const struct stored_module *module = result_module(result, number);
            if (g_hash_table_contains(matching->by_name[side], module->name))
                continue;
            g_autofree char *name = stable_module_name(module->name);
            struct module_pair *pair = g_hash_table_lookup(pairs, name);
            if (!pair) {
                pair = g_new0(struct module_pair, 1);
                pair->is_library = g_str_has_suffix(name, ".so");
                g_ptr_array_add(matching->modules, pair);
                g_hash_table_insert(pairs, g_steal_pointer(&name), pair);
            }
            pair->of[side] = pair->of[side] ?: module;
            g_hash_table_insert(matching->by_name[side], (void *)module->name, pair);
        }
    }
    pair_renamed(matching, false);
    pair_renamed(matching, true);
    for (guint i = 0; i < matching->modules->len; i++) {
        struct module_pair *pair = matching->modules->pdata[i];
        pair->is_rebuilt =
            pair->of[OLD] && pair->of[NEW] &&
            g_strcmp0(pair->of[OLD]->module.build_id, pair->of[NEW]->module.build_id);
    }
    return matching;
}

void matching_destroy(struct matching *matching)
{
    if (!matching)
        return;
    g_ptr_array_unref(matching->modules);
    FOR_EACH_SIDE(side)
    g_hash_table_destroy(matching->by_name[side]);
    g_free(matching);
}

/* ---- Rows. ---- */

int identity_compare(const struct identity *a, const struct identity *b)
{
    return strcmp(a->name, b->name) ?: g_strcmp0(a->module, b->module);
}

guint identity_hash(const void *identity)
{
    return g_str_hash(((const struct identity *)identity)->name);
}

gboolean identity_equal(const void *a, const void *b)
{
    return identity_compare(a, b) == 0;
}

/* MODULE+0x1234 means nothing in another build, so all such code is taken together. Takes
 * over `whole`. */
static char *without_offsets(const struct matching *matching, enum side side, char *whole)
{
    if (!strstr(whole, "+0x"))
        return whole;
    g_autofree char *owned = whole;
    const char *text = owned;
    GString *out = g_string_sized_new(strlen(text));
    for (const char *plus; (plus = strstr(text, "+0x"));) {
        const char *start = plus, *end = plus + 3 + strspn(plus + 3, "0123456789abcdef");
        while (start > text && !strchr("; ", start[-1]))
            start--;
        g_autofree char *module = g_strndup(start, plus - start);
        const struct module_pair *pair = g_hash_table_lookup(matching->by_name[side], module);
        g_string_append_len(out, text, start - text);
        if (pair && (pair->is_rebuilt || !(pair->of[side]->module.build_id)))
            g_string_append(out, "[no symbol]");
        else
            g_string_append_len(g_string_append(out, pair ? module_pair_name(pair) : module), plus,
                                end - plus);
        text = end;
    }
    return g_string_free(g_string_append(out, text), false);
}

/* What a thread waits for may be named by an ID or an address, which differ in every run. */
static char *without_ids(const char *name)
{
    g_autoptr(GRegex) id =
        g_regex_new("[ @]?(?<!\\+)\\b0x[0-9a-f]+|:?\\[\\d+\\]|(?<=thread|process|child) \\d+",
                    G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(id, name, -1, 0, "", 0, NULL);
}

/* Any edit above an allocation moves it to another line. */
static char *without_line_numbers(const char *name)
{
    GString *out = g_string_new(NULL);
    for (; *name; name++) {
        size_t digits = *name == ':' ? strspn(name + 1, "0123456789") : 0;
        if (digits && name[1 + digits] == ')')
            name += digits;
        else
            g_string_append_c(out, *name);
    }
    return g_string_free(out, false);
}

static const char *field_of(const struct grouping *grouping, const struct description *description,
                            const char *name)
{
    const char *field = grouping->name;
    for (int i = 0; field; field = grouping->fields[i++]) {
        if (g_str_equal(field, name))
            return description->fields[i].text;
    }
    return NULL;
}

struct identity matching_identify(const struct matching *matching, enum side side,
                                  const struct grouping *grouping,
                                  const struct description *description)
{
    const char *module = field_of(grouping, description, "module");
    const struct module_pair *pair =
        module ? g_hash_table_lookup(matching->by_name[side], module) : NULL;
    module = pair ? module_pair_name(pair) : g_intern_string(module);
    if (module && g_str_equal(grouping->name, "module"))
        return (struct identity){ g_strdup(module) };
    /* A thread's own field holds its ID, which is different in every run. */
    const char *name = field_of(grouping, description, "name") ?: description->fields[0].text ?: "";
    if (grouping->has_waiters)
        return (struct identity){ without_ids(name) };
    g_autofree char *site = grouping->label_kind == LABEL_DATA ? without_line_numbers(name) : NULL;
    name = site ?: name;
    if (!module)
        return (struct identity){ g_strdup(name) };
    if (g_str_equal(name, "[no line]"))
        name = field_of(grouping, description, "function");
    return (struct identity){ without_offsets(matching, side, stable_name(name)), module };
}
