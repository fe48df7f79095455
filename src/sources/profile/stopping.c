#include "sources/profile/stopping.h"

#include "procfs/charge.h"
#include "sources/tracker/following.h"

enum {
    REST_FACTOR = 20, /* rounds take at most a twentieth of the time */
    MAX_PAUSE_MS = 100,
};

void stopping_init(struct stopping *stopping, struct proc_tree *tree, unsigned frequency,
                   struct tally *tally)
{
    *stopping =
        (struct stopping){ tree, tally, frequency, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_ptr_array_new() };
    tally_add_event(tally, "ptrace-clock", NULL);
}

void release_stopping(struct stopping *stopping)
{
    g_clear_pointer(&stopping->charged, g_hash_table_destroy);
    g_clear_pointer(&stopping->running, g_ptr_array_unref);
}

/* A thread that is older than the tree has run before the measurement. */
static struct charge *charged_to(struct stopping *stopping, struct proc_thread *thread)
{
    struct charge *charged = g_hash_table_lookup(stopping->charged, thread);
    if (!charged) {
        charged = g_new(struct charge, 1);
        *charged = thread->unseen_ns ? (struct charge){ 0 } : charge_so_far(thread);
        g_hash_table_insert(stopping->charged, thread, charged);
    }
    return charged;
}

static void take_glimpse(void *context, struct proc_thread *thread, const struct glimpse *glimpse)
{
    struct stopping *stopping = context;
    struct tally *tally = stopping->tally;
    struct tracker *tracker = tally->stacks.tracker;
    uint64_t ns = charge_glimpse(charged_to(stopping, thread), thread, glimpse);
    if (!ns)
        return;
    if (!proc_mappings_find(&thread->process->mappings, glimpse->pc))
        proc_process_look_again(stopping->tree, thread, 0);
    struct tracked_thread *tracked = tracker_follow(tracker, thread);
    struct registers registers = glimpse_registers(glimpse);
    uint32_t stack = stack_reader_unwind(&tally->stacks, tracked, &registers, glimpse->stack,
                                         glimpse->stack_size);
    if (tally->stacks.reached_end_of_copy)
        proc_thread_deepen(thread);
    uint32_t scope = tracker_scope_at(tracker, tracked, 0);
    if (scope)
        tally_add(tally, 0, scope, (struct stack_frame){ 0, stack }, ns);
}

int stopping_sample(struct stopping *stopping)
{
    int64_t started_ns = proc_tree_own_cpu_ns(stopping->tree);
    const GPtrArray *live = stopping->tree->live;
    g_ptr_array_set_size(stopping->running, 0);
    for (guint i = 0; i < live->len; i++) {
        struct proc_thread *thread = live->pdata[i];
        uint64_t charged = charged_to(stopping, thread)->running_ns;
        if (thread->has_run &&
            tracker_follow(stopping->tally->stacks.tracker, thread)->process->is_included &&
            thread->state == 'R' && thread->times.running_ns > charged)
            g_ptr_array_add(stopping->running, thread);
    }
    glimpse_running(stopping->tree, stopping->running, take_glimpse, stopping);
    for (guint i = 0; i < stopping->running->len; i++) {
        struct proc_thread *thread = stopping->running->pdata[i];
        if (thread->is_spared) /* a later sample cannot stand for this time */
            charged_to(stopping, thread)->running_ns = thread->times.running_ns;
    }
    stopping->stop_cost_ns =
        (7 * stopping->stop_cost_ns + proc_tree_own_cpu_ns(stopping->tree) - started_ns) / 8;
    double pause_ms = MAX(1e3 / stopping->frequency,
                          MIN((double)stopping->stop_cost_ns * REST_FACTOR / 1e6, MAX_PAUSE_MS));
    return (int)(pause_ms * g_random_double_range(0.5, 1.5) + 0.5);
}

void stopping_finish(struct stopping *stopping)
{
    struct tally *tally = stopping->tally;
    proc_tree_let_go(stopping->tree);
    proc_tree_refresh(stopping->tree);
    tracker_follow_ends(tally->stacks.tracker, stopping->tree);
    uint32_t quantity = tally_declare_periods(tally, 0, "time.cpu", 1, NULL);
    if (!stopping->tree->stop_refusal)
        return;
    /* Even without a sample, the time then has a table, whose one row is the remainder. */
    store_add_value(tally->stacks.store, 0, 0, 0, quantity, 0);
    store_add_finding(tally->stacks.store, "threads-not-sampled", SEVERITY_WARNING,
                      "Some threads could not be sampled, and their time is [unattributed]: %s.",
                      stopping->tree->stop_refusal);
}
