#include "sources/engine/flow_graph.h"

#include <errno.h>
#include <sys/mman.h>

/* No field can overflow below this. cc1plus writes a hundredth of it. */
#define MAX_LOG_BYTES ((size_t)1 << 30)

enum {
    HUGE_PAGE = 1 << 21,
    MAX_FRAGMENTS = 1 << 26, /* that edge.owner can name */
};

struct table {
    void *pointer;       /* to the graph's pointer */
    size_t entry_size;   /* in the table */
    size_t record_bytes; /* the least that one entry takes in a log */
};

static size_t table_bytes(const struct table *table, size_t log_bytes)
{
    return (log_bytes / table->record_bytes + 2) * table->entry_size;
}

/* Each table has room for the worst case, which costs only address space and spares every record a
 * check. Page faults would take as long as the parsing, so large tables ask for huge pages. */
static bool resize_table(const struct table *table, size_t old_log_bytes, size_t log_bytes)
{
    void **memory = table->pointer;
    size_t old_size = table_bytes(table, old_log_bytes), size = table_bytes(table, log_bytes);
    if (!log_bytes)
        return !*memory || munmap(*memory, old_size) == 0;
    void *resized = *memory ? mremap(*memory, old_size, size, MREMAP_MAYMOVE)
                            : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (resized == MAP_FAILED)
        return false;
    if (size > 2 * (size_t)HUGE_PAGE)
        madvise(resized, size, MADV_HUGEPAGE);
    *memory = resized;
    return true;
}

static bool resize(struct flow_graph *graph, size_t log_bytes)
{
    const struct table tables[] = {
        { &graph->shapes, sizeof(struct shape), sizeof(struct ledger_shape) },
        { &graph->mappings, sizeof(struct mapping), sizeof(struct ledger_module) },
        { &graph->fragments, sizeof(struct fragment), sizeof(struct ledger_fragment) },
        { &graph->edges, sizeof(struct edge), sizeof(struct ledger_edge) },
        { &graph->counters, LEDGER_MISS_COUNTERS * sizeof(struct counter),
          sizeof(struct ledger_edge) },
        { &graph->objects, sizeof(struct object), sizeof(struct ledger_object) },
        { &graph->shared_writes, sizeof(void *), sizeof(struct ledger_shared_write) },
        { &graph->regions, sizeof(struct region), sizeof(struct ledger_region) },
        { &graph->arcs, sizeof(struct arc), sizeof(struct ledger_arc) },
        { &graph->blocks, sizeof(struct counter_block), sizeof(struct ledger_edge) },
        { &graph->landmarks, sizeof(uint32_t), LANDMARK_SPACING * sizeof(uint32_t) },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (!resize_table(&tables[i], graph->log_bytes, log_bytes))
            return false;
    graph->log_bytes = log_bytes;
    return true;
}

void flow_graph_clear(struct flow_graph *graph)
{
    resize(graph, 0);
    *graph = (struct flow_graph){ 0 };
}

struct error *flow_graph_reserve(struct flow_graph *graph, size_t log_bytes)
{
    if (log_bytes > MAX_LOG_BYTES)
        return error_create("measure a shorter run",
                            "a process ran more distinct code than assay can hold (1 GiB of log)");
    if (log_bytes >= graph->log_bytes && !resize(graph, MAX(log_bytes + 1, 2 * graph->log_bytes)))
        return error_from_errno(errno, NULL, "cannot allocate memory to read the counts");
    return NULL;
}

static bool add_fragment(struct flow_graph *graph, const struct record *record)
{
    struct graph_size *size = &graph->size;
    if (size->fragments == MAX_FRAGMENTS)
        return false;
    uint32_t length = (record->size - sizeof(struct ledger_fragment)) / sizeof(uint32_t);
    uint32_t first = size->positions, index = size->fragments++;
    size->positions += length;
    graph->fragments[index] = (struct fragment){ record->data, first, LEDGER_NONE };
    graph->fragments[index + 1].first = size->positions;
    for (uint32_t mark = (first + LANDMARK_SPACING - 1) / LANDMARK_SPACING;
         mark * LANDMARK_SPACING < size->positions; mark++)
        graph->landmarks[mark] = index;
    return true;
}

static bool is_owned(unsigned type)
{
    return type != LEDGER_ARRIVE && type != LEDGER_SCRATCH && type != LEDGER_OBJECT &&
           type != LEDGER_REGION && type != LEDGER_ARC;
}

static const uint8_t counter_counts[] = {
    [LEDGER_ARRIVE... LEDGER_MISPREDICTS] = 1,
    [LEDGER_DATA_MISSES... LEDGER_FETCH_MISSES] = LEDGER_MISS_COUNTERS,
    [LEDGER_ARC] = LEDGER_ARC_COUNTERS,
    [LEDGER_OBJECT] = LEDGER_OBJECT_COUNTERS,
    [LEDGER_REGION] = LEDGER_REGION_COUNTERS,
    [LEDGER_SHARED_WRITE] = LEDGER_SHARING_COUNTERS,
    [LEDGER_SYSCALL] = LEDGER_SYSCALL_COUNTERS,
    [LEDGER_SIGNAL... LEDGER_SPLIT_LOCKS] = 1,
    [LEDGER_FAULTS] = LEDGER_FAULT_COUNTERS,
};

unsigned flow_graph_counters_of(enum ledger_record_type type)
{
    return type < G_N_ELEMENTS(counter_counts) ? counter_counts[type] : 0;
}

static bool add_wrapper(struct flow_graph *graph, const struct ledger_wrapper *wrapper)
{
    uint32_t object = wrapper->object, depth = wrapper->depth;
    if (object >= graph->size.objects || depth >= LEDGER_MAX_FRAMES)
        return false;
    graph->objects[object].wrappers |= 1U << depth;
    return true;
}

static bool add_edge(struct flow_graph *graph, const struct record *record)
{
    const struct ledger_edge *written = record->data;
    struct edge *edge = &graph->edges[graph->size.edges]; /* copying bit fields would stall */
    *edge = (struct edge){ .at = written->at, .to = written->to, .type = record->type };
    if (record->type == LEDGER_ARC) {
        struct arc arc = { record->data, ((const struct ledger_arc *)record->data)->parent };
        if (arc.parent != LEDGER_NONE && arc.parent >= graph->size.arcs)
            return false;
        graph->arcs[edge->to = graph->size.arcs++] = arc;
    }
    if (record->type == LEDGER_LANDING)
        edge->at = edge->to;
    if (record->type == LEDGER_OBJECT)
        graph->objects[edge->to = graph->size.objects++] = (struct object){ *record };
    if (record->type == LEDGER_SHARED_WRITE)
        graph->shared_writes[edge->to = graph->size.shared_writes++] = record->data;
    if (record->type == LEDGER_REGION) {
        graph->regions[graph->size.regions] = (struct region){ *record };
        edge->to = ++graph->size.regions;
    }
    if (is_owned(record->type)) {
        if (edge->at >= graph->size.positions)
            return false;
        edge->owner = flow_graph_fragment_at(graph, edge->at);
        struct fragment *owner = &graph->fragments[edge->owner];
        if ((record->type == LEDGER_SKIP && (edge->to <= edge->at || edge->to >= owner[1].first)) ||
            (record->type == LEDGER_LOOP && (edge->to > edge->at || edge->to < owner->first)))
            return false;
        edge->previous = owner->last_edge;
        owner->last_edge = graph->size.edges;
    }
    for (unsigned i = 0; i < counter_counts[record->type]; i++)
        graph->counters[graph->size.counters++] = (struct counter){ graph->size.edges, i };
    graph->size.edges++;
    return true;
}

bool flow_graph_add(struct flow_graph *graph, const struct record *record)
{
    if (record->type == LEDGER_WRAPPER)
        return add_wrapper(graph, record->data);
    if (record->type >= LEDGER_TAIL)
        return add_edge(graph, record);
    if (record->type == LEDGER_FRAGMENT)
        return add_fragment(graph, record);
    if (record->type == LEDGER_SHAPE)
        graph->shapes[graph->size.shapes++] = (struct shape){ .record = record->data };
    if (record->type == LEDGER_MODULE)
        graph->mappings[graph->size.mappings++] = (struct mapping){ .record = *record };
    return true;
}

void flow_graph_roll_back(struct flow_graph *graph, const struct graph_size *size)
{
    for (uint32_t i = graph->size.edges; size->fragments && i-- > size->edges;)
        if (is_owned(graph->edges[i].type))
            graph->fragments[graph->edges[i].owner].last_edge = graph->edges[i].previous;
    graph->size = *size;
}
