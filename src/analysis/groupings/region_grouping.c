#include "analysis/groupings/region_grouping.h"

#include "analysis/breakdown.h"

/* A key has no room for the name, so it has 64 bits of FNV-1a; `owner` must only not be 0. */
struct row_key fold_by_name(const struct result *result, uint32_t label)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *at = result_label(result, label)->name ?: ""; *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    return (struct row_key){ 1, hash };
}

struct row_key fold_by_label(const struct result *result, uint32_t label)
{
    (void)result;
    return (struct row_key){ label };
}

/* Returns how many regions are around it. */
static int prepend_parents(const struct result *result, const struct label *label, GString *path)
{
    int depth = 0;
    for (; label->parent && depth < MAX_LABEL_DEPTH; depth++) {
        label = result_label(result, label->parent);
        g_string_prepend(path, path->len ? " > " : "");
        g_string_prepend(path, label->name ?: "");
    }
    return depth;
}

/* A name that is used in several places is described by the one that has the most. */
void describe_region(const struct site *at, struct description *ret)
{
    const struct label *label = result_label(at->result, at->label);
    g_autoptr(GString) inside = g_string_new(NULL);
    int depth = prepend_parents(at->result, label, inside);
    if (at->label_count > 1)
        g_string_append(inside, depth ? ", and elsewhere" : "nothing, and elsewhere");
    *ret = (struct description){ { text_field(label->name ?: ""),
                                   text_field(inside->len ? inside->str : NULL),
                                   number_field(depth) } };
}

void describe_nesting(const struct site *at, struct description *ret)
{
    const struct label *label = result_label(at->result, at->key.owner);
    GString *path = g_string_new(label->name);
    int depth = prepend_parents(at->result, label, path);
    *ret = (struct description){
        { { g_string_free(path, false) }, text_field(label->name ?: ""), number_field(depth) }
    };
}

static void add_with_suffix(struct names *names, GStringChunk *strings, const char *name,
                            const char *suffix)
{
    g_autofree char *joined = g_strconcat(name, suffix, NULL);
    names_add_once(names, g_string_chunk_insert(strings, joined));
}

static bool has_values(const struct result *result, const char *name, const char *suffix)
{
    g_autofree char *own = g_strconcat(name, suffix, NULL);
    return result_quantity(result, result_find_quantity(result, own))->has_values;
}

/* The engine's values have marks, but samples have not. */
static bool threads_have_marks(const struct result *result)
{
    for (guint number = 1; number < result->scopes->len; number++) {
        if (result_scope(result, number)->thread &&
            result_scope(result, number)->labels[LABEL_MARK])
            return true;
    }
    return false;
}

void region_columns(const struct result *result, const struct grouping *grouping, bool all,
                    GStringChunk *strings, struct names *names)
{
    const char *suffix = own_figure_suffix(grouping->label_kind);
    SCOPED(names) struct names figures = { 0 };
    if (grouping->label_kind == LABEL_MARK && !threads_have_marks(result))
        release_names(names);
    FOR_EACH_NAME (name, names_of(*names)) {
        if (!names_count(figures) &&
            (has_values(result, name, suffix) || has_values(result, name, "")))
            names_add(&figures, name);
    }
    names_add_once(&figures, "calls");
    names_add_once(&figures, "time.wall");
    unsigned leading = names_count(figures);
    FOR_EACH_NAME (name, names_of(*names))
        names_add_once(&figures, name);
    for (guint number = 1; number < result->quantities->len; number++) {
        const char *name = result_quantity(result, number)->name;
        if (!g_str_has_suffix(name, suffix) || strstr(name, CORRECTED_SUFFIX "@"))
            continue;
        names_add_once(&figures, g_string_chunk_insert_len(
                                     strings, name, (gssize)(strlen(name) - strlen(suffix))));
    }

    /* An imported region has what is inside it already. */
    bool knows_nesting =
        grouping->label_kind == LABEL_REGION && has_values(result, "calls", suffix);
    release_names(names);
    for (unsigned i = 0; i < names_count(figures); i++) {
        const char *name = names_of(figures)[i];
        g_autofree char *corrected = g_strconcat(name, CORRECTED_SUFFIX, NULL);
        bool is_corrected = has_values(result, corrected, suffix);
        bool nests = !g_str_equal(name, "calls") && !g_str_has_prefix(name, "region.") &&
                     (has_values(result, name, suffix) || has_values(result, name, ""));
        names_add_once(names, name);
        if (is_corrected)
            add_with_suffix(names, strings, corrected, "");
        if (nests && knows_nesting && (all || i < leading))
            add_with_suffix(names, strings, name, INCLUSIVE_SUFFIX);
        if (is_corrected && all)
            add_with_suffix(names, strings, corrected, INCLUSIVE_SUFFIX);
    }
}
