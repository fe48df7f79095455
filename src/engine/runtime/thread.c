/* The mapping of a thread's own bank goes on with the runtime's stack, the signal handler's stack,
 * and struct thread. */
#include "engine/runtime/thread.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/runtime/banks.h"
#include "engine/runtime/calls.h"
#include "engine/runtime/scope.h"
#include "engine/runtime/switch.h"
#include "engine/support/failure.h"
#include "engine/support/text.h"

#define RUNTIME_STACK (96 * KIB)
#define SIGNAL_STACK (32 * KIB)
#define THREAD_PART (RUNTIME_STACK + SIGNAL_STACK + align_up(sizeof(struct thread), PAGE))

static struct thread *all_threads, *idle_threads;

int process_ledger(struct process *process)
{
    if (process->ledger_descriptor < 0) {
        char path[2 * TEXT_NUMBER_SIZE];
        text_number(path, "/proc/", ledger->settings.command_pid);
        text_number(path + strlen(path), "/fd/", ledger->command_descriptor);
        long descriptor = sys(SYS_open, path, O_RDWR);
        if (descriptor < 0)
            engine_fail("the program has left no file descriptor for the engine",
                        "raise the limit on open files (ulimit -n)", (int)-descriptor);
        process->ledger_descriptor = (int)descriptor;
    }
    return process->ledger_descriptor;
}

static struct thread *thread_map(struct process *process)
{
    struct bank bank;
    if (!bank_map(&bank, process, THREAD_PART))
        return NULL;
    uintptr_t stack_top = bank_end(&bank) + RUNTIME_STACK;
    struct thread *thread = (struct thread *)(stack_top + SIGNAL_STACK);
    thread->stack_top = stack_top;
    thread->own_bank = bank;
    thread->next = all_threads;
    return all_threads = thread;
}

static struct thread *take_idle(void)
{
    for (struct thread **link = &idle_threads; *link; link = &(*link)->next_idle) {
        struct thread *thread = *link;
        if (!thread->busy) {
            *link = thread->next_idle;
            return thread;
        }
    }
    return NULL;
}

struct thread *thread_create(struct process *process)
{
    struct thread *thread = take_idle();
    if (!thread && !(thread = thread_map(process)))
        return NULL;
    thread->busy = 1;
    thread->attention = 0;
    thread->process = process;
    thread->serial = thread->last_position = LEDGER_NONE;
    thread->watched_flags = 0;
    thread->no_rseq_cs = 1;
    memset(&thread->signals, 0, offsetof(struct thread_signals, caught));
    thread->signals.alternate_stack.ss_flags = SS_DISABLE;
    *thread->own_bank.area = (struct gs_area){
        thread,
        .stack_top = thread->stack_top,
        .probe_routine = switch_probe,
        .calls = thread->area ? thread->area->calls : (struct thread_calls){ 0 }, /* its spares */
        .guest = { .scope_wanted = has_option(LEDGER_SCOPED),
                   .scope_rsp = SCOPE_FOREVER,
                   .rseq_cs = &thread->no_rseq_cs },
    };
    memcpy(thread->own_bank.area->event_routines, switch_events, sizeof(switch_events));
    thread->allocations = (struct allocations){ 0 };
    thread->regions = (struct thread_regions){ 0 };
    banks_reset(thread);
    return thread;
}

void thread_attach(struct thread *thread)
{
    cpu_set_gs_base(area_base(thread->area));
    stack_t stack = { .ss_sp = (void *)thread->stack_top, .ss_size = SIGNAL_STACK };
    sys(SYS_sigaltstack, &stack, NULL);
}

void thread_note_name(struct thread *thread)
{
    char name[LEDGER_NAME_SIZE] = "";
    sys(SYS_prctl, PR_GET_NAME, name);
    if (text_equal(name, thread->name))
        return;
    memcpy(thread->name, name, sizeof(name));
    journal_thread_name(thread->serial, name);
}

void thread_retire(struct thread *thread)
{
    calls_end(thread);
    banks_close(thread);
    thread->next_idle = idle_threads;
    idle_threads = thread;
}

void threads_forget_twins(void)
{
    for (const struct thread *thread = all_threads; thread; thread = thread->next) {
        for (const struct bank *bank = &thread->own_bank; bank; bank = bank->next)
            sys(SYS_madvise, area_base(bank->area), WINDOW_SIZE, MADV_DONTNEED);
    }
}

void thread_survive_fork(struct thread *thread)
{
    for (struct thread *other = all_threads, *next; other; other = next) {
        next = other->next;
        if (other != thread) {
            banks_drop_others(other);
            bank_unmap(other->own_bank, THREAD_PART);
        }
    }
    all_threads = thread;
    idle_threads = thread->next = NULL;
    banks_survive_fork(thread);
}
