/* Who called whom, how often and at what cost, from the arcs that the engine counted. */
#pragma once

#include "analysis/paths.h"
#include "analysis/summary.h"

struct call_arc {
    struct call_node *caller, *callee; /* no caller: a thread or fibre starts here */
    uint64_t calls, tail_calls;
    uint64_t inclusive; /* instructions, only while this was the callee's outermost frame */
};

struct call_node {
    struct step function;
    GPtrArray *callers, *callees; /* struct call_arc, the costliest first */
};

struct call_graph {
    const struct result *result;
    const struct grouping *grouping; /* by function */
    GHashTable *nodes, *arcs;
};

bool result_has_call_graph(const struct result *result);

/* Whether it has whole stacks, sampled or counted. */
bool result_has_paths(const struct result *result);

/* Of the threads that the summary's filter admits. Sets *ret to NULL if the result has none. */
MUST_CHECK struct error *call_graph_create(const struct summary *summary, struct call_graph **ret);
void call_graph_destroy(struct call_graph *graph); /* accepts NULL */
DEFINE_SCOPED(call_graph, call_graph_destroy)

/* `key` is that of a row by function. NULL if the function has no arcs. */
const struct call_node *call_graph_find(const struct call_graph *graph, const struct row_key *key);

/* As a row by function; "[start]" for NULL. Release with SCOPED(description). */
struct description call_graph_describe(const struct call_graph *graph, const struct call_node *node,
                                       enum demangle_detail detail);
