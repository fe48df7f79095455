/* A frame is known by the slot of its return address, and is gone once rsp is above that. So
 * longjmp and exceptions need no help, and a load of rsp from afar is a change of fibre. */
#include "engine/runtime/calls.h"

#include "engine/journal/shared.h"
#include "engine/model/arcs.h"
#include "engine/model/counters.h"
#include "engine/model/model.h"
#include "engine/runtime/fibres.h"
#include "engine/signals/signals.h"
#include "engine/space/access.h"
#include "engine/support/memory.h"

#define LARGEST_FRAME (64 * KIB)

enum {
    FRAME_BATCH = 64,
    START_SLACK = 512 /* start-up code may pop a little */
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

static void drop_stack(struct thread_calls *own, struct call_frame *top)
{
    if (!top)
        return;
    struct call_frame *last = top;
    while (last->inner)
        last = last->inner;
    last->inner = own->spare;
    own->spare = outermost(top);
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

static void push_bottom(struct thread_calls *own, uintptr_t base)
{
    push(own, NEVER_POPPED, own->top ? own->top->arc : NULL)->base = base;
}

static void close_all(const struct thread_calls *own, uint64_t total)
{
    for (const struct call_frame *frame = own->top; frame; frame = frame->outer) {
        if (!frame_is_bottom(frame))
            close_frame(frame, total);
    }
}

static void open_all(struct thread_calls *own, uint64_t total)
{
    for (struct call_frame *frame = outermost(own->top); frame != own->top->inner;
         frame = frame->inner) {
        if (!frame_is_bottom(frame))
            open_frame(own, frame, total);
    }
}

static void leave_fibre(struct thread_calls *own, uint64_t total)
{
    struct fibre left = { own->top, own->base };
    close_all(own, total);
    drop_stack(own, frame_is_bottom(left.top) ? left.top : fibres_park(left).top);
}

/* Without frames, `next` is a new one. */
static void enter_fibre(struct thread_calls *own, struct fibre next, uintptr_t rsp, uint64_t total)
{
    own->top = next.top;
    own->base = next.top ? next.base : rsp + sizeof(rsp);
    if (!own->top)
        push_bottom(own, own->base);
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
        while (!frame_is_bottom(bottom))
            bottom = bottom->outer;
        if (!bottom->outer ||
            (rsp <= bottom->base && signals_on_alternate_stack(thread, rsp) ==
                                        signals_on_alternate_stack(thread, bottom->base)))
            return;
        pop_handler(own, total);
    }
}

/* Compilers load rsp only from their own frames, and then to raise it. */
static bool was_lowered_from_afar(struct thread_calls *own, uintptr_t rsp)
{
    bool lowered = own->rsp_after < own->rsp_before && rsp - own->rsp_after + PAGE < 2 * PAGE;
    own->rsp_before = 0;
    return lowered;
}

/* Whether rsp has left the current stack. It may be up to `reach` below the top frame. */
static bool is_elsewhere(struct thread_calls *own, uintptr_t rsp, uintptr_t reach)
{
    uintptr_t lowest = frame_is_bottom(own->top) ? own->top->base : own->top->slot;
    return was_lowered_from_afar(own, rsp) || (rsp < lowest && lowest - rsp > reach) ||
           (rsp > own->base && !own->handlers);
}

static void enter_root(struct thread_calls *own, uintptr_t callee, bool is_a_call, uint64_t total)
{
    const struct arc *arc =
        arc_obtain(LEDGER_ARC_ROOT, LEDGER_NONE, context_of(own, LEDGER_NONE), callee);
    own->slab[arc->counters + LEDGER_ARC_CALLS] += own->counting && is_a_call;
    open_frame(own, push(own, own->base, arc), total);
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
    if (!frame_is_bottom(own->top) && own->top->arc->callee == callee)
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

/* The function that changes stacks goes on there, as Go's mcall does. */
void calls_serve_far_call(uintptr_t rsp, uint64_t clock)
{
    struct thread *thread = thread_current();
    struct thread_calls *own = &thread->area->calls;
    uint64_t total = total_of(own, clock);
    const struct arc *running = own->top->arc;
    leave_handlers(thread, own, rsp, total);
    if (!is_elsewhere(own, rsp, UINTPTR_MAX))
        return;
    leave_fibre(own, total);
    enter_fibre(own, (struct fibre){ 0 }, rsp, total);
    if (running)
        enter_root(own, running->callee, false, total);
}

/* Control goes to `target`, as if by a return through `slot`. */
struct far_branch {
    uintptr_t rsp, slot, target;
    uintptr_t reach; /* as for is_elsewhere */
    bool may_unwind; /* it may drop frames of the fibre that it goes to, as longjmp does */
};

static void follow_far_branch(struct far_branch branch, uint64_t clock)
{
    struct thread *thread = thread_current();
    struct thread_calls *own = &thread->area->calls;
    uint64_t total = total_of(own, clock);
    struct fibre next = { 0 };
    leave_handlers(thread, own, branch.rsp, total);
    bool elsewhere = is_elsewhere(own, branch.rsp, branch.reach);
    if (!elsewhere && own->top->slot != branch.slot) /* a fibre's stack may lie within this one */
        next = fibres_take_in_place(branch.rsp);
    if (elsewhere || next.top)
        leave_fibre(own, total);
    if (elsewhere)
        next = fibres_take_resumed(branch.rsp, branch.slot, branch.target);
    if (elsewhere && !next.top && branch.may_unwind)
        next = fibres_take_holding(branch.rsp);
    if (elsewhere || next.top)
        enter_fibre(own, next, branch.rsp, total);
    if (elsewhere && !next.top)
        enter_root(own, branch.target, true, total);
    pop_below(own, branch.slot + 1, total);
}

void calls_serve_far_jump(uintptr_t rsp, uint64_t clock, struct call_event *event, uintptr_t rax)
{
    const struct thread_calls *own = &thread_current()->area->calls;
    bool from_afar = own->rsp_before && own->rsp_after == rsp;
    follow_far_branch((struct far_branch){ rsp, rsp - sizeof(rsp),
                                           event->target ? event->target : rax, LARGEST_FRAME,
                                           !from_afar },
                      clock);
}

void calls_serve_far_return(uintptr_t rsp, uint64_t clock)
{
    uintptr_t target = 0;
    guest_read_word(&target, rsp);
    follow_far_branch((struct far_branch){ rsp, rsp, target, 0, true }, clock);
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
    own->base = thread->guest.r[RSP] + START_SLACK;
    own->counting = thread_is_counting(thread);
    push_bottom(own, own->base);
    enter_root(own, thread->guest.rip, entered, 0);
}

void calls_end(struct thread *thread)
{
    struct thread_calls *own = &thread->area->calls;
    drop_stack(own, own->top);
    own->top = NULL;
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
    const struct arc *arc =
        arc_obtain(LEDGER_ARC_SIGNAL, LEDGER_NONE, context_of(own, LEDGER_NONE), thread->guest.rip);
    enter(own, thread->guest.r[RSP], arc, total_now(thread));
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
