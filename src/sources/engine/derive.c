#include "sources/engine/derive.h"

#include <string.h>

/* Flow that enters a fragment from elsewhere. They are chained by fragment, from 1. */
struct join {
    uint64_t value;
    uint32_t position, previous;
};

enum cut {
    CUT_LANDING = 1 << 0,
    CUT_LOOP_HEAD = 1 << 1,
    CUT_SKIP = 1 << 2,
};

/* What the edges say of one position. Sums wrap, and are read as signed. */
struct slot {
    uint64_t joined; /* less what left */
    uint64_t landed;
    const struct edge *loop, *skip; /* that comes back here; that starts here */
    unsigned cuts;                  /* enum cut */
};

struct derivation {
    struct flow_graph *graph;
    uint64_t shortfall;
    bool allows_negatives;
    size_t block_count;

    struct join *joins;
    size_t join_count, join_capacity;
    uint32_t *touched, *ready; /* fragments */
    size_t touched_count, ready_count, fragment_capacity;

    /* For the fragment at hand. */
    struct slot *slots;
    struct step *steps;
    size_t step_capacity;
};

struct derivation *derivation_create(struct flow_graph *graph)
{
    struct derivation *derivation = g_new0(struct derivation, 1);
    derivation->graph = graph;
    derivation->join_count = 1;
    return derivation;
}

void derivation_destroy(struct derivation *derivation)
{
    if (!derivation)
        return;
    g_free(derivation->joins);
    g_free(derivation->touched);
    g_free(derivation->ready);
    g_free(derivation->slots);
    g_free(derivation->steps);
    g_free(derivation);
}

static inline struct fragment *touch(struct derivation *derivation, uint32_t index)
{
    struct fragment *fragment = &derivation->graph->fragments[index];
    if (fragment->waiting)
        return fragment;
    if (derivation->touched_count == derivation->fragment_capacity) {
        size_t capacity = MAX(derivation->graph->size.fragments, 2 * derivation->touched_count);
        derivation->touched = g_renew(uint32_t, derivation->touched, capacity);
        derivation->ready = g_renew(uint32_t, derivation->ready, capacity);
        derivation->fragment_capacity = capacity;
    }
    fragment->waiting = 1;
    derivation->touched[derivation->touched_count++] = index;
    return fragment;
}

static inline void join(struct derivation *derivation, struct fragment *fragment, uint32_t position,
                        uint64_t value)
{
    if (derivation->join_count >= derivation->join_capacity) {
        derivation->join_capacity = MAX(derivation->graph->size.edges, 2 * derivation->join_count);
        derivation->joins = g_renew(struct join, derivation->joins, derivation->join_capacity);
    }
    derivation->joins[derivation->join_count] =
        (struct join){ value, position, fragment->last_join };
    fragment->last_join = (uint32_t)derivation->join_count++;
}

static void count_one_of_several(struct derivation *derivation, struct edge *edge, unsigned index,
                                 uint64_t value)
{
    struct flow_graph *graph = derivation->graph;
    if (edge->type == LEDGER_OBJECT) {
        graph->objects[edge->to].counts[index] += value;
    } else if (edge->type == LEDGER_ARC) {
        struct arc *arc = &graph->arcs[edge->to];
        if (!arc->is_counted) {
            arc->previous_counted = graph->last_counted_arc;
            graph->last_counted_arc = edge->to + 1;
        }
        arc->is_counted = true;
        arc->counts[index] += value;
    } else if (index != LEDGER_LAST_MISS) {
        if (!edge->value) {
            edge->value = ++derivation->block_count;
            graph->blocks[edge->value] = (struct counter_block){ 0 };
            touch(derivation, edge->owner);
        }
        graph->blocks[edge->value].counts[index] += value;
    }
}

struct error *derivation_count(void *context, uint32_t counter, uint64_t value)
{
    struct derivation *derivation = context;
    const struct flow_graph *graph = derivation->graph;
    if (counter >= graph->size.counters)
        return ledger_damaged("counters");
    struct edge *edge = &graph->edges[graph->counters[counter].edge];
    if (edge->type == LEDGER_REGION) /* belongs to no code */
        return NULL;
    if (edge->type >= LEDGER_DATA_MISSES)
        count_one_of_several(derivation, edge, graph->counters[counter].index, value);
    if (edge->type >= LEDGER_DATA_MISSES || edge->type == LEDGER_SCRATCH)
        return NULL;
    if (edge->type != LEDGER_ARRIVE) {
        edge->value += value;
        touch(derivation, edge->owner);
    }
    if (edge->type == LEDGER_ARRIVE || (edge->type == LEDGER_TAKEN && edge->to != LEDGER_NONE)) {
        if (edge->to >= graph->size.positions)
            return ledger_damaged("branches");
        join(derivation, touch(derivation, flow_graph_fragment_at(graph, edge->to)), edge->to,
             value);
    }
    return NULL;
}

static bool is_uncounted(const struct flow_graph *graph, const struct edge *edge)
{
    /* A kill can fall between an edge and its target, which then has had no flow. */
    return edge->type < LEDGER_ARRIVE && edge->to < graph->size.positions;
}

/* Uncounted edges carry flow into fragments none of whose counters has moved. */
static void touch_downstream(struct derivation *derivation)
{
    const struct flow_graph *graph = derivation->graph;
    for (size_t i = 0; i < derivation->touched_count; i++)
        for (uint32_t e = graph->fragments[derivation->touched[i]].last_edge; e != LEDGER_NONE;
             e = graph->edges[e].previous)
            if (is_uncounted(graph, &graph->edges[e]))
                touch(derivation, flow_graph_fragment_at(graph, graph->edges[e].to))->waiting++;
}

static inline uint64_t clamp(struct derivation *derivation, uint64_t value)
{
    if (G_LIKELY((int64_t)value >= 0) || derivation->allows_negatives)
        return value;
    derivation->shortfall = MAX(derivation->shortfall, -value);
    return 0;
}

static void gather(struct derivation *derivation, const struct fragment *fragment)
{
    const struct edge *edges = derivation->graph->edges;
    struct slot *slots = derivation->slots;
    for (uint32_t j = fragment->last_join; j; j = derivation->joins[j].previous)
        slots[derivation->joins[j].position - fragment->first].joined += derivation->joins[j].value;
    for (uint32_t e = fragment->last_edge; e != LEDGER_NONE; e = edges[e].previous) {
        const struct edge *edge = &edges[e];
        uint32_t at = edge->at - fragment->first;
        if (edge->type == LEDGER_TAKEN) {
            derivation->steps[at].taken += edge->value;
        } else if (edge->type == LEDGER_LANDING) {
            slots[at].cuts |= CUT_LANDING;
            slots[at].landed += edge->value;
        } else if (edge->type == LEDGER_LEAVE) {
            slots[at].joined -= edge->value;
        } else if (edge->type == LEDGER_SKIP) {
            slots[at].cuts |= CUT_SKIP;
            slots[at].skip = edge;
        } else if (edge->type == LEDGER_LOOP) {
            slots[edge->to - fragment->first].cuts |= CUT_LOOP_HEAD;
            slots[edge->to - fragment->first].loop = edge;
        }
    }
}

/* Follows the flow down a fragment, and leaves the slots zero. */
static void solve(struct derivation *derivation, uint32_t first, uint32_t count)
{
    struct slot *slots = derivation->slots;
    struct step *steps = derivation->steps;
    uint64_t flow = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct slot *slot = &slots[i];
        /* No branch, since landings come in no order. `landed` is 0 elsewhere. */
        flow = flow * !(slot->cuts & CUT_LANDING) + slot->landed;
        if (slot->cuts & CUT_LOOP_HEAD) {
            steps[slot->loop->at - first].taken += clamp(derivation, slot->loop->value - flow);
            flow = slot->loop->value;
        }
        uint64_t executions = clamp(derivation, flow + slot->joined);
        if (slot->cuts & CUT_SKIP) {
            uint64_t skipped = clamp(derivation, executions - steps[i].taken - slot->skip->value);
            slots[slot->skip->to - first].joined += skipped;
            steps[i].taken += skipped;
        }
        flow = clamp(derivation, executions - steps[i].taken);
        steps[i] = (struct step){ executions, executions - flow };
        slot->joined = slot->landed = slot->cuts = 0;
    }
}

/* Hands the uncounted flow on, and leaves the edges' values zero. */
static void pass_on(struct derivation *derivation, const struct fragment *fragment)
{
    const struct flow_graph *graph = derivation->graph;
    for (uint32_t e = fragment->last_edge; e != LEDGER_NONE; e = graph->edges[e].previous) {
        struct edge *edge = &graph->edges[e];
        edge->value = 0;
        if (!is_uncounted(graph, edge))
            continue;
        const struct step *step = &derivation->steps[edge->at - fragment->first];
        uint32_t index = flow_graph_fragment_at(graph, edge->to);
        struct fragment *target = &graph->fragments[index];
        if (step->executions != step->taken)
            join(derivation, target, edge->to, step->executions - step->taken);
        if (--target->waiting == 1)
            derivation->ready[derivation->ready_count++] = index;
    }
}

static struct error *derive_fragment(struct derivation *derivation, struct fragment *fragment,
                                     fragment_visitor *visit, void *context)
{
    uint32_t count = fragment[1].first - fragment->first;
    if (count > derivation->step_capacity) {
        derivation->step_capacity = 2 * (size_t)count;
        g_free(derivation->slots);
        derivation->slots = g_new0(struct slot, derivation->step_capacity);
        derivation->steps = g_renew(struct step, derivation->steps, derivation->step_capacity);
    }
    memset(derivation->steps, 0, count * sizeof(struct step));
    gather(derivation, fragment);
    solve(derivation, fragment->first, count);
    TRY(visit(context, fragment, derivation->steps, count));
    pass_on(derivation, fragment);
    fragment->waiting = fragment->last_join = 0;
    return NULL;
}

void derivation_allow_negatives(struct derivation *derivation)
{
    derivation->allows_negatives = true;
}

struct error *derivation_finish(struct derivation *derivation, fragment_visitor *visit,
                                void *context, uint64_t *shortfall)
{
    struct fragment *fragments = derivation->graph->fragments;
    touch_downstream(derivation);
    size_t derived = 0;
    for (size_t i = 0; i < derivation->touched_count; i++) {
        if (fragments[derivation->touched[i]].waiting != 1)
            continue;
        derivation->ready[derivation->ready_count++] = derivation->touched[i];
        for (; derivation->ready_count; derived++)
            TRY(derive_fragment(derivation,
                                &fragments[derivation->ready[--derivation->ready_count]], visit,
                                context));
    }
    if (derived != derivation->touched_count)
        return ledger_damaged("jumps"); /* uncounted edges in a circle */
    *shortfall = derivation->shortfall;
    derivation->shortfall = derivation->touched_count = derivation->block_count = 0;
    derivation->join_count = 1;
    derivation->allows_negatives = false;
    return NULL;
}
