#include "analysis/call_graph.h"

#include "base/order.h"
#include "symbols/binary.h"

struct builder {
    struct call_graph *graph;
    uint32_t calls, tail_calls, inclusive; /* quantities */
    struct call_arc **of_stack;
    const struct filter *filter;
};

bool result_has_call_graph(const struct result *result)
{
    return result_find_quantity(result, "instructions" CALLEE_SUFFIX) != 0;
}

bool result_has_paths(const struct result *result)
{
    return result_has_call_graph(result)
               ? result_find_quantity(result, "instructions" PATH_SUFFIX) != 0
               : result->stacks->len > 1;
}

static guint hash_arc(const void *key)
{
    const struct call_arc *arc = key;
    return row_key_hash(&(struct row_key){ 0, (uintptr_t)arc->caller, arc->callee });
}

static gboolean equal_arcs(const void *first, const void *second)
{
    const struct call_arc *a = first, *b = second;
    return a->caller == b->caller && a->callee == b->callee;
}

static void destroy_node(void *pointer)
{
    struct call_node *node = pointer;
    g_ptr_array_unref(node->callers);
    g_ptr_array_unref(node->callees);
    g_free(node);
}

/* The calls of NAME.cold are made in a frame of NAME. */
static void join_cold_part(const struct result *result, struct step *function)
{
    const char *symbol = function->key.tag;
    if (!function_is_cold_part(&(struct function_range){ .symbol = symbol }))
        return;
    g_autofree char *name = g_strndup(symbol, strstr(symbol, ".cold") - symbol);
    struct span whole = result_find_inlined(result, function->place.module, g_intern_string(name));
    if (whole.end) {
        function->key = (struct row_key){ function->place.module, whole.number, whole.name };
        function->place.address = whole.start;
    }
}

static struct call_node *node_at(struct call_graph *graph, uint32_t stack)
{
    const struct stack_node *frame = result_stack(graph->result, stack);
    struct step function = { .place = { .module = frame->module, .address = frame->address } };
    graph->grouping->locate(&(struct site){ graph->grouping, graph->result, function.place },
                            &function.key);
    join_cold_part(graph->result, &function);
    struct call_node *node = g_hash_table_lookup(graph->nodes, &function.key);
    if (!node) {
        node = g_new(struct call_node, 1);
        *node = (struct call_node){ function, g_ptr_array_new(), g_ptr_array_new() };
        g_hash_table_insert(graph->nodes, &node->function.key, node);
    }
    return node;
}

static struct call_arc *arc_at(struct call_graph *graph, uint32_t stack)
{
    uint32_t caller = result_stack(graph->result, stack)->caller;
    struct call_arc key = { caller ? node_at(graph, caller) : NULL, node_at(graph, stack) };
    struct call_arc *arc = g_hash_table_lookup(graph->arcs, &key);
    if (!arc) {
        arc = g_memdup2(&key, sizeof(key));
        g_hash_table_add(graph->arcs, arc);
        g_ptr_array_add(arc->callee->callers, arc);
        if (arc->caller)
            g_ptr_array_add(arc->caller->callees, arc);
    }
    return arc;
}

static void take_value(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct builder *builder = context;
    if (!place.stack || !filter_admits_scope(builder->filter, place.scope))
        return;
    struct call_arc **arc = &builder->of_stack[place.stack];
    *arc = *arc ?: arc_at(builder->graph, place.stack);
    (*arc)->calls += quantity == builder->calls ? value : 0;
    (*arc)->tail_calls += quantity == builder->tail_calls ? value : 0;
    (*arc)->inclusive += quantity == builder->inclusive ? value : 0;
}

static int compare_arcs(const void *first, const void *second)
{
    const struct call_arc *a = *(struct call_arc *const *)first;
    const struct call_arc *b = *(struct call_arc *const *)second;
    if (a->inclusive != b->inclusive)
        return a->inclusive < b->inclusive ? 1 : -1;
    return ORDER(b->calls, a->calls);
}

static void sort_node(void *key, void *value, void *unused)
{
    (void)key, (void)unused;
    g_ptr_array_sort(((struct call_node *)value)->callers, compare_arcs);
    g_ptr_array_sort(((struct call_node *)value)->callees, compare_arcs);
}

struct error *call_graph_create(const struct summary *summary, struct call_graph **ret)
{
    struct result *result = summary->result;
    *ret = NULL;
    if (!result_has_call_graph(result))
        return NULL;
    SCOPED(call_graph) struct call_graph *graph = g_new(struct call_graph, 1);
    *graph =
        (struct call_graph){ result, NULL,
                             g_hash_table_new_full(row_key_hash, row_key_equal, NULL, destroy_node),
                             g_hash_table_new_full(hash_arc, equal_arcs, g_free, NULL) };
    TRY(grouping_find("function", &graph->grouping));
    TRY(result_open_lines(result, LINES_STORED));
    g_autofree struct call_arc **of_stack = g_new0(struct call_arc *, result->stacks->len);
    struct builder builder = { graph,
                               result_find_quantity(result, "calls"),
                               result_find_quantity(result, "calls.tail"),
                               result_find_quantity(result, "instructions" CALLEE_SUFFIX),
                               of_stack,
                               summary->filter };
    TRY(result_scan(result, &(struct value_visitor){ .value = take_value }, &builder));
    g_hash_table_foreach(graph->nodes, sort_node, NULL);
    *ret = g_steal_pointer(&graph);
    return NULL;
}

void call_graph_destroy(struct call_graph *graph)
{
    if (!graph)
        return;
    g_hash_table_destroy(graph->arcs);
    g_hash_table_destroy(graph->nodes);
    g_free(graph);
}

const struct call_node *call_graph_find(const struct call_graph *graph, const struct row_key *key)
{
    return g_hash_table_lookup(graph->nodes, key);
}

struct description call_graph_describe(const struct call_graph *graph, const struct call_node *node,
                                       enum demangle_detail detail)
{
    struct description description = { 0 };
    if (node && node->function.key.owner)
        graph->grouping->describe(&(struct site){ graph->grouping, graph->result,
                                                  node->function.place, node->function.key,
                                                  detail },
                                  &description);
    else
        description.fields[0] = text_field(node ? "[unknown]" : "[start]");
    return description;
}
