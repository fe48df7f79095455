#include "engine/runtime/regions.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/runtime/banks.h"
#include "engine/runtime/scope.h"
#include "engine/space/access.h"
#include "engine/support/lock.h"
#include "engine/support/memory.h"
#include "engine/support/text.h"

struct region {
    struct region *parent, *next_in_bucket;
    uint32_t number, counters;
    unsigned depth;
    bool starts_scope;
    char name[];
};

enum {
    BUCKET_BITS = 12
};

static struct region outside, *buckets[1 << BUCKET_BITS];

static bool is_named_by_only(const char *name)
{
    const char *names = ledger->settings.only_names;
    for (const char *each = names; each < names + LEDGER_ONLY_NAMES_SIZE && *each;
         each += strlen(each) + 1) {
        if (text_equal(each, name))
            return true;
    }
    return false;
}

static struct region **bucket_of(const struct region *parent, const char *name)
{
    uint64_t hash = parent->number;
    while (*name)
        hash = hash * 131 + (uint8_t)*name++;
    return &buckets[hash_bits(hash, BUCKET_BITS)];
}

static struct region *find_child(const struct region *parent, const char *name)
{
    struct region *child = __atomic_load_n(bucket_of(parent, name), __ATOMIC_ACQUIRE);
    while (child && (child->parent != parent || !text_equal(child->name, name)))
        child = child->next_in_bucket;
    return child;
}

static struct region *child_named(struct region *parent, const char *name)
{
    struct region *child = find_child(parent, name);
    if (child)
        return child;
    ENGINE_LOCKED;
    if ((child = find_child(parent, name)))
        return child;
    child = memory_allocate(sizeof(*child) + strlen(name) + 1);
    *child = (struct region){ parent, *bucket_of(parent, name), .depth = parent->depth + 1,
                              .starts_scope = is_named_by_only(name) };
    memcpy(child->name, name, strlen(name) + 1);
    child->number = journal_region(parent->number, name, &child->counters);
    __atomic_store_n(bucket_of(parent, name), child, __ATOMIC_RELEASE);
    return child;
}

static struct region *innermost(const struct thread *thread)
{
    return thread->regions.innermost ? thread->regions.innermost : &outside;
}

uint32_t regions_current(const struct thread *thread)
{
    return innermost(thread)->number;
}

static uint64_t depth_bit(const struct region *region)
{
    return UINT64_C(1) << (region->depth - 1);
}

/* `step` is 1 to open it and -1 to close it. */
static void time_region(const struct thread *thread, const struct region *region, int64_t step)
{
    uint64_t *counters = thread_kept_counter(thread, region->counters);
    if (thread->regions.paused || !(thread->regions.timed & depth_bit(region)))
        return;
    counters[LEDGER_REGION_NS] -= step * monotonic_ns();
    counters[LEDGER_REGION_OPEN] += step;
}

static void begin(struct thread *thread, const char *name)
{
    struct thread_regions *own = &thread->regions;
    if (innermost(thread)->depth == LEDGER_REGION_DEPTH) {
        own->too_deep++;
        return;
    }
    struct region *region = own->innermost = child_named(innermost(thread), name);
    if (region->starts_scope && !scope_is_active(thread)) {
        own->scope_owner = region;
        scope_enter(thread, SCOPE_FOREVER);
    }
    if (!scope_is_active(thread))
        return;
    own->timed |= depth_bit(region);
    thread_kept_counter(thread, region->counters)[LEDGER_REGION_ENTRIES] += !own->paused;
    time_region(thread, region, 1);
}

static void close_innermost(struct thread *thread, bool ended)
{
    struct thread_regions *own = &thread->regions;
    struct region *region = own->innermost;
    time_region(thread, region, -1);
    thread_kept_counter(thread, region->counters)[LEDGER_REGION_UNENDED] +=
        !ended && !(own->inherited & depth_bit(region));
    own->inherited &= ~depth_bit(region);
    own->timed &= ~depth_bit(region);
    own->innermost = region->parent;
    if (own->scope_owner == region) {
        own->scope_owner = NULL;
        scope_leave(thread);
    }
}

static void end(struct thread *thread, const char *name)
{
    if (thread->regions.too_deep) {
        thread->regions.too_deep--;
        return;
    }
    const struct region *open = innermost(thread);
    while (open != &outside && !text_equal(open->name, name))
        open = open->parent;
    if (open == &outside) {
        thread_kept_counter(thread,
                            child_named(&outside, name)->counters)[LEDGER_REGION_UNMATCHED]++;
        return;
    }
    while (innermost(thread) != open->parent)
        close_innermost(thread, innermost(thread) == open);
}

static void time_open_regions(const struct thread *thread, int64_t step)
{
    for (const struct region *open = innermost(thread); open != &outside; open = open->parent)
        time_region(thread, open, step);
}

static void mark(struct thread *thread, const char *name)
{
    struct region *region = regions_current(thread) ? innermost(thread) : child_named(&outside, "");
    thread_kept_counter(thread, region->counters)[LEDGER_REGION_MARKS]++;
    banks_renew(thread, thread->phase, name);
}

void regions_handle_marker(struct thread *thread, enum ledger_marker marker)
{
    if (marker == LEDGER_MARKER_PROBE) {
        thread->guest.r[RAX] = 1;
    } else if (marker == LEDGER_MARKER_PAUSE || marker == LEDGER_MARKER_RESUME) {
        time_open_regions(thread, -1);
        thread->regions.paused = marker == LEDGER_MARKER_PAUSE;
        time_open_regions(thread, 1);
    } else {
        char name[LEDGER_REGION_NAME_SIZE] = "";
        guest_read_string(name, thread->guest.r[RDI], sizeof(name) - 1);
        (marker == LEDGER_MARKER_BEGIN ? begin
         : marker == LEDGER_MARKER_END ? end
                                       : mark)(thread, name);
    }
    banks_select(thread);
}

void regions_reopen(struct thread *thread)
{
    thread->regions.inherited = regions_current(thread) ? 2 * depth_bit(innermost(thread)) - 1 : 0;
    regions_time(thread, true);
}

void regions_time(const struct thread *thread, bool runs)
{
    time_open_regions(thread, runs ? 1 : -1);
}

void regions_abandon(struct thread *thread)
{
    while (regions_current(thread))
        close_innermost(thread, false);
}
