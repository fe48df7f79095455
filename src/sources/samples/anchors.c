#include "sources/samples/anchors.h"

#include "base/clock.h"
#include "counters/watchpoint.h"
#include "procfs/tree.h"

#include <sys/resource.h>

enum {
    MAX_MISSES = 8, /* samples in a row that lack the frame, before another is chosen */
    /* The write that ends an anchor costs its thread up to 50 microseconds. */
    FIRST_REST_NS = 1000000,
    LONGEST_REST_NS = 64000000,
    MAX_WATCHPOINTS = 1024,
};

struct anchor {
    int watchpoint; /* negative if there is none */
    uint64_t slot;
    uint64_t known_ns;     /* when it was set, or else when `outer` had been read */
    uint64_t untouched_ns; /* when it was last found so */
    GArray *outer;         /* the frames beyond the slot's; empty until they are read */
    unsigned misses;
    uint64_t rest_ns, due_ns; /* of the next one */
};

struct anchors {
    struct unwinder *unwinder;
    GHashTable *by_tid;
    unsigned limit;
    GArray *slots;
    struct proc_window window;
    const struct unwind_target *target; /* of the walk at hand */
};

static void destroy_anchor(void *pointer)
{
    struct anchor *anchor = pointer;
    release_descriptor(&anchor->watchpoint);
    g_array_unref(anchor->outer);
    g_free(anchor);
}

struct anchors *anchors_create(struct unwinder *unwinder)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    struct anchors *anchors = g_new(struct anchors, 1);
    *anchors = (struct anchors){ unwinder, g_hash_table_new_full(NULL, NULL, NULL, destroy_anchor),
                                 MIN(files.rlim_cur / 8, MAX_WATCHPOINTS),
                                 g_array_new(false, false, sizeof(uint64_t)) };
    return anchors;
}

void anchors_destroy(struct anchors *anchors)
{
    if (!anchors)
        return;
    g_hash_table_unref(anchors->by_tid);
    g_array_unref(anchors->slots);
    g_free(anchors);
}

static struct anchor *anchor_of(struct anchors *anchors, pid_t tid)
{
    struct anchor *anchor = g_hash_table_lookup(anchors->by_tid, GINT_TO_POINTER(tid));
    if (anchor)
        return anchor;
    /* Most are then of threads that have ended. */
    if (g_hash_table_size(anchors->by_tid) >= anchors->limit)
        g_hash_table_remove_all(anchors->by_tid);
    anchor = g_new(struct anchor, 1);
    *anchor = (struct anchor){ -1, .outer = g_array_new(false, false, sizeof(struct stack_frame)) };
    g_hash_table_insert(anchors->by_tid, GINT_TO_POINTER(tid), anchor);
    return anchor;
}

static uint64_t slot_at(const GArray *slots, guint index)
{
    return g_array_index(slots, uint64_t, index);
}

/* How many frames there are up to the one that has `slot`, or 0. */
static guint depth_of(const GArray *slots, uint64_t slot)
{
    for (guint i = slots->len; i-- > 0;) {
        if (slot_at(slots, i) == slot)
            return i + 1;
    }
    return 0;
}

/* An outer frame lives longer. But later samples must reach it, and may be deeper. */
static uint64_t choose_slot(const struct unwind_target *target)
{
    const GArray *slots = target->return_slots;
    uint64_t within_reach = target->stack_start + target->stack_size / 4 * 3;
    guint index = slots->len - 1;
    while (index && (!slot_at(slots, index) || slot_at(slots, index - 1) > within_reach))
        index--;
    return slot_at(slots, index);
}

static void drop(struct anchor *anchor)
{
    release_descriptor(&anchor->watchpoint);
    anchor->watchpoint = -1;
    g_array_set_size(anchor->outer, 0);
}

static void set(struct anchor *anchor, const struct deep_walk *walk)
{
    if ((uint64_t)monotonic_ns() < anchor->due_ns)
        return;
    anchor->slot = choose_slot(walk->target);
    if (anchor->slot)
        anchor->watchpoint =
            watchpoint_open(walk->tid, anchor->slot, walk->registers->machine->word_size);
    anchor->known_ns = monotonic_ns();
    anchor->misses = 0;
    anchor->rest_ns = CLAMP(2 * anchor->rest_ns, FIRST_REST_NS, LONGEST_REST_NS);
    anchor->due_ns = anchor->known_ns + anchor->rest_ns;
}

static bool was_untouched_at(struct anchor *anchor, uint64_t time_ns)
{
    uint64_t now_ns = time_ns > anchor->untouched_ns ? monotonic_ns() : 0;
    if (now_ns && !watchpoint_is_untouched(anchor->watchpoint))
        return false;
    anchor->untouched_ns = now_ns ?: anchor->untouched_ns;
    return true;
}

static bool locate(void *context, uint64_t pc, struct stack_frame *frame, struct binary **binary)
{
    const struct unwind_target *target = ((struct anchors *)context)->target;
    return target->locate(target->context, pc, frame, binary);
}

static bool read_thread(void *context, uint64_t address, void *bytes, size_t size)
{
    return proc_window_read(&((struct anchors *)context)->window, address, bytes, size);
}

/* A coroutine's stack will not do, since other threads write to it too. Only a thread's own ends in
 * a frame that has no return slot. */
static bool read_outer_frames(struct anchors *anchors, struct anchor *anchor,
                              const struct deep_walk *walk)
{
    struct unwind_target target = *(anchors->target = walk->target);
    target.locate = locate;
    target.read = read_thread;
    target.context = anchors;
    target.return_slots = g_array_set_size(anchors->slots, 0);
    proc_window_reset(&anchors->window, walk->tid);
    if (unwind(anchors->unwinder, &target, walk->registers, anchor->outer) != STACK_WHOLE ||
        slot_at(anchors->slots, anchors->slots->len - 1))
        return false;
    guint depth = depth_of(anchors->slots, anchor->slot);
    g_array_remove_range(anchor->outer, 0, depth);
    anchor->known_ns = monotonic_ns();
    return depth;
}

bool anchors_complete(struct anchors *anchors, const struct deep_walk *walk, GArray *frames)
{
    const GArray *slots = walk->target->return_slots;
    struct anchor *anchor = anchor_of(anchors, walk->tid);
    if (walk->time_ns < anchor->known_ns)
        return false;
    guint depth = anchor->watchpoint < 0 ? 0 : depth_of(slots, anchor->slot);
    if (anchor->watchpoint >= 0 && !depth && ++anchor->misses < MAX_MISSES)
        return false;
    anchor->misses = 0;
    bool holds = depth && was_untouched_at(anchor, walk->time_ns);
    if (holds && anchor->outer->len) {
        g_array_set_size(frames, frames->len - slots->len + depth);
        g_array_append_vals(frames, anchor->outer->data, anchor->outer->len);
        anchor->rest_ns = 0;
        return true;
    }
    if (!holds || !read_outer_frames(anchors, anchor, walk)) {
        drop(anchor);
        set(anchor, walk);
    }
    return false;
}
