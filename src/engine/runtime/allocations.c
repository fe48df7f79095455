#include "engine/runtime/allocations.h"

#include <sys/mman.h>

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/model/blocks.h"
#include "engine/space/access.h"
#include "engine/space/space.h"
#include "engine/support/lock.h"
#include "engine/translator/frames.h"

#define LARGEST_FRAME (64 * KIB)
enum {
    LARGEST_HEADER = 64
}; /* that a wrapper may keep for itself before what it returns */

static uintptr_t *twin_of(const struct thread *thread, uintptr_t slot)
{
    return (uintptr_t *)(area_base(thread->area) + (uint32_t)slot);
}

static bool read_frame(const struct thread *thread, uintptr_t slot, uintptr_t *address)
{
    return frames_is_live(*twin_of(thread, slot)) && guest_read_word(address, slot);
}

/* The slot of the first live return address at or above `slot`; 0 if there is none. */
static uintptr_t next_frame(const struct thread *thread, uintptr_t slot, uintptr_t *address)
{
    uintptr_t limit = slot + LARGEST_FRAME;
    if (slot <= thread->stack_base)
        limit = smaller(limit, thread->stack_base);
    for (slot = align_up(slot, sizeof(slot)); slot < limit; slot += sizeof(slot)) {
        if (read_frame(thread, slot, address) && frames_expects(*twin_of(thread, slot), *address))
            return slot;
    }
    return 0;
}

static void watch_frame(struct thread *thread, struct watched_frame frame)
{
    uintptr_t address;
    frame.slot = next_frame(thread, frame.slot, &address);
    if (!frame.slot || frame.depth + 1 >= LEDGER_MAX_FRAMES)
        return;
    *twin_of(thread, frame.slot) = (uintptr_t)frames_hook;
    struct allocations *own = &thread->allocations;
    own->watched[own->next_watched++ % LENGTH_OF(own->watched)] = frame;
}

/* Most frames have one size, so a caller that is known is looked for where it was last. */
static struct caller *known_caller(const struct thread *thread, const struct caller *callee,
                                   uintptr_t *slot)
{
    uintptr_t expected = *slot + callee->frame_size, address;
    struct caller *caller =
        read_frame(thread, expected, &address) ? caller_find(callee, address) : NULL;
    if (caller)
        *slot = expected;
    return caller;
}

/* `slot` is just above the callee's, and becomes the caller's. */
static struct caller *search_caller(const struct thread *thread, struct caller *callee,
                                    uintptr_t *slot)
{
    uintptr_t address, found = next_frame(thread, *slot, &address);
    if (!found)
        return NULL;
    callee->frame_size = callee->depth ? found - *slot : 0;
    *slot = found;
    struct caller *caller = caller_find(callee, address);
    if (caller)
        return caller;
    ENGINE_LOCKED;
    return caller_obtain(callee, address);
}

static struct caller *outermost_caller(const struct thread *thread, uintptr_t slot)
{
    struct caller *path = &callers_root;
    for (struct caller *caller; !path->is_last; path = caller, slot += sizeof(slot)) {
        if (!(caller = known_caller(thread, path, &slot)) &&
            !(caller = search_caller(thread, path, &slot)))
            break;
    }
    return path;
}

/* Needs the lock. Watches who passes the first block on, to learn which callers are wrappers. */
static struct object *add_site(struct thread *thread, enum ledger_object_kind kind,
                               struct caller *path, uintptr_t slot, uintptr_t block)
{
    struct object **site = caller_site(path, kind);
    if (*site)
        return *site;
    struct object *object = object_add_site(kind, path);
    __atomic_store_n(site, object, __ATOMIC_RELEASE);
    uintptr_t address;
    if (path->depth && block)
        watch_frame(thread,
                    (struct watched_frame){ next_frame(thread, slot, &address) + sizeof(slot),
                                            block, object->number });
    return object;
}

/* The same, taking the lock only for a new site. */
static struct object *obtain_site(struct thread *thread, enum ledger_object_kind kind,
                                  struct caller *path, uintptr_t slot, uintptr_t block)
{
    struct object *object = __atomic_load_n(caller_site(path, kind), __ATOMIC_ACQUIRE);
    if (object)
        return object;
    ENGINE_LOCKED;
    return add_site(thread, kind, path, slot, block);
}

static void count_block(const struct thread *thread, const struct object *object, size_t size)
{
    uint64_t *counters = thread_kept_counter(thread, object->counters);
    counters[LEDGER_OBJECT_BLOCKS]++;
    counters[LEDGER_OBJECT_BYTES] += size;
}

static void add_live(const struct thread *thread, struct object *object, uintptr_t block,
                     size_t size)
{
    block_add(object, block, size);
    uint64_t live = atomic_fetch_add(&object->live_bytes, size) + size;
    uint64_t peak = atomic_load(&object->peak_bytes);
    while (live > peak && !atomic_compare_exchange_weak(&object->peak_bytes, &peak, live))
        continue;
    if (live > peak)
        thread_kept_counter(thread, object->counters)[LEDGER_OBJECT_PEAK_BYTES] += live - peak;
}

static struct object *release(uintptr_t block, size_t *size)
{
    struct object *object = block_remove(block, size);
    if (object)
        object->live_bytes -= *size;
    return object;
}

/* Allocators call each other and mmap, and only the outermost call is the program's. */
static bool is_allocating(const struct thread *thread)
{
    uintptr_t slot = thread->allocations.call.slot;
    return slot >= thread->guest.r[RSP] && *twin_of(thread, slot) == (uintptr_t)frames_hook;
}

void allocator_entered(struct thread *thread, uint32_t hooks)
{
    const uint64_t *r = thread->guest.r;
    enum ledger_hook_kind kind = __builtin_ctz(hooks);
    struct allocator_call call = { .slot = r[RSP] };
    if (!frames_hook || is_allocating(thread))
        return;
    switch (kind) {
    case LEDGER_HOOK_FREE:
        release(r[RDI], &call.old_size);
        return;
    case LEDGER_HOOK_REALLOC: /* now, since another thread may be given the old block at once */
        call.old_block = r[RDI];
        call.old_object = release(r[RDI], &call.old_size);
        call.size = r[RSI];
        break;
    case LEDGER_HOOK_POSIX_MEMALIGN:
        call.result_at = r[RDI];
        call.size = r[RDX];
        break;
    default:
        call.size = kind == LEDGER_HOOK_MALLOC   ? r[RDI]
                    : kind == LEDGER_HOOK_CALLOC ? r[RDI] * r[RSI]
                                                 : r[RSI];
    }
    thread->allocations.call = call;
    *twin_of(thread, call.slot) = (uintptr_t)frames_hook;
}

static bool is_mapped(uintptr_t block, size_t size)
{
    if (size < MIB)
        return true;
    ENGINE_LOCKED; /* a function that only shares an allocator's name may give any size */
    return block + size > block && space_covers(block, block + size);
}

static void allocator_returned(struct thread *thread, const struct allocator_call *call)
{
    uintptr_t block = thread->guest.r[RAX];
    if (call->result_at && ((int)block != 0 || !guest_read_word(&block, call->result_at)))
        return;
    if (!block && call->size && call->old_object)
        add_live(thread, call->old_object, call->old_block, call->old_size);
    if (!block || !call->size || !is_mapped(block, call->size))
        return;
    struct object *object = obtain_site(thread, LEDGER_OBJECT_ALLOCATED,
                                        outermost_caller(thread, call->slot), call->slot, block);
    count_block(thread, object, call->size);
    add_live(thread, object, block, call->size);
}

void frame_returned(struct thread *thread)
{
    struct allocations *own = &thread->allocations;
    uintptr_t slot = thread->guest.r[RSP] - sizeof(slot);
    if (slot == own->call.slot) {
        own->call.slot = 0;
        struct allocator_call call = own->call;
        call.slot = slot;
        allocator_returned(thread, &call);
    }
    *twin_of(thread, slot) = (uintptr_t)frames_cleared;
    for (size_t i = 0; i < LENGTH_OF(own->watched); i++) {
        struct watched_frame frame = own->watched[i];
        if (frame.slot != slot)
            continue;
        own->watched[i].slot = 0;
        if (thread->guest.r[RAX] - frame.block > LARGEST_HEADER)
            continue;
        ENGINE_LOCKED;
        journal_wrapper(frame.object, frame.depth++);
        watch_frame(thread, frame);
    }
}

struct object *heap_object(void)
{
    return has_model_part(LEDGER_MODEL_OBJECTS) ? object_of_kind(LEDGER_OBJECT_HEAP) : NULL;
}

struct object *callers_object(struct thread *thread)
{
    if (!frames_hook || !has_model_part(LEDGER_MODEL_OBJECTS))
        return NULL;
    struct caller *path = outermost_caller(thread, thread->guest.r[RSP]);
    return path->depth ? obtain_site(thread, LEDGER_OBJECT_OTHER, path, 0, 0) : NULL;
}

struct caller *mapping_callers(const struct thread *thread, long mmap_flags)
{
    if (!frames_hook || !(mmap_flags & MAP_ANONYMOUS))
        return &callers_root;
    return is_allocating(thread) ? NULL : outermost_caller(thread, thread->guest.r[RSP]);
}

static struct object *anonymous_object(struct thread *thread, struct caller *callers, long flags,
                                       uintptr_t start)
{
    if (flags & (MAP_STACK | MAP_GROWSDOWN))
        return object_of_kind(LEDGER_OBJECT_STACK);
    return callers ? add_site(thread, LEDGER_OBJECT_MAPPED, callers, thread->guest.r[RSP], start)
                   : heap_object();
}

struct object *mapping_object(struct thread *thread, struct caller *callers,
                              const long mmap_arguments[static 6], uintptr_t start)
{
    if (!has_model_part(LEDGER_MODEL_OBJECTS))
        return NULL;
    long flags = mmap_arguments[3];
    const struct mapping *replaced = space_find(start);
    struct object *object;
    if (!(flags & MAP_ANONYMOUS))
        object = object_for_file((int)mmap_arguments[4]);
    else if (replaced && replaced->object && replaced->object->kind == LEDGER_OBJECT_FILE)
        object = replaced->object; /* a library's zeroed data */
    else
        object = anonymous_object(thread, callers, flags, start);
    if (!replaced || replaced->object != object)
        count_block(thread, object, mmap_arguments[1]);
    return object;
}
