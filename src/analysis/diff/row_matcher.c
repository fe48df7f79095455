#include "analysis/diff/row_matcher.h"

#include "analysis/call_graph.h"

struct known_key {
    struct row_key key;
    struct match_of_row match;
    const struct known_key *first; /* with that identity; NULL until rows are merged */
};

struct row_matcher {
    struct grouping merged; /* gives all places of one identity the key of the first */
    const struct grouping *plain;
    const struct matching *matching;
    enum side side;
    GPtrArray *known;                 /* struct known_key */
    GHashTable *by_key, *by_identity; /* the same; the latter has only the first of each */
    bool has_counted_calls;
};

static void destroy_known_key(void *known)
{
    g_free(((struct known_key *)known)->match.identity.name);
    g_free(known);
}

static struct known_key *learn(const struct row_matcher *matcher, struct row_key key,
                               const struct description *description)
{
    struct known_key *known = g_new(struct known_key, 1);
    *known = (struct known_key){
        key, { matching_identify(matcher->matching, matcher->side, matcher->plain, description) }
    };
    g_ptr_array_add(matcher->known, known);
    g_hash_table_add(matcher->by_key, known);
    return known;
}

struct match_of_row *row_matcher_find(struct row_matcher *matcher, const struct breakdown *rows,
                                      const struct row *row)
{
    struct known_key *known = g_hash_table_lookup(matcher->by_key, &row->key);
    if (!known) {
        SCOPED(description)
        struct description description = breakdown_describe(rows, row, DEMANGLE_SIGNATURE);
        known = learn(matcher, row->key, &description);
    }
    return &known->match;
}

static uint64_t locate_first(const struct site *at, struct row_key *ret)
{
    const struct row_matcher *matcher = (const struct row_matcher *)at->grouping;
    uint64_t end = matcher->plain->locate(at, ret);
    if (!ret->owner)
        return end;
    struct known_key *known = g_hash_table_lookup(matcher->by_key, ret);
    if (!known) {
        struct site site = *at;
        site.key = *ret;
        site.detail = DEMANGLE_SIGNATURE;
        SCOPED(description) struct description description = { 0 };
        matcher->plain->describe(&site, &description);
        known = learn(matcher, *ret, &description);
    }
    if (!known->first)
        known->first = g_hash_table_lookup(matcher->by_identity, &known->match.identity);
    if (!known->first) {
        known->first = known;
        g_hash_table_insert(matcher->by_identity, &known->match.identity, known);
    }
    *ret = known->first->key;
    return end;
}

/* A function's call to a part of itself is no call to the whole, and its cost is counted already.
 */
static bool calls_own_part(const struct site *at, const struct row_key *whole)
{
    const struct row_matcher *matcher = (const struct row_matcher *)at->grouping;
    const struct stack_node *frame =
        result_stack(at->result, result_stack(at->result, at->place.stack)->caller);
    struct site caller = { at->grouping,
                           at->result,
                           { .module = frame->module, .address = frame->address } };
    struct row_key callers_whole = { 0 }, callers_part = { 0 }, part = { 0 };
    locate_first(&caller, &callers_whole);
    matcher->plain->locate(&caller, &callers_part);
    matcher->plain->locate(at, &part);
    return row_key_equal(whole, &callers_whole) && !row_key_equal(&part, &callers_part);
}

static uint64_t locate_merged(const struct site *at, struct row_key *ret)
{
    uint64_t end = locate_first(at, ret);
    if (((const struct row_matcher *)at->grouping)->has_counted_calls && at->place.stack &&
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

struct error *row_matcher_sum(struct row_matcher *matcher, struct summary *summary,
                              const char *const *names, const uint32_t *slice_of_run,
                              struct breakdown **ret)
{
    const struct grouping *plain = matcher->plain;
    /* Once merged, always: the caller knows only the first key of each identity. */
    bool must_merge = g_hash_table_size(matcher->by_identity) || !are_plain_sums(summary, names);
    if (!plain->locate || plain->may_nest || plain->is_ordered || !must_merge)
        return breakdown_create_unranked(summary, plain, names, slice_of_run, ret);
    matcher->has_counted_calls =
        result_has_call_graph(summary->result) && g_str_equal(plain->name, "function");
    TRY(breakdown_create_unranked(summary, &matcher->merged, names, slice_of_run, ret));
    (*ret)->grouping = plain;
    if ((*ret)->paths && (*ret)->paths->grouping == &matcher->merged)
        (*ret)->paths->grouping = plain;
    return NULL;
}

struct row_matcher *row_matcher_create(const struct matching *matching, enum side side,
                                       const struct grouping *grouping)
{
    struct row_matcher *matcher = g_new(struct row_matcher, 1);
    *matcher = (struct row_matcher){ *grouping,
                                     grouping,
                                     matching,
                                     side,
                                     g_ptr_array_new_with_free_func(destroy_known_key),
                                     g_hash_table_new(row_key_hash, row_key_equal),
                                     g_hash_table_new(identity_hash, identity_equal) };
    matcher->merged.locate = locate_merged;
    return matcher;
}

void row_matcher_destroy(struct row_matcher *matcher)
{
    if (!matcher)
        return;
    g_hash_table_destroy(matcher->by_identity);
    g_hash_table_destroy(matcher->by_key);
    g_ptr_array_unref(matcher->known);
    g_free(matcher);
}
