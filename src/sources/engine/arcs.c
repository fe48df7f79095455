#include "sources/engine/arcs.h"

#include "base/order.h"

struct tally {
    uint32_t thread, arc;
    uint32_t scope; /* with the phase, in which only the calls are told apart */
    uint64_t counts[LEDGER_ARC_COUNTERS];
};

/* What is worked out for an arc of the image at hand. */
struct node {
    uint32_t stack;
    bool is_recursive;           /* with paths: its callee is also further out */
    uint64_t inclusive, callees; /* with paths: of the thread at hand */
};

struct arcs {
    struct store *store;
    struct modules *modules;
    bool has_paths;
    uint32_t calls, tail_calls, inclusive, own; /* quantities */

    uint32_t image;
    const struct flow_graph *graph;
    GArray *tallies;
    GArray *instructions; /* by thread */
    struct node *nodes;
};

struct arcs *arcs_create(const struct engine_run *run, struct modules *modules)
{
    static const struct provenance exact = { ORIGIN_EXACT };
    if (!(run->options & LEDGER_CALLS))
        return NULL;
    struct arcs *arcs = g_new(struct arcs, 1);
    *arcs = (struct arcs){
        .store = run->store,
        .modules = modules,
        .has_paths = run->options & LEDGER_CALL_PATHS,
        .tallies = g_array_new(false, false, sizeof(struct tally)),
        .instructions = g_array_new(false, true, sizeof(uint64_t)),
    };
    arcs->calls = store_quantity(run->store, "calls", &exact);
    arcs->tail_calls = store_quantity(run->store, "calls.tail", &exact);
    arcs->inclusive = store_quantity(run->store, "instructions" CALLEE_SUFFIX, &exact);
    if (arcs->has_paths) {
        arcs->own = store_quantity(run->store, "instructions" PATH_SUFFIX, &exact);
        store_set_setting(run->store, "paths", "yes");
    }
    return arcs;
}

void arcs_destroy(struct arcs *arcs)
{
    if (!arcs)
        return;
    g_array_unref(arcs->tallies);
    g_array_unref(arcs->instructions);
    g_free(arcs);
}

void arcs_end_stretch(struct arcs *arcs, const struct flow_graph *graph, struct scope who,
                      uint64_t instructions)
{
    uint32_t thread = who.thread;
    uint32_t scope = store_scope(arcs->store, &(struct scope){ thread, who.phase });
    g_array_set_size(arcs->instructions, MAX(arcs->instructions->len, thread + 1));
    g_array_index(arcs->instructions, uint64_t, thread) += instructions;
    for (uint32_t next = graph->last_counted_arc; next;) {
        struct tally tally = { thread, next - 1, scope };
        struct arc *arc = &graph->arcs[tally.arc];
        memcpy(tally.counts, arc->counts, sizeof(tally.counts));
        g_array_append_val(arcs->tallies, tally);
        next = arc->previous_counted;
        *arc = (struct arc){ arc->record, arc->parent };
    }
}

static struct stack_frame frame_at(const struct arcs *arcs, uint32_t mapping, uint64_t address)
{
    if (mapping >= arcs->graph->size.mappings)
        return (struct stack_frame){ 0 };
    struct code_place place =
        modules_locate(arcs->modules, arcs->image, &arcs->graph->mappings[mapping], address);
    return (struct stack_frame){ place.module->number, place.address };
}

static struct stack_frame callee_of(const struct arcs *arcs, uint32_t arc)
{
    struct ledger_frame callee = arcs->graph->arcs[arc].record->callee;
    return frame_at(arcs, callee.module, callee.address);
}

static struct stack_frame site_at(const struct arcs *arcs, uint32_t position)
{
    const struct flow_graph *graph = arcs->graph;
    const struct fragment *fragment = &graph->fragments[flow_graph_fragment_at(graph, position)];
    uint64_t address = fragment->record->address;
    for (uint32_t i = 0; i < position - fragment->first; i++) {
        uint32_t shape = fragment->record->shapes[i];
        address += shape < graph->size.shapes ? graph->shapes[shape].record->length : 0;
    }
    return frame_at(arcs, fragment->record->module, address);
}

/* Without paths, an arc is a stack of two frames: the call, and where it enters. */
static uint32_t stack_of(struct arcs *arcs, uint32_t number)
{
    if (arcs->nodes[number].stack)
        return arcs->nodes[number].stack;
    const struct arc *arc = &arcs->graph->arcs[number];
    uint32_t at = arc->record->at, caller = 0;
    if (at < arcs->graph->size.positions)
        caller = store_frame(arcs->store, 0, site_at(arcs, at));
    else if (arc->parent != LEDGER_NONE)
        caller = store_frame(arcs->store, 0, callee_of(arcs, arc->parent));
    return arcs->nodes[number].stack = store_frame(arcs->store, caller, callee_of(arcs, number));
}

/* Goes depth first, without recursion, keeping the callees that are on the way. */
static void add_paths(struct arcs *arcs)
{
    const struct arc *all = arcs->graph->arcs;
    uint32_t root = arcs->graph->size.arcs;
    g_autofree uint32_t *children = g_new0(uint32_t, root + 1), *siblings = g_new(uint32_t, root);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    for (uint32_t arc = root; arc-- > 0;) {
        uint32_t parent = MIN(all[arc].parent, root);
        siblings[arc] = children[parent];
        children[parent] = arc + 1;
    }
    for (uint32_t arc = root; arc != root || children[root];) {
        if (children[arc]) {
            uint32_t caller = arc == root ? 0 : arcs->nodes[arc].stack, child = children[arc] - 1;
            children[arc] = siblings[child];
            arc = child;
            arcs->nodes[arc].stack = store_frame(arcs->store, caller, callee_of(arcs, arc));
            arcs->nodes[arc].is_recursive =
                !g_hash_table_add(open, GSIZE_TO_POINTER(all[arc].record->callee.address));
        } else {
            if (!arcs->nodes[arc].is_recursive)
                g_hash_table_remove(open, GSIZE_TO_POINTER(all[arc].record->callee.address));
            arc = MIN(all[arc].parent, root);
        }
    }
}

/* A kill in the middle of a block can leave a frame a few instructions below zero. */
static uint64_t at_least_zero(uint64_t value)
{
    return (int64_t)value < 0 ? 0 : value;
}

/* `tallies` are one thread's, with callees before their callers. */
static void write_thread(struct arcs *arcs, const struct tally *tallies, size_t count)
{
    uint32_t scope = store_scope(arcs->store, &(struct scope){ tallies->thread });
    uint64_t total = g_array_index(arcs->instructions, uint64_t, tallies->thread);
    for (const struct tally *tally = tallies; tally < tallies + count; tally++) {
        const struct arc *arc = &arcs->graph->arcs[tally->arc];
        struct node *node = &arcs->nodes[tally->arc];
        uint32_t stack = stack_of(arcs, tally->arc);
        uint64_t calls = tally->counts[LEDGER_ARC_CALLS];
        store_add_stack_value(arcs->store, tally->scope, stack, arcs->calls, calls);
        if (arc->record->kind == LEDGER_ARC_TAIL)
            store_add_stack_value(arcs->store, tally->scope, stack, arcs->tail_calls, calls);
        node->inclusive +=
            tally->counts[LEDGER_ARC_INCLUSIVE] + tally->counts[LEDGER_ARC_OPEN] * total;
        if (tally + 1 < tallies + count && tally[1].arc == tally->arc)
            continue;
        uint64_t inclusive = at_least_zero(node->inclusive);
        if (!node->is_recursive)
            store_add_stack_value(arcs->store, scope, stack, arcs->inclusive, inclusive);
        if (arcs->has_paths) {
            store_add_stack_value(arcs->store, scope, stack, arcs->own,
                                  at_least_zero(inclusive - node->callees));
            if (arc->parent != LEDGER_NONE)
                arcs->nodes[arc->parent].callees += inclusive;
        }
        node->inclusive = node->callees = 0;
    }
    for (const struct tally *tally = tallies; tally < tallies + count; tally++) {
        uint32_t parent = arcs->graph->arcs[tally->arc].parent;
        if (parent != LEDGER_NONE)
            arcs->nodes[parent].callees = 0;
    }
}

static int compare_tallies(const void *first, const void *second)
{
    const struct tally *a = first, *b = second;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return ORDER(b->arc, a->arc);
}

void arcs_end_image(struct arcs *arcs, uint32_t image, const struct flow_graph *graph)
{
    if (!arcs->tallies->len)
        return;
    g_autofree struct node *nodes = g_new0(struct node, graph->size.arcs);
    arcs->nodes = nodes;
    arcs->image = image;
    arcs->graph = graph;
    if (arcs->has_paths)
        add_paths(arcs);
    g_array_sort(arcs->tallies, compare_tallies);
    const struct tally *tallies = (const struct tally *)arcs->tallies->data;
    for (guint first = 0, end = 1; first < arcs->tallies->len; end++) {
        if (end < arcs->tallies->len && tallies[end].thread == tallies[first].thread)
            continue;
        write_thread(arcs, tallies + first, end - first);
        first = end;
    }
    g_array_set_size(arcs->tallies, 0);
}
