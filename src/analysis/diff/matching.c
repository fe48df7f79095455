#include "analysis/diff/matching.h"

#include "analysis/call_graph.h"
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

/* MODULE+0x1234 means nothing in another build, so all such code is taken together. */
static char *without_offsets(const struct matching *matching, enum side side, const char *text)
{
    GString *out = g_string_new(NULL);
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
    module = pair ? module_pair_name(pair) : module;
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
    g_autofree char *stable = stable_name(name);
    return (struct identity){ without_offsets(matching, side, stable), module };
}

/* A grouping that gives all places of one identity the key of the first. */
struct merging {
    struct grouping grouping;
    const struct grouping *plain;
    const struct matching *matching;
    enum side side;
    GHashTable *by_key;      /* a key, followed by the one that stands for it */
    GHashTable *by_identity; /* the latter */
    bool has_counted_calls;
};

static uint64_t locate_first(const struct site *at, struct row_key *ret)
{
    const struct merging *merging = (const struct merging *)at->grouping;
    uint64_t end = merging->plain->locate(at, ret);
    if (!ret->owner)
        return end;
    struct row_key *keys = g_hash_table_lookup(merging->by_key, ret);
    if (!keys) {
        struct site site = *at;
        site.key = *ret;
        site.detail = DEMANGLE_SIGNATURE;
        SCOPED(description) struct description description = { 0 };
        merging->plain->describe(&site, &description);
        struct identity identity =
            matching_identify(merging->matching, merging->side, merging->plain, &description);
        char *text = g_strjoin("\n", identity.name, identity.module, NULL);
        g_free(identity.name);
        const struct row_key *first = g_hash_table_lookup(merging->by_identity, text);
        keys = g_memdup2((struct row_key[]){ *ret, first ? *first : *ret }, 2 * sizeof(*ret));
        g_hash_table_add(merging->by_key, keys);
        g_hash_table_insert(merging->by_identity, text, &keys[1]);
    }
    *ret = keys[1];
    return end;
}

/* A function's call to a part of itself is no call to the whole, and its cost is counted already.
 */
static bool calls_own_part(const struct site *at, const struct row_key *whole)
{
    const struct merging *merging = (const struct merging *)at->grouping;
    const struct stack_node *frame =
        result_stack(at->result, result_stack(at->result, at->place.stack)->caller);
    struct site caller = { at->grouping,
                           at->result,
                           { .module = frame->module, .address = frame->address } };
    struct row_key callers_whole = { 0 }, callers_part = { 0 }, part = { 0 };
    locate_first(&caller, &callers_whole);
    merging->plain->locate(&caller, &callers_part);
    merging->plain->locate(at, &part);
    return row_key_equal(whole, &callers_whole) && !row_key_equal(&part, &callers_part);
}

static uint64_t locate_merged(const struct site *at, struct row_key *ret)
{
    uint64_t end = locate_first(at, ret);
    if (((const struct merging *)at->grouping)->has_counted_calls && at->place.stack &&
        calls_own_part(at, ret))
        *ret = (struct row_key){ 0 };
    return end;
}

static bool are_plain_sums(const struct summary *summary, const char *const *names)
{
    FOR_EACH_NAME (name, names) {
        if (definitions_find(summary->definitions, DEFINITION_METRIC, name))
            return false;
    }
    return summary->result->stacks->len < 2;
}

struct error *matching_rows(const struct matching *matching, enum side side,
                            struct summary *summary, const struct grouping *grouping,
                            const char *const *names, struct breakdown **ret)
{
    if (!grouping->locate || grouping->may_nest || grouping->is_ordered ||
        are_plain_sums(summary, names))
        return breakdown_create(summary, grouping, names, ret);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct merging merging = { *grouping, grouping, matching, side, by_key, by_identity };
    merging.grouping.locate = locate_merged;
    merging.grouping.parts = NULL;
    merging.has_counted_calls =
        result_has_call_graph(summary->result) && g_str_equal(grouping->name, "function");
    TRY(breakdown_create(summary, &merging.grouping, names, ret));
    (*ret)->grouping = grouping;
    if ((*ret)->paths && (*ret)->paths->grouping == &merging.grouping)
        (*ret)->paths->grouping = grouping;
    return NULL;
}
