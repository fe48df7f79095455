/* A frame is known by the slot of its return address, and is gone once rsp is above that. So
 * longjmp and exceptions need no help, and a load of rsp from afar is a change of fibre. */
#include "engine/runtime/calls.h"

#include "engine/journal/shared.h"
#include "engine/model/arcs.h"
#include "engine/model/counters.h"
#include "engine/model/model.h"
#include "engine/signals/signals.h"
#include "engine/space/access.h"
#include "engine/support/memory.h"

#define NEVER_POPPED UINTPTR_MAX
#define LARGEST_FRAME (64 * KIB)

enum {
    FRAME_BATCH = 64,
    FIBRE_BUCKETS = 1024,
    MAX_FIBRES = 1 << 16
};

/* A stack that the thread has left. */
struct fibre {
    struct fibre *next;
    struct call_frame *top;
    uintptr_t base;
};

static bool keeps_paths;

INLINE uint64_t total_of(const struct thread_calls *own, uint64_t clock)
{
    return own->counting ? clock : own->stopped_at;
}

INLINE void open_frame(struct thread_calls *own, struct call_frame *frame, uint64_t total)
{
    uint64_t *counters = own->slab + frame->arc->counters;
    frame->depth = own->slab + frame->arc->depth_counter;
    /* Writing to a word that nobody reads is quicker than a branch that cannot be predicted. */
    frame->timing = !(*frame->depth)++ | keeps_paths ? counters : own->untimed;
    uint64_t *timing = frame->timing;
    timing[LEDGER_ARC_INCLUSIVE] -= total;
    timing[LEDGER_ARC_OPEN]++;
}

INLINE void close_frame(const struct call_frame *frame, uint64_t total)
{
    uint64_t *timing = frame->timing;
    --*frame->depth;
    timing[LEDGER_ARC_INCLUSIVE] += total;
    timing[LEDGER_ARC_OPEN]--;
}

static __attribute__((noinline, cold)) struct call_frame *new_frame(struct thread_calls *own)
{
    if (!own->spare) {
        MODEL_LOCKED;
        struct call_frame *frames = own->spare = memory_allocate(FRAME_BATCH * sizeof(*frames));
        for (size_t i = 1; i < FRAME_BATCH; i++)
            frames[i - 1].inner = &frames[i];
    }
    struct call_frame *frame = own->spare;
    own->spare = frame->inner;
    *frame = (struct call_frame){ .outer = own->top };
    if (own->top)
        own->top->inner = frame;
    return frame;
}

INLINE struct call_frame *push(struct thread_calls *own, uintptr_t slot, const struct arc *arc)
{
    struct call_frame *frame = own->top && own->top->inner ? own->top->inner : new_frame(own);
    frame->slot = slot;
    frame->arc = arc;
    return own->top = frame;
}

static struct call_frame *outermost(struct call_frame *frame)
{
    while (frame->outer)
        frame = frame->outer;
    return frame;
}

static void drop_all(struct thread_calls *own)
{
    struct call_frame *last = own->top;
    if (!last)
        return;
    while (last->inner)
        last = last->inner;
    last->inner = own->spare;
    own->spare = outermost(own->top);
    own->top = NULL;
}

INLINE void pop_below(struct thread_calls *own, uintptr_t rsp, uint64_t total)
{
    for (; own->top->slot < rsp; own->top = own->top->outer)
        close_frame(own->top, total);
}

INLINE void enter(struct thread_calls *own, uintptr_t slot, const struct arc *arc, uint64_t total)
{
    own->slab[arc->counters + LEDGER_ARC_CALLS] += own->counting;
    open_frame(own, push(own, slot, arc), total);
}

/* What tells arcs from one place apart, besides the callee. A bottom frame has its outer's arc. */
INLINE const struct arc *context_of(const struct thread_calls *own, uint32_t position)
{
    const struct arc *around = own->top->arc;
    return keeps_paths                         ? around
           : position == LEDGER_NONE && around ? around->first_to_callee
                                               : NULL;
}

INLINE const struct arc *arc_of(const struct thread_calls *own, struct call_event *event,
                                enum ledger_arc_kind kind, uintptr_t callee)
{
    const struct arc *context = context_of(own, event->position);
    const struct arc **last =
        event->target ? &event->last_arc : recent_arc(event->position, callee);
    const struct arc *arc = __atomic_load_n(last, __ATOMIC_ACQUIRE);
    if (!arc || arc->callee != callee || arc->position != event->position ||
        arc->context != context) {
        arc = arc_obtain(kind, event->position, context, callee);
        __atomic_store_n(last, arc, __ATOMIC_RELEASE);
    }
    return arc;
}

static void enter_unasked(struct thread_calls *own, enum ledger_arc_kind kind, uintptr_t slot,
                          uintptr_t callee, uint64_t total)
{
    enter(own, slot, arc_obtain(kind, LEDGER_NONE, context_of(own, LEDGER_NONE), callee), total);
}

static bool is_bottom(const struct call_frame *frame)
{
    return frame->slot == NEVER_POPPED;
}

static void push_bottom(struct thread_calls *own, uintptr_t base)
{
    push(own, NEVER_POPPED, own->top ? own->top->arc : NULL)->base = base;
}

static void close_all(const struct thread_calls *own, uint64_t total)
{
    for (const struct call_frame *frame = own->top; frame; frame = frame->outer) {
        if (!is_bottom(frame))
            close_frame(frame, total);
    }
}

static void open_all(struct thread_calls *own, uint64_t total)
{
    for (struct call_frame *frame = outermost(own->top); frame != own->top->inner;
         frame = frame->inner) {
        if (!is_bottom(frame))
            open_frame(own, frame, total);
    }
}

static struct fibre **bucket_of(const struct thread_calls *own, uintptr_t slot)
{
    return &own->fibres[hash_bits(slot, 32) % FIBRE_BUCKETS];
}

/* A fibre mostly goes on with a return from its top frame, whose slot it may have popped. */
static struct fibre **find_resumed(const struct thread_calls *own, uintptr_t rsp)
{
    for (uintptr_t slot = rsp; own->fibre_count && slot + sizeof(slot) >= rsp;
         slot -= sizeof(slot)) {
        for (struct fibre **link = bucket_of(own, slot); *link; link = &(*link)->next) {
            if ((*link)->top->slot == slot)
                return link;
        }
    }
    return NULL;
}

static struct fibre **find_holding(const struct thread_calls *own, uintptr_t rsp)
{
    for (size_t i = 0; own->fibre_count && i < FIBRE_BUCKETS; i++) {
        for (struct fibre **link = &own->fibres[i]; *link; link = &(*link)->next) {
            if (rsp >= (*link)->top->slot && rsp <= (*link)->base)
                return link;
        }
    }
    return NULL;
}

static struct fibre *new_fibre(struct thread_calls *own)
{
    struct fibre *fibre = own->spare_fibres;
    if (fibre) {
        own->spare_fibres = fibre->next;
        return fibre;
    }
    MODEL_LOCKED;
    if (!own->fibres)
        own->fibres = memory_allocate(FIBRE_BUCKETS * sizeof(void *));
    return memory_allocate(sizeof(*fibre));
}

static void retire_fibre(struct thread_calls *own, struct fibre **link)
{
    struct fibre *fibre = *link;
    *link = fibre->next;
    fibre->next = own->spare_fibres;
    own->spare_fibres = fibre;
    own->fibre_count--;
}

/* `link` is to the fibre that is resumed, or NULL for a new one. */
static void change_fibre(struct thread_calls *own, struct fibre **link, uintptr_t rsp,
                         uint64_t total)
{
    struct fibre next = link ? **link : (struct fibre){ .base = rsp + sizeof(rsp) };
    if (link)
        retire_fibre(own, link);
    close_all(own, total);
    if (!is_bottom(own->top) && own->fibre_count < MAX_FIBRES) {
        struct fibre *left = new_fibre(own);
        *left = (struct fibre){ *bucket_of(own, own->top->slot), own->top, own->base };
        *bucket_of(own, own->top->slot) = left;
        own->fibre_count++;
        own->top = NULL;
    }
    drop_all(own);
    own->top = next.top;
    own->base = next.base;
    if (!own->top)
        push_bottom(own, next.base);
    open_all(own, total);
}

static void pop_handler(struct thread_calls *own, uint64_t total)
{
    pop_below(own, NEVER_POPPED, total);
    if (own->top->outer) {
        own->top = own->top->outer;
        own->handlers--;
    }
}

/* Pops the signal handlers that a jump to `rsp` leaves. */
static void leave_handlers(const struct thread *thread, struct thread_calls *own, uintptr_t rsp,
                           uint64_t total)
{
    while (own->handlers) {
        const struct call_frame *bottom = own->top;
        while (!is_bottom(bottom))
            bottom = bottom->outer;
        if (!bottom->outer ||
            (rsp <= bottom->base && signals_on_alternate_stack(thread, rsp) ==
                                        signals_on_alternate_stack(thread, bottom->base)))
            return;
        pop_handler(own, total);
    }
}

/* Returns whether it is on a stack that the thread has not used before. */
static bool follow_stack(struct thread *thread, uintptr_t rsp, uintptr_t reach, uint64_t total)
{
    struct thread_calls *own = &thread->area->calls;
    leave_handlers(thread, own, rsp, total);
    struct fibre **link = find_resumed(own, rsp);
    uintptr_t lowest = is_bottom(own->top) ? own->top->base : own->top->slot;
    if (!link && rsp + reach >= lowest && (rsp <= own->base || own->handlers))
        return false;
    if (!link)
        link = find_holding(own, rsp);
    change_fibre(own, link, rsp, total);
    return !link;
}

void calls_serve_call(uintptr_t rsp, uint64_t clock, struct call_event *event, uintptr_t rax)
{
    uintptr_t callee = event->target ? event->target : rax;
    struct thread_calls *own = &thread_current()->area->calls;
    uint64_t total = total_of(own, clock);
    pop_below(own, rsp, total);
    enter(own, rsp - sizeof(rsp), arc_of(own, event, LEDGER_ARC_CALL, callee), total);
}

void calls_serve_return(uintptr_t rsp, uint64_t clock)
{
    struct thread *thread = thread_current();
    pop_below(&thread->area->calls, rsp + 1, total_of(&thread->area->calls, clock));
}

void calls_serve_tail_call(uintptr_t rsp, uint64_t clock, struct call_event *event, uintptr_t rax)
{
    uintptr_t callee = event->target ? event->target : rax;
    struct thread_calls *own = &thread_current()->area->calls;
    uint64_t total = total_of(own, clock);
    pop_below(own, rsp, total);
    /* A jump to a function's own start is a loop, or the runtime going on there. */
    if (!is_bottom(own->top) && own->top->arc->callee == callee)
        return;
    const struct arc *arc = arc_of(own, event, LEDGER_ARC_TAIL, callee);
    /* Functions that jump to each other in a ring must not pile up. */
    for (const struct call_frame *frame = own->top; frame->slot == rsp; frame = frame->outer) {
        if (frame->arc->callee != callee)
            continue;
        own->slab[(keeps_paths ? frame->arc : arc)->counters + LEDGER_ARC_CALLS] += own->counting;
        for (; own->top != frame; own->top = own->top->outer)
            close_frame(own->top, total);
        return;
    }
    enter(own, rsp, arc, total);
}

void calls_serve_far_jump(uintptr_t rsp, uint64_t clock)
{
    struct thread *thread = thread_current();
    uint64_t total = total_of(&thread->area->calls, clock);
    follow_stack(thread, rsp, LARGEST_FRAME, total);
    pop_below(&thread->area->calls, rsp, total);
}

void calls_serve_far_return(uintptr_t rsp, uint64_t clock)
{
    struct thread *thread = thread_current();
    uintptr_t target;
    uint64_t total = total_of(&thread->area->calls, clock);
    if (!follow_stack(thread, rsp, 0, total) || !guest_read_word(&target, rsp))
        calls_serve_return(rsp, clock);
    else
        enter_unasked(&thread->area->calls, LEDGER_ARC_ROOT, rsp + sizeof(rsp), target, total);
}

void calls_setup(void)
{
    if (!has_option(LEDGER_CALLS))
        return;
    keeps_paths = has_option(LEDGER_CALL_PATHS);
    arcs_init();
}

static uint64_t total_now(const struct thread *thread)
{
    return total_of(&thread->area->calls, thread->models->clock);
}

void calls_start(struct thread *thread, bool entered)
{
    struct thread_calls *own = &thread->area->calls;
    if (!has_option(LEDGER_CALLS))
        return;
    own->slab = thread_kept_counter(thread, 0);
    own->untimed = thread->untimed;
    own->stopped_at = thread->models->clock = 0;
    own->base = thread->guest.r[RSP] + LARGEST_FRAME / 16; /* its start-up code may pop a little */
    own->counting = entered && thread_is_counting(thread);
    push_bottom(own, own->base);
    enter_unasked(own, LEDGER_ARC_ROOT, own->base, thread->guest.rip, 0);
    own->counting = thread_is_counting(thread);
}

void calls_end(struct thread *thread)
{
    struct thread_calls *own = &thread->area->calls;
    for (size_t i = 0; own->top || (own->fibre_count && i < FIBRE_BUCKETS);) {
        if (own->top) {
            drop_all(own);
        } else if (own->fibres[i]) {
            own->top = own->fibres[i]->top;
            retire_fibre(own, &own->fibres[i]);
        } else {
            i++;
        }
    }
    own->handlers = 0;
}

void calls_suspend(struct thread *thread)
{
    if (thread->area->calls.top)
        close_all(&thread->area->calls, total_now(thread));
}

void calls_resume(struct thread *thread)
{
    if (thread->area->calls.top)
        open_all(&thread->area->calls, total_now(thread));
}

void calls_restart(struct thread *thread)
{
    if (!thread->area->calls.top)
        return;
    thread->area->calls.stopped_at = thread->models->clock = 0;
    calls_resume(thread);
}

void calls_enter_handler(struct thread *thread)
{
    struct thread_calls *own = &thread->area->calls;
    if (!own->top)
        return;
    push_bottom(own, thread->guest.r[RSP] + sizeof(uintptr_t));
    own->handlers++;
    enter_unasked(own, LEDGER_ARC_SIGNAL, thread->guest.r[RSP], thread->guest.rip,
                  total_now(thread));
}

void calls_leave_handler(struct thread *thread)
{
    if (thread->area->calls.top)
        pop_handler(&thread->area->calls, total_now(thread));
}

void calls_note_counting(struct thread *thread)
{
    struct thread_calls *own = &thread->area->calls;
    if (!own->top)
        return;
    own->stopped_at = thread->models->clock = total_now(thread);
    /* The function that starts a scope was called just before it did. */
    if (!own->counting && thread_is_counting(thread) &&
        own->top->slot == thread->area->guest.scope_rsp)
        own->slab[own->top->arc->counters + LEDGER_ARC_CALLS]++;
    own->counting = thread_is_counting(thread);
}
