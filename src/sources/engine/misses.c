#include "sources/engine/misses.h"

#include <inttypes.h>

#include "sources/engine/objects.h"
#include "sources/engine/sharing.h"
#include "sources/engine/traps.h"

enum {
    NOTABLE_HANDOVERS = 1000
};

struct misses {
    const struct engine_run *run;
    GArray *outlets[FEED_COUNT];
    struct objects *objects; /* or NULL */
    struct traps *traps;     /* or NULL */

    GArray *shared_writes; /* struct shared_write, of the image at hand */
    GHashTable *tids;      /* by thread serial */
    struct worst_line worst;
};

struct misses *misses_create(const struct engine_run *run, struct modules *modules)
{
    struct misses *misses = g_new(struct misses, 1);
    *misses = (struct misses){
        .run = run,
        .traps = traps_create(run),
        .objects =
            run->modelling->parts & LEDGER_MODEL_OBJECTS ? objects_create(run, modules) : NULL,
        .shared_writes = g_array_new(FALSE, FALSE, sizeof(struct shared_write)),
        .tids = g_hash_table_new(NULL, NULL),
    };
    for (enum feed feed = 0; feed < FEED_COUNT; feed++)
        misses->outlets[feed] = g_array_new(FALSE, FALSE, sizeof(struct outlet));
    modelling_declare(run->modelling, run->request, run->store, misses->outlets);
    return misses;
}

void misses_begin_stretch(struct misses *misses, const struct stretch *stretch)
{
    g_hash_table_insert(misses->tids, GUINT_TO_POINTER(stretch->start.thread),
                        GINT_TO_POINTER(stretch->start.tid));
}

static void pour(const struct misses *misses, enum feed feed, const uint64_t *counts,
                 uint32_t scope, uint32_t module, uint64_t address)
{
    const GArray *outlets = misses->outlets[feed];
    for (guint i = 0; i < outlets->len; i++) {
        struct outlet outlet = g_array_index(outlets, struct outlet, i);
        if (counts[outlet.counter])
            store_add_value(misses->run->store, scope, module, address, outlet.quantity,
                            counts[outlet.counter]);
    }
}

static bool hold_shared_write(struct misses *misses, const struct miss_site *site,
                              const struct edge *edge)
{
    const struct stretch *stretch = site->stretch;
    const struct ledger_shared_write *record = stretch->graph->shared_writes[edge->to];
    const uint64_t *counts = flow_graph_counters(stretch->graph, edge);
    struct datum *datum = misses->objects ? objects_find(misses->objects, stretch->image,
                                                         stretch->graph, record->object)
                                          : NULL;
    if (!datum)
        return false;
    struct shared_write write = {
        .line = record->line,
        .bytes = counts[LEDGER_SHARED_BYTES],
        .first_bytes = record->first_bytes,
        .tid = stretch->start.tid,
        .first_tid = (int32_t)record->first_thread, /* a serial until the image ends */
        .offset = record->offset,
        .object = datum_name(datum),
        .scope = *site->who,
        .module = site->module,
        .address = site->address,
        .counts = { counts[LEDGER_SHARED_WRITES], counts[LEDGER_SHARED_HANDOVERS] },
    };
    write.scope.labels[LABEL_DATA] = objects_label(misses->objects, datum);
    g_array_append_val(misses->shared_writes, write);
    return true;
}

bool misses_write(struct misses *misses, const struct miss_site *site, const struct edge *edge)
{
    const struct stretch *stretch = site->stretch;
    if (edge->type == LEDGER_SHARED_WRITE)
        return hold_shared_write(misses, site, edge);
    if (edge->type == LEDGER_MISPREDICTS) {
        uint64_t counts[BRANCH_RETURN_MISSES + 1] = { 0 };
        counts[site->class->is_conditional_branch ? BRANCH_CONDITIONAL_MISSES
               : site->class->is_return           ? BRANCH_RETURN_MISSES
                                                  : BRANCH_INDIRECT_MISSES] = edge->value;
        pour(misses, FEED_BRANCH, counts, site->scope, site->module, site->address);
        return true;
    }
    bool is_trap = edge->type >= LEDGER_SYSCALL;
    bool is_data = edge->type == LEDGER_FAULTS || edge->type == LEDGER_DATA_MISSES ||
                   edge->type == LEDGER_DATA_TLB_MISSES;
    bool is_tlb = edge->type == LEDGER_DATA_TLB_MISSES || edge->type == LEDGER_FETCH_TLB_MISSES;
    enum feed feed =
        is_tlb ? (is_data ? FEED_DATA_TLB : FEED_FETCH_TLB) : (is_data ? FEED_DATA : FEED_FETCH);
    uint32_t scope = site->scope;
    if (misses->objects && (is_data ? edge->to != LEDGER_NONE : !is_trap)) {
        struct datum *datum =
            is_data ? objects_find(misses->objects, stretch->image, stretch->graph, edge->to)
                    : objects_code(misses->objects);
        if (!datum)
            return false;
        scope = objects_scope(misses->objects, datum, site->who, site->scope);
    }
    if (is_trap) {
        if (misses->traps)
            traps_write(misses->traps, misses->objects, site, scope, edge);
        return misses->traps;
    }
    pour(misses, feed, flow_graph_counters(stretch->graph, edge), scope, site->module,
         site->address);
    return true;
}

void misses_end_image(struct misses *misses, uint32_t image, const struct flow_graph *graph)
{
    if (!misses->objects)
        return;
    objects_end_image(misses->objects, image, graph);
    struct shared_write *writes = (struct shared_write *)misses->shared_writes->data;
    guint count = misses->shared_writes->len;
    for (guint i = 0; i < count; i++)
        writes[i].first_tid = GPOINTER_TO_INT(
            g_hash_table_lookup(misses->tids, GUINT_TO_POINTER(writes[i].first_tid)));
    sharing_judge(writes, count, misses->run->store, &misses->worst);
    for (guint i = 0; i < count; i++)
        pour(misses, FEED_SHARING, writes[i].counts,
             store_scope(misses->run->store, &writes[i].scope), writes[i].module,
             writes[i].address);
    g_array_set_size(misses->shared_writes, 0);
}

static void add_findings(const struct misses *misses)
{
    struct store *store = misses->run->store;
    uint32_t observations = misses->run->ledger->header->observations;
    if (misses->worst.false_handovers >= NOTABLE_HANDOVERS)
        store_add_finding(
            store, "false-sharing", SEVERITY_WARNING,
            "Threads write different bytes of the line at %s, which changed hands %" PRIu64
            " times. Give each thread's data a %d-byte line of its own.",
            misses->worst.text, misses->worst.false_handovers, LEDGER_SHARED_LINE);
    if (observations & LEDGER_SAW_TOO_MUCH_SHARING)
        store_add_finding(store, "sharing-cut-short", SEVERITY_WARNING,
                          "Only the first %d pairs of a shared line and an instruction that writes "
                          "it were counted in each process, so the sharing counts are too low.",
                          LEDGER_MAX_SHARED_WRITES);
    if (observations & LEDGER_SAW_NO_FRAMES)
        store_add_finding(store, "no-call-sites", SEVERITY_NOTE,
                          "The engine could not follow this program's calls, so some heap blocks "
                          "are not named after the code that allocated them. The causes are a hard "
                          "'ulimit -v' or 'ulimit -d', strict overcommit, and plain-returns.");
}

void misses_finish(struct misses *misses)
{
    if (misses->objects) {
        add_findings(misses);
        objects_finish(misses->objects);
    }
    for (enum feed feed = 0; feed < FEED_COUNT; feed++)
        g_array_unref(misses->outlets[feed]);
    g_array_unref(misses->shared_writes);
    g_hash_table_unref(misses->tids);
    traps_destroy(misses->traps);
    g_free(misses->worst.text);
    g_free(misses);
}
