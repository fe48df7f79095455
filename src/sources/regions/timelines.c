/* Which region a thread was in when it was sampled. The thread may be writing meanwhile. */
#include "sources/regions/state.h"

static void gather(struct regions *regions, const struct board_thread *thread, void *context)
{
    const struct board_process *process = board_record(regions, thread->process, sizeof(*process));
    if (process && !process->has_other_ids)
        g_ptr_array_add(context, (void *)thread);
}

static void learn_threads(struct regions *regions)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    regions->newest_known_thread =
        board_visit_threads(regions, regions->newest_known_thread, gather, fresh);
    for (guint i = fresh->len; i-- > 0;) {
        void *tid = GINT_TO_POINTER(((const struct board_thread *)fresh->pdata[i])->tid);
        void *older = NULL;
        g_hash_table_steal_extended(regions->threads, tid, NULL, &older);
        g_hash_table_insert(regions->threads, tid, g_slist_prepend(older, fresh->pdata[i]));
    }
}

/* The node of the last moment that is not after `tick`, or 0. */
static uint64_t node_at(struct regions *regions, uint64_t offset, uint64_t tick)
{
    const struct board_timeline *timeline = board_record(regions, offset, sizeof(*timeline));
    uint64_t capacity = timeline ? timeline->capacity : 0;
    if (!capacity || capacity > BOARD_MAX_MOMENTS ||
        !board_record(regions, offset, sizeof(*timeline) + capacity * sizeof(struct board_moment)))
        return 0;
    /* The oldest moments of a full ring are about to be overwritten. */
    uint64_t high = timeline->count;
    uint64_t oldest = high > capacity ? high - capacity + capacity / 16 : 0, low = oldest;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (timeline->moments[middle % capacity].tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    regions->forgotten += low == oldest && oldest;
    return low == oldest ? 0 : timeline->moments[(low - 1) % capacity].node;
}

bool regions_locate(struct regions *regions, int32_t tid, uint64_t time_ns, uint32_t *ret)
{
    *ret = 0;
    if (!regions || !regions->board->newest_thread)
        return true;
    if (regions->board->newest_thread != regions->newest_known_thread)
        learn_threads(regions);
    const GSList *link = g_hash_table_lookup(regions->threads, GINT_TO_POINTER(tid));
    while (link && ((const struct board_thread *)link->data)->started > time_ns)
        link = link->next;
    const struct board_thread *thread = link ? link->data : NULL;
    if (!thread || (thread->has_ended && thread->charged_to < time_ns))
        return true;
    uint64_t offset = node_at(regions, thread->timeline, time_ns >> BOARD_TICK_SHIFT);
    const struct board_node *node = board_node(regions, offset);
    if (node && node->kind == BOARD_REGION)
        *ret = board_node_label(regions, offset);
    return !node || node->kind != BOARD_PAUSE;
}
