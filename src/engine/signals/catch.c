/* The real signal handler. It may interrupt anything, so it takes no lock. */
#include <ucontext.h>

#include "engine/runtime/switch.h"
#include "engine/signals/signals.h"
#include "engine/space/access.h"
#include "engine/support/failure.h"
#include "engine/translator/stolen.h"

enum {
    TRAP_DEBUG = 1,
    TRAP_BREAKPOINT = 3,
    TRAP_OVERFLOW = 4
};

static const uint8_t context_slots[REGISTER_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

void registers_to_context(const struct registers *registers, greg_t *context)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        context[context_slots[i]] = (greg_t)registers->r[i];
    context[REG_EFL] = (greg_t)registers->flags;
    context[REG_RIP] = (greg_t)registers->rip;
}

void registers_from_context(struct registers *registers, const greg_t *context)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers->r[i] = context[context_slots[i]];
    registers->flags = context[REG_EFL];
    registers->rip = context[REG_RIP];
}

void signals_undo(struct thread *thread, const struct hazard *hazard)
{
    struct registers *guest = &thread->guest;
    const struct gs_area *area = thread->area;
    guest->r[RSP] += hazard->pushed;
    if (hazard->undo & UNDO_FLAGS) {
        uint64_t saved = (guest->r[RAX] >> 8 & 0xff) | (guest->r[RAX] & 1 ? FLAG_OVERFLOW : 0);
        guest->flags = (guest->flags & ~FLAGS_ARITHMETIC) | (saved & FLAGS_ARITHMETIC);
        guest->r[RAX] = area->flags_rax;
    }
    if (hazard->undo & UNDO_LOOKUP) {
        guest->r[RAX] = area->lookup_rax;
        guest->r[RCX] = area->lookup_rcx;
    }
    if (hazard->undo & UNDO_GS_SOURCE)
        guest->r[RSI] -= area->guest.gs_base;
    if (hazard->borrowed != NO_REGISTER)
        guest->r[hazard->borrowed] = area->borrowed;
    if (hazard->undo & UNDO_CLOCK)
        guest->r[CLOCK] = area->clock;
    if (hazard->undo & UNDO_ADVANCE)
        guest->r[CLOCK] -= hazard->counter;
    if (hazard->undo & UNDO_REPEAT) {
        uint64_t rounds = area->units - guest->r[RCX];
        thread->signals.repeated_rounds = hazard->narrow ? (uint32_t)rounds : rounds;
        *thread_counter(thread, hazard->counter) += thread->signals.repeated_rounds;
    }
}

static bool holds(const struct fragment *fragment, const struct hazard *hazard, uintptr_t host)
{
    uintptr_t offset = host - (uintptr_t)fragment->host;
    return offset >= hazard->from && offset < hazard->to;
}

static bool can_stop_at(struct place place, uintptr_t host)
{
    const struct fragment *fragment = place.fragment;
    for (unsigned i = 0; fragment && i < fragment->hazard_count; i++) {
        if ((fragment->hazards[i].undo & UNDO_AT_ONCE) &&
            holds(fragment, &fragment->hazards[i], host))
            return true;
    }
    return fragment && (uintptr_t)place_host(place) == host;
}

static void ask_for_attention(struct thread *thread, ucontext_t *context)
{
    thread->attention = true;
    *(uint64_t *)&context->uc_sigmask = ~ENGINE_SIGNALS;
}

/* Makes the thread go to the runtime, as if it stood just before the instruction at `place`. */
static void leave_cache(struct thread *thread, ucontext_t *context, struct place place)
{
    greg_t *host = context->uc_mcontext.gregs;
    registers_from_context(&thread->guest, host);
    thread->guest.flags &= ~FLAG_TRAP;
    for (unsigned i = 0; place.fragment && i < place.fragment->hazard_count; i++) {
        if (holds(place.fragment, &place.fragment->hazards[i], host[REG_RIP]))
            signals_undo(thread, &place.fragment->hazards[i]);
    }
    thread->signals.interrupted = place;
    thread->signals.stepping = false;
    ask_for_attention(thread, context);
    host[REG_RIP] = (greg_t)switch_leave_for_signal;
    host[REG_EFL] &= ~(FLAG_TRAP | FLAG_DIRECTION | FLAG_ALIGNMENT_CHECK);
}

/* A return through a twin that was never written has gone to address 0. */
static void mend_twins(const struct thread *thread, greg_t *host)
{
    uintptr_t miss = (uintptr_t)arena_first()->stray_landing;
    uintptr_t twin = area_base(thread->area) + (uint32_t)host[REG_RSP];
    uint64_t *page = (uint64_t *)align_down(twin, PAGE);
    for (size_t i = 0; twin % sizeof(*page) == 0 && i < PAGE / sizeof(*page); i++) {
        if (!page[i])
            page[i] = miss;
    }
    host[REG_RIP] = (greg_t)miss;
}

static bool is_within(uintptr_t address, const char *begin, const char *end)
{
    return address >= (uintptr_t)begin && address < (uintptr_t)end;
}

/* A signal is waiting: leaves the cache now if this is a clean point, or else steps on. In the
 * runtime there is nothing to do, since every way back to the cache looks for it. */
static void head_for_runtime(struct thread *thread, ucontext_t *context)
{
    greg_t *host = context->uc_mcontext.gregs;
    if (is_within(host[REG_RIP], switch_window_begin, switch_window_end))
        host[REG_RIP] = (greg_t)switch_window_restart;
    if (is_within(host[REG_RIP], switch_enter_begin, switch_enter_end + 1)) {
        registers_to_context(&thread->guest, host);
        host[REG_RIP] = (greg_t)thread->area->resume;
    }
    if (host[REG_RIP] == 0)
        mend_twins(thread, host);
    uintptr_t rip = host[REG_RIP];
    const struct arena *arena = arena_holding(rip);
    struct place place = arena ? arena_place_of(arena, rip) : (struct place){ 0 };
    if (can_stop_at(place, rip)) {
        leave_cache(thread, context, place);
        return;
    }
    thread->signals.stepping = arena || is_within(rip, switch_probe_return, switch_probe_end);
    host[REG_EFL] = (host[REG_EFL] & ~FLAG_TRAP) | (thread->signals.stepping ? FLAG_TRAP : 0);
}

static void note_fault(struct thread *thread, const siginfo_t *info, const greg_t *host)
{
    thread->signals.fault = (struct fault){ *info, host[REG_TRAPNO], host[REG_ERR], host[REG_CR2] };
}

static void catch_guest_fault(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    greg_t *host = context->uc_mcontext.gregs;
    uintptr_t rip = host[REG_RIP];
    greg_t trap = host[REG_TRAPNO];
    bool completed = trap == TRAP_DEBUG || trap == TRAP_BREAKPOINT || trap == TRAP_OVERFLOW;
    const struct arena *arena = arena_holding(rip);
    if (arena && rip >= (uintptr_t)arena->hot_end) {
        /* The kernel has moved a fault in a restartable sequence on to our abort stub. */
        const struct exit *abort = (const struct exit *)(rip - offsetof(struct exit, stub));
        note_fault(thread, info, host);
        leave_cache(thread, context, (struct place){ 0 });
        signals_undo(thread, &(struct hazard){ .undo = abort->undo, .borrowed = abort->borrowed });
        thread->signals.interrupted = exit_place(abort);
        return;
    }
    struct place place = arena ? arena_place_of(arena, rip - completed) : (struct place){ 0 };
    if (!place.fragment)
        engine_fail("the engine itself has crashed", REMEDY_REPORT, 0);
    if (completed || !place.fragment->dead || (uintptr_t)place_host(place) != rip)
        note_fault(thread, info, host);
    leave_cache(thread, context, completed ? (struct place){ 0 } : place);
    thread->last_position = place_position(place);
    thread->guest.rip = place_guest((struct place){ place.fragment, place.index + completed });
    if ((uintptr_t)info->si_addr == rip && (info->si_signo != SIGSEGV && info->si_signo != SIGBUS))
        thread->signals.fault.info.si_addr = (void *)thread->guest.rip;
}

static bool is_synchronous(const siginfo_t *info)
{
    if (info->si_signo == SIGTRAP) /* perf's breakpoints may fire anywhere */
        return info->si_code == SI_KERNEL || info->si_code == TRAP_BRKPT ||
               info->si_code == TRAP_TRACE;
    return (SIGNAL_BIT(info->si_signo) & ENGINE_SIGNALS) && info->si_code > 0 &&
           !(info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO);
}

static void catch_sent(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    struct thread_signals *signals = &thread->signals;
    uint64_t bit = SIGNAL_BIT(info->si_signo);
    if (!(signals->pending & bit)) {
        signals->caught[info->si_signo] = *info;
        signals->pending |= bit;
    } else if (!(bit & ENGINE_SIGNALS)) {
        signals_requeue(info);
    }
    if (bit & ENGINE_SIGNALS & signals->blocked)
        return;
    ask_for_attention(thread, context);
    head_for_runtime(thread, context);
}

void signals_catch(int number, siginfo_t *info, void *raw_context)
{
    struct thread *thread = thread_current();
    ucontext_t *context = raw_context;
    greg_t *host = context->uc_mcontext.gregs;
    uintptr_t rip = host[REG_RIP];
    bool stepped = number == SIGTRAP && info->si_code == TRAP_TRACE;
    /* A program may send itself a signal that claims to be a fault. */
    if (!is_synchronous(info) || (rip == (uintptr_t)switch_window_end && !stepped))
        catch_sent(thread, info, context);
    else if (stepped
                 ? thread->signals.stepping
                 : rip == (uintptr_t)switch_enter_end || rip == (uintptr_t)switch_probe_stopped ||
                       rip == (uintptr_t)switch_event_stopped)
        head_for_runtime(thread, context);
    else if (stepped)
        engine_fail("the program sets the trap flag, and the engine cannot single-step it",
                    "measure this program with hardware counters", 0);
    else if (is_within(rip, guest_copy_access, guest_copy_fault))
        host[REG_RIP] = (greg_t)guest_copy_fault;
    else if (rip == 0 && predict_returns)
        mend_twins(thread, host);
    else
        catch_guest_fault(thread, info, context);
}
