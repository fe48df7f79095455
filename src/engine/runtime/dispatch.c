/* Serves each exit from translated code. */
#include "engine/runtime/dispatch.h"

#include <sys/mman.h>

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/kernel/syscalls.h"
#include "engine/model/model.h"
#include "engine/runtime/allocations.h"
#include "engine/runtime/banks.h"
#include "engine/runtime/cpuid.h"
#include "engine/runtime/fp_watch.h"
#include "engine/runtime/models.h"
#include "engine/runtime/random.h"
#include "engine/runtime/regions.h"
#include "engine/runtime/scope.h"
#include "engine/runtime/switch.h"
#include "engine/signals/signals.h"
#include "engine/space/access.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/lock.h"
#include "engine/translator/link.h"
#include "engine/translator/lookup.h"
#include "engine/translator/rseq.h"
#include "engine/translator/translate.h"

enum {
    TRAP_PAGE_FAULT = 14,
    TRAP_SIMD = 19
};
enum {
    PAGE_PRESENT = 1,
    PAGE_WRITE = 2,
    PAGE_USER = 4,
    PAGE_FETCH = 16
};

uint8_t *dispatch(struct thread *thread)
{
    signals_deliver(thread);
    models_leave_runtime(thread);
    uint64_t *r = thread->guest.r;
    thread->area->lookup_rax = r[RAX];
    thread->area->lookup_rcx = r[RCX];
    r[RAX] = thread->guest.rip;
    return lookup_first_pad(ARRIVAL_LOOKUP_JUMP, thread->guest.rip);
}

/* Adds what translated code has run, but not yet put on the clock of LEDGER_CALLS. */
static void advance_clock(struct thread *thread, int64_t instructions)
{
    if (has_option(LEDGER_CALLS))
        thread->models->clock += instructions;
}

static int64_t unclocked_at(struct place place)
{
    return place.fragment->points[place.index].unclocked;
}

void depart(struct thread *thread, struct place place)
{
    ENGINE_LOCKED;
    advance_clock(thread, unclocked_at(place));
    thread->last_position = place_position(place);
    thread->guest.rip = place_guest(place);
    ++*thread_counter(thread, place_departure_counter(place));
}

/* The guest has branched to thread->guest.rip, where nothing can run. Needs the lock. */
static void raise_fetch_fault(struct thread *thread)
{
    uintptr_t address = thread->guest.rip;
    const struct zone *zone = zone_at(address);
    if (zone) /* only the end of the instruction is missing */
        address = zone->end;
    const struct mapping *mapped = space_find(address);
    if (mapped && (mapped->protection & PROT_EXEC)) /* past the end of its file */
        signals_raise_fault(thread, SIGBUS, BUS_ADRERR, address);
    else
        signals_raise_fault(thread, SIGSEGV, mapped ? SEGV_ACCERR : SEGV_MAPERR, address);
    thread->signals.fault.trap = TRAP_PAGE_FAULT;
    thread->signals.fault.error = PAGE_FETCH | PAGE_USER | (mapped ? PAGE_PRESENT : 0);
}

/* Does what the code before a target would have done, for a branch that goes without it. */
static void finish_branch(struct thread *thread, struct exit *exit)
{
    uint64_t *rsp = &thread->guest.r[RSP];
    if (exit->arrival == ARRIVAL_CALL || exit->arrival == ARRIVAL_LOOKUP_CALL) {
        *rsp += sizeof(uint64_t);
        *(uint64_t *)(area_base(thread->area) + (uint32_t)*rsp) = ((uint64_t *)*rsp)[-1];
    } else if (exit->arrival == ARRIVAL_TAKEN) {
        if (!exit->operand)
            exit->operand =
                journal_counter(LEDGER_TAKEN, place_position(exit_place(exit)), LEDGER_NONE) + 1;
        ++*thread_counter(thread, exit->operand - 1);
    }
}

/* The kernel does not abort a restartable sequence for a wait inside a system call. */
static void abandon_rseq(const struct thread *thread)
{
    static const uint64_t none;
    if (rseq_in_use && thread->area->guest.rseq_cs != &thread->no_rseq_cs)
        guest_copy(thread->area->guest.rseq_cs, &none, sizeof(none));
}

/* Each returns where to enter the cache, or NULL to dispatch. */
typedef uint8_t *exit_handler(struct thread *thread, struct exit *exit);

static uint8_t *on_link(struct thread *thread, struct exit *exit)
{
    ENGINE_LOCKED;
    thread->guest.rip = exit->target;
    uint8_t *host = translate_exit(exit);
    abandon_rseq(thread);
    if (!host)
        finish_branch(thread, exit);
    return host;
}

static uint8_t *on_lookup_miss(struct thread *thread, struct exit *exit)
{
    ENGINE_LOCKED;
    thread->guest.rip = thread->guest.r[RAX];
    uint8_t *pad = translate_lookup(exit->arrival, thread->guest.rip);
    abandon_rseq(thread);
    if (pad)
        return pad;
    thread->guest.r[RAX] = thread->area->lookup_rax;
    thread->guest.r[RCX] = thread->area->lookup_rcx;
    finish_branch(thread, exit);
    raise_fetch_fault(thread);
    return NULL;
}

static uint8_t *on_syscall(struct thread *thread, struct exit *exit)
{
    thread->guest.rip = place_guest((struct place){ exit->fragment, exit->index + 1 });
    models_settle(thread);
    thread->last_position = place_position(exit_place(exit));
    if (syscall_perform(thread))
        return NULL;
    advance_clock(thread, -unclocked_at(exit_place(exit)) - 1);
    depart(thread, exit_place(exit));
    return NULL;
}

static uint8_t *on_marker(struct thread *thread, struct exit *exit)
{
    thread->guest.rip = place_guest((struct place){ exit->fragment, exit->index + 1 });
    regions_handle_marker(thread, exit->operand);
    return NULL;
}

static uint8_t *on_stale(struct thread *thread, struct exit *exit)
{
    depart(thread, exit_place(exit));
    ENGINE_LOCKED;
    zone_handle_stale(exit->fragment);
    return NULL;
}

static uint8_t *on_rseq_abort(struct thread *thread, struct exit *exit)
{
    depart(thread, exit_place(exit));
    thread->guest.rip = rseq_section_at(exit->fragment->zone, thread->guest.rip)->abort;
    return NULL;
}

static uint8_t *on_unsupported(struct thread *thread, struct exit *exit)
{
    thread->guest.rip = place_guest(exit_place(exit));
    engine_fail(
        "the engine cannot run far branches, iret, sysenter, loads of GS, or rep, movabs and "
        "gather through GS",
        "measure this program with hardware counters", 0);
}

static uint8_t *on_scope_enter(struct thread *thread, struct exit *exit)
{
    thread->guest.rip = place_guest(exit_place(exit));
    scope_enter(thread, thread->guest.r[RSP]);
    return NULL;
}

static uint8_t *on_scope_leave(struct thread *thread, struct exit *exit)
{
    /* A signal handler's stack may lie higher without the scope's frame being gone. */
    if (!signals_on_alternate_stack(thread, thread->guest.r[RSP]) ||
        signals_on_alternate_stack(thread, thread->area->guest.scope_rsp))
        scope_leave(thread);
    return exit_resume(exit);
}

static uint8_t *on_main(struct thread *thread, struct exit *exit)
{
    if (thread->phase != LEDGER_PHASE_STARTUP)
        return exit_resume(exit);
    depart(thread, exit_place(exit));
    banks_renew(thread, LEDGER_PHASE_PROGRAM, NULL);
    return NULL;
}

static uint8_t *on_allocator(struct thread *thread, struct exit *exit)
{
    models_settle(thread); /* before any block changes hands */
    allocator_entered(thread, exit->operand);
    return exit_resume(exit);
}

static uint8_t *on_frame_return(struct thread *thread, struct exit *exit)
{
    (void)exit;
    thread->guest.rip = *(const uintptr_t *)thread->guest.r[RSP];
    thread->guest.r[RSP] += sizeof(uintptr_t);
    models_settle(thread);
    frame_returned(thread);
    return NULL;
}

static uint8_t *on_repeating(struct thread *thread, struct exit *exit)
{
    models_begin_repeat(thread, exit->operand ? UINT32_MAX : UINT64_MAX);
    return exit_resume(exit);
}

static uint8_t *on_repeated(struct thread *thread, struct exit *exit)
{
    uint64_t rounds = thread->area->units - thread->guest.r[RCX];
    models_finish_repeat(thread, exit->operand ? (uint32_t)rounds : rounds);
    return exit_resume(exit);
}

/* Lisp returns a flag, and moves its return addresses about. So no twin may lead to a landing that
 * would lose the flags before it found that the return was meant for another. */
static uint8_t *on_flags_awaited(struct thread *thread, struct exit *exit)
{
    (void)thread;
    ENGINE_LOCKED;
    if (!returns_carry_flags) {
        returns_carry_flags = true;
        zones_discard(0, UINTPTR_MAX);
        threads_forget_twins();
    }
    return exit_resume(exit);
}

static uint8_t *on_helper(struct thread *thread, struct exit *exit)
{
    switch (exit->kind) {
    case EXIT_CPUID:
        cpuid_emulate(&thread->guest);
        break;
    case EXIT_XGETBV:
        cpuid_filter_xgetbv(&thread->guest);
        break;
    case EXIT_RANDOM:
        random_replace_register(thread, exit->operand & 0xff, exit->operand >> 8);
        break;
    case EXIT_CLOCK:
        ledger_observe(LEDGER_SAW_CLOCK);
        break;
    case EXIT_REVEAL_MXCSR:
        fp_reveal(thread);
        break;
    case EXIT_CONCEAL_MXCSR:
        fp_conceal(thread);
        break;
    case EXIT_WATCH_BEGIN:
        fp_watch_begin(thread);
        break;
    default:
        fp_watch_end(thread, exit->target, exit->operand);
    }
    return exit_resume(exit);
}

static exit_handler *const handlers[] = {
    [EXIT_LINK] = on_link,
    [EXIT_LOOKUP_MISS] = on_lookup_miss,
    [EXIT_SYSCALL] = on_syscall,
    [EXIT_STALE] = on_stale,
    [EXIT_RSEQ_ABORT] = on_rseq_abort,
    [EXIT_UNSUPPORTED] = on_unsupported,
    [EXIT_SCOPE_ENTER] = on_scope_enter,
    [EXIT_SCOPE_LEAVE] = on_scope_leave,
    [EXIT_MARKER] = on_marker,
    [EXIT_MAIN] = on_main,
    [EXIT_ALLOCATOR] = on_allocator,
    [EXIT_FRAME_RETURN] = on_frame_return,
    [EXIT_REPEATING] = on_repeating,
    [EXIT_REPEATED] = on_repeated,
    [EXIT_FLAGS_AWAITED] = on_flags_awaited,
};

uint8_t *runtime_handle_exit(struct thread *thread)
{
    struct exit *exit = arena_exit(thread->area->exit_arena, thread->area->exit_offset);
    if (exit->kind >= LENGTH_OF(handlers))
        return on_helper(thread, exit);
    if (exit->undo)
        signals_undo(thread, &(struct hazard){ .undo = exit->undo, .borrowed = exit->borrowed });
    models_enter_runtime(thread);
    uint8_t *host = handlers[exit->kind](thread, exit);
    if (!host)
        return dispatch(thread);
    models_leave_runtime(thread);
    return host;
}

/* Whether a fault came from the engine's own doing, and is now seen to. */
static bool absorb_fault(struct thread *thread, const struct fault *fault, struct place place)
{
    if (fault->trap == TRAP_SIMD)
        return fp_watch_site(thread, place);
    if (fault->trap != TRAP_PAGE_FAULT || !(fault->error & PAGE_WRITE) ||
        fault->info.si_signo != SIGSEGV || fault->info.si_code != SEGV_ACCERR)
        return false;
    if (models_absorb_fault(thread, fault->address))
        return true;
    /* Another thread may have lifted the guard already, so go by what the guest may do. */
    ENGINE_LOCKED;
    const struct mapping *mapping = space_find(fault->address);
    if (!mapping || (~mapping->protection & (PROT_WRITE | PROT_EXEC)))
        return false;
    zones_unguard(fault->address, fault->address + 1);
    return true;
}

uint8_t *runtime_handle_signal(struct thread *thread)
{
    struct place place = thread->signals.interrupted;
    struct fault *fault = &thread->signals.fault;
    models_enter_runtime(thread);
    models_finish_repeat(thread, thread->signals.repeated_rounds);
    models_settle(thread);
    thread->signals.repeated_rounds = 0;
    if (place.fragment) {
        depart(thread, place);
        if (fault->info.si_signo && absorb_fault(thread, fault, place))
            fault->info.si_signo = 0;
        const struct rseq_section *section =
            rseq_section_at(place.fragment->zone, thread->guest.rip);
        if (section && thread->area->guest.rseq_cs != &thread->no_rseq_cs)
            thread->guest.rip = section->abort;
    }
    if (thread->area->guest.revealed)
        fp_conceal(thread);
    return dispatch(thread);
}
