#include "sources/engine/traps.h"

#include "base/text.h"
#include "procfs/syscall_names.h"

#define FAULTS_NOTE "the program's own faults; those of exec and of fetching code are left out"

static const struct row {
    const char *quantity;
    enum ledger_record_type type;
    unsigned counter;
    struct provenance provenance;
    bool is_at_caller;
} rows[] = {
    { "syscalls", LEDGER_SYSCALL, LEDGER_SYSCALL_CALLS, { ORIGIN_EXACT } },
    { "syscalls.time", LEDGER_SYSCALL, LEDGER_SYSCALL_NS, { ORIGIN_OS } },
    { "syscalls.errors", LEDGER_SYSCALL, LEDGER_SYSCALL_ERRORS, { ORIGIN_EXACT } },
    { "syscalls.switches", LEDGER_SYSCALL, LEDGER_SYSCALL_SWITCHES, { ORIGIN_OS } },
    { "syscalls.bytes", LEDGER_SYSCALL, LEDGER_SYSCALL_BYTES, { ORIGIN_EXACT } },
    { "syscalls.by_caller", LEDGER_SYSCALL, LEDGER_SYSCALL_CALLS, { ORIGIN_EXACT }, true },
    { "signals", LEDGER_SIGNAL, 0, { ORIGIN_EXACT } },
    { "split_locks", LEDGER_SPLIT_LOCKS, 0, { ORIGIN_EXACT } },
    { "faults.minor", LEDGER_FAULTS, LEDGER_MINOR_FAULTS, { ORIGIN_OS, FAULTS_NOTE } },
    { "faults.major", LEDGER_FAULTS, LEDGER_MAJOR_FAULTS, { ORIGIN_OS, FAULTS_NOTE } },
};

struct traps {
    struct store *store;
    uint32_t quantities[G_N_ELEMENTS(rows)]; /* 0 if not counted */
    GHashTable *syscalls, *signals;          /* labels, by number */
};

bool traps_wanted(const struct request *request)
{
    for (const struct row *row = rows + 1; row->type != LEDGER_FAULTS; row++) {
        if (request_wants(request, row->quantity))
            return true;
    }
    return false;
}

/* By interval, faults come from the kernel's accounts. */
static bool wants_faults(const struct request *request)
{
    return !request->interval_ns && request_wants(request, "faults.minor");
}

bool traps_need_accesses(const struct request *request)
{
    return traps_wanted(request) &&
           (wants_faults(request) || request_wants(request, "split_locks"));
}

struct traps *traps_create(const struct engine_run *run)
{
    if (!(run->options & LEDGER_WATCH_TRAPS))
        return NULL;
    struct traps *traps = g_new(struct traps, 1);
    *traps = (struct traps){ run->store, .syscalls = g_hash_table_new(NULL, NULL),
                             .signals = g_hash_table_new(NULL, NULL) };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        bool is_seen =
            rows[i].type < LEDGER_SPLIT_LOCKS || run->modelling->parts & LEDGER_MODEL_FAULTS;
        if (is_seen && (rows[i].type != LEDGER_FAULTS || wants_faults(run->request)))
            traps->quantities[i] =
                store_quantity(run->store, rows[i].quantity, &rows[i].provenance);
    }
    return traps;
}

void traps_destroy(struct traps *traps)
{
    if (!traps)
        return;
    g_hash_table_unref(traps->syscalls);
    g_hash_table_unref(traps->signals);
    g_free(traps);
}

static uint32_t labelled_scope(struct traps *traps, struct scope who, bool is_call, uint32_t number)
{
    enum label_kind kind = is_call ? LABEL_SYSCALL : LABEL_SIGNAL;
    GHashTable *labels = is_call ? traps->syscalls : traps->signals;
    who.labels[kind] = GPOINTER_TO_UINT(g_hash_table_lookup(labels, GUINT_TO_POINTER(number)));
    if (!who.labels[kind]) {
        g_autofree char *name = is_call ? syscall_name((int)number) : text_signal((int)number);
        who.labels[kind] = store_add_label(traps->store, &(struct label){ kind, .name = name });
        g_hash_table_insert(labels, GUINT_TO_POINTER(number), GUINT_TO_POINTER(who.labels[kind]));
    }
    return store_scope(traps->store, &who);
}

void traps_write(struct traps *traps, struct objects *objects, const struct miss_site *site,
                 uint32_t scope, const struct edge *edge)
{
    const struct stretch *stretch = site->stretch;
    const uint64_t *counts = flow_graph_counters(stretch->graph, edge);
    struct stack_frame own = { site->module, site->address }, caller = own;
    uint32_t number = edge->to;
    if (objects && edge->type == LEDGER_SYSCALL && number & LEDGER_SYSCALL_HAS_CALLERS) {
        number &= ~LEDGER_SYSCALL_HAS_CALLERS;
        datum_find_call(objects_find(objects, stretch->image, stretch->graph,
                                     number >> LEDGER_SYSCALL_NUMBER_BITS),
                        &caller);
        number %= 1U << LEDGER_SYSCALL_NUMBER_BITS;
    }
    if (edge->type <= LEDGER_SIGNAL)
        scope = labelled_scope(traps, *site->who, edge->type == LEDGER_SYSCALL, number);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct stack_frame at = rows[i].is_at_caller ? caller : own;
        if (rows[i].type == edge->type && traps->quantities[i])
            store_add_value(traps->store, scope, at.module, at.address, traps->quantities[i],
                            counts[rows[i].counter]);
    }
}
