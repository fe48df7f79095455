#include "engine/runtime/traps.h"

#include "engine/journal/shared.h"
#include "engine/model/counters.h"
#include "engine/model/objects.h"
#include "engine/runtime/allocations.h"

static bool moves_bytes(long number)
{
    switch (number) {
    case SYS_read:
    case SYS_write:
    case SYS_pread64 ... SYS_writev:
    case SYS_preadv ... SYS_pwritev:
    case SYS_preadv2 ... SYS_pwritev2:
    case SYS_sendto ... SYS_recvmsg:
        return true;
    default:
        return false;
    }
}

static uint32_t with_callers(struct thread *thread, uint32_t number)
{
    const struct object *callers =
        number >> LEDGER_SYSCALL_NUMBER_BITS ? NULL : callers_object(thread);
    return callers
               ? LEDGER_SYSCALL_HAS_CALLERS | callers->number << LEDGER_SYSCALL_NUMBER_BITS | number
               : number & ~LEDGER_SYSCALL_HAS_CALLERS;
}

struct syscall_watch traps_before_syscall(struct thread *thread, long number)
{
    if (!has_option(LEDGER_WATCH_TRAPS))
        return (struct syscall_watch){ 0 };
    uint32_t first = counters_for(LEDGER_SYSCALL, thread->last_position,
                                  with_callers(thread, number), LEDGER_SYSCALL_COUNTERS);
    struct syscall_watch watch = { thread_counter(thread, first), .usage = thread_usage(),
                                   .moves_bytes = moves_bytes(number) };
    watch.counters[LEDGER_SYSCALL_CALLS]++;
    traps_start_clock(&watch);
    return watch;
}

void traps_start_clock(struct syscall_watch *watch)
{
    watch->started = watch->counters ? monotonic_ns() : 0;
}

void traps_stop_clock(struct syscall_watch *watch)
{
    watch->ended = watch->counters ? monotonic_ns() : 0;
}

void traps_after_syscall(const struct thread *thread, const struct syscall_watch *watch,
                         long result, bool restarts, uintptr_t buffer)
{
    if (!watch->counters)
        return;
    watch->counters[LEDGER_SYSCALL_NS] += (watch->ended ?: monotonic_ns()) - watch->started;
    struct usage now = thread_usage();
    watch->counters[LEDGER_SYSCALL_CALLS] -= restarts;
    watch->counters[LEDGER_SYSCALL_ERRORS] += !restarts && sys_failed(result);
    watch->counters[LEDGER_SYSCALL_SWITCHES] += now.switches - watch->usage.switches;
    watch->counters[LEDGER_SYSCALL_BYTES] +=
        watch->moves_bytes && !restarts && result > 0 ? result : 0;
    if (buffer && has_model_part(LEDGER_MODEL_FAULTS))
        faults_charge(thread->models, thread->last_position, buffer, watch->usage, now);
}

void traps_note_signal(const struct thread *thread, int number)
{
    if (has_option(LEDGER_WATCH_TRAPS))
        ++*thread_counter(thread, counters_for(LEDGER_SIGNAL, thread->last_position, number, 1));
}
