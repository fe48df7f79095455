#include "analysis/rules/caller_grouping.h"

#include "analysis/call_graph.h"
#include "base/text.h"

static bool names_callee(const struct caller_grouping *grouping, const char *name)
{
    void *verdict = name ? g_hash_table_lookup(grouping->verdicts, name) : NULL;
    if (!verdict && name) {
        verdict = GINT_TO_POINTER(1 + text_matches_any(grouping->patterns, name));
        g_hash_table_insert(grouping->verdicts, (void *)name, verdict);
    }
    return GPOINTER_TO_INT(verdict) == 2;
}

/* Most modules have none, and then their addresses need no lookup. */
static bool has_callees(const struct caller_grouping *grouping, uint32_t module)
{
    uint8_t *verdict = &grouping->module_verdicts[module];
    const GArray *functions = result_module(grouping->locator->result, module)->functions;
    for (guint i = 0; !*verdict && functions && i < functions->len; i++)
        *verdict = 2 * names_callee(grouping, g_array_index(functions, struct span, i).name);
    *verdict = *verdict ?: 1;
    return *verdict == 2;
}

static bool is_callee(const struct caller_grouping *grouping, struct place place, uint64_t *end)
{
    struct span function;
    *end = UINT64_MAX;
    if (!has_callees(grouping, place.module))
        return false;
    *end = place.address + 1;
    if (!result_find_function(grouping->locator->result, place.module, place.address, &function))
        return false;
    *end = function.end;
    return names_callee(grouping, function.name);
}

/* The stack up to its outermost callee, or 0. A call graph's values already cover all below it. */
static uint32_t find_callee(const struct caller_grouping *grouping, uint32_t stack, bool is_counted)
{
    const struct result *result = grouping->locator->result;
    uint32_t found = 0, at = stack;
    for (int depth = 0; at && depth < MAX_FRAMES; depth++, at = result_stack(result, at)->caller) {
        if (is_callee(grouping, result_frame(result, at), &(uint64_t){ 0 }))
            found = at;
        if (is_counted && found != stack)
            return 0;
    }
    return found;
}

static uint64_t locate_caller(const struct site *at, struct row_key *ret)
{
    const struct caller_grouping *grouping = (const struct caller_grouping *)at->grouping;
    uint64_t end = ANY_ADDRESS;
    if (at->result->stacks->len < 2) {
        ret->owner = is_callee(grouping, at->place, &end);
        return end;
    }
    uint32_t callee = find_callee(grouping, at->place.stack, grouping->is_counted);
    if (!callee)
        return end;
    struct place place =
        result_frame(at->result, result_stack(at->result, callee)->caller ?: callee);
    *ret = locator_own_function(grouping->locator, place);
    return end;
}

static void describe_caller(const struct site *at, struct description *ret)
{
    ret->fields[0].text = at->key.tag
                              ? function_name(at->result, at->key.owner, at->key.number, at->detail)
                              : g_strdup("the program");
}

struct caller_grouping *caller_grouping_create(struct locator *locator, const char *patterns)
{
    struct caller_grouping *grouping = g_new(struct caller_grouping, 1);
    *grouping = (struct caller_grouping){ { "caller", { NULL }, locate_caller, describe_caller },
                                          locator,
                                          g_strsplit_set(patterns, " \t,", -1),
                                          g_hash_table_new(NULL, NULL),
                                          result_has_call_graph(locator->result),
                                          g_new0(uint8_t, locator->result->modules->len) };
    return grouping;
}

void caller_grouping_destroy(struct caller_grouping *grouping)
{
    if (!grouping)
        return;
    g_strfreev(grouping->patterns);
    g_hash_table_destroy(grouping->verdicts);
    g_free(grouping->module_verdicts);
    g_free(grouping);
}

char *caller_grouping_callee(const struct caller_grouping *grouping, struct place place)
{
    const struct result *result = grouping->locator->result;
    uint32_t callee = find_callee(grouping, place.stack, grouping->is_counted);
    place = callee ? result_frame(result, callee) : place;
    return function_name(result, place.module, place.address, DEMANGLE_NAME);
}
