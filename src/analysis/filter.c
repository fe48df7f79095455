#include "analysis/filter.h"

#include "analysis/functions.h"
#include "base/suggest.h"
#include "symbols/module_pattern.h"

static bool fits_thread(const struct result *result, uint32_t number, const char *pattern,
                        const char **name)
{
    const struct thread *thread = result_thread(result, number);
    *name = thread->name ?: result_process(result, thread->process)->name ?: "thread";
    g_autofree char *id = g_strdup_printf("%d", thread->tid);
    g_autofree char *whole = thread_title(result, number);
    return g_pattern_match_simple(pattern, *name) || g_str_equal(pattern, id) ||
           g_str_equal(pattern, whole);
}

static bool fits_module(const struct result *result, uint32_t number, const char *pattern,
                        const char **name)
{
    const struct stored_module *module = result_module(result, number);
    *name = module->name;
    return module_pattern_matches(pattern, module->module.path);
}

static struct error *
choose(const struct result *result, const char *kind, guint count, const char *const *patterns,
       bool (*fit)(const struct result *, uint32_t, const char *, const char **), bool **ret)
{
    *ret = *patterns ? g_new0(bool, count) : NULL;
    FOR_EACH_NAME (pattern, patterns) {
        SCOPED(names) struct names known = { 0 };
        bool is_found = false;
        for (guint number = 1; number < count; number++) {
            const char *name;
            if (fit(result, number, pattern, &name))
                (*ret)[number] = is_found = true;
            names_add(&known, name);
        }
        g_autofree char *remedy = g_strdup_printf("'assay report --by %s' lists them", kind);
        if (!is_found)
            return error_unknown(kind, pattern, names_of(known), remedy);
    }
    return NULL;
}

static struct error *choose_functions(struct result *result, const char *const *names,
                                      struct filter *filter)
{
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct row_key));
    FOR_EACH_NAME (name, names)
        TRY(functions_find(result, name, keys));
    if (keys->len)
        filter->functions = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    for (guint i = 0; i < keys->len; i++) {
        struct row_key key = g_array_index(keys, struct row_key, i);
        key.tag = NULL;
        g_hash_table_add(filter->functions, g_memdup2(&key, sizeof(key)));
    }
    return NULL;
}

static void append_names(GString *text, const char *kind, const char *const *names)
{
    g_autofree char *list = g_strjoinv(" or ", (char **)names);
    if (*names)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", kind, list);
}

struct error *filter_create(struct result *result, const struct filter_names *names,
                            struct filter **ret)
{
    *ret = NULL;
    if (!*names->threads && !*names->modules && !*names->functions)
        return NULL;
    GString *text = g_string_new(NULL);
    append_names(text, "thread", names->threads);
    append_names(text, "module", names->modules);
    append_names(text, "function", names->functions);
    struct filter *filter = g_new(struct filter, 1);
    *filter = (struct filter){ result, g_string_free(text, false) };
    struct error *error =
        choose(result, "thread", result->threads->len, names->threads, fits_thread, &filter->threads)
            ?: choose(result, "module", result->modules->len, names->modules, fits_module, &filter->modules)
            ?: choose_functions(result, names->functions, filter);
    if (error) {
        filter_destroy(filter);
        return error;
    }
    filter->stacks = g_new0(bool, result->stacks->len);
    for (guint number = 1; number < result->stacks->len; number++) {
        const struct stack_node *node = result_stack(result, number);
        struct place place = { .module = node->module, .address = node->address };
        filter->stacks[number] = filter->stacks[node->caller] ||
                                 filter_admits_code(filter, place, false, &(uint64_t){ 0 });
    }
    *ret = filter;
    return NULL;
}

void filter_destroy(struct filter *filter)
{
    if (!filter)
        return;
    g_free(filter->text);
    g_free(filter->threads);
    g_free(filter->modules);
    g_free(filter->stacks);
    g_clear_pointer(&filter->functions, g_hash_table_destroy);
    g_free(filter);
}

bool filter_admits_scope(const struct filter *filter, uint32_t scope)
{
    return !filter || !filter->threads ||
           filter->threads[result_scope(filter->result, scope)->thread];
}

bool filter_admits_code(const struct filter *filter, struct place place, bool whole_stack,
                        uint64_t *end)
{
    if (!filter)
        return true;
    if (whole_stack && place.stack)
        return filter->stacks[place.stack];
    if (filter->modules && !filter->modules[place.module])
        return false;
    if (!filter->functions)
        return true;
    struct span function;
    bool is_known = result_find_function(filter->result, place.module, place.address, &function);
    *end = MIN(*end, is_known ? function.end : place.address + 1);
    return is_known && g_hash_table_contains(filter->functions,
                                             &(struct row_key){ place.module, function.number });
}
