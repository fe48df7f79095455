/* New threads and processes, and their ends. The guest's flags go to the kernel as they are, so
 * that thread ids, futexes and robust lists stay the kernel's business. */
#include <linux/sched.h>
#include <sys/wait.h>

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/kernel/calls.h"
#include "engine/model/sharing.h"
#include "engine/runtime/banks.h"
#include "engine/runtime/calls.h"
#include "engine/runtime/dispatch.h"
#include "engine/runtime/models.h"
#include "engine/runtime/random.h"
#include "engine/runtime/regions.h"
#include "engine/runtime/scope.h"
#include "engine/signals/signals.h"
#include "engine/support/lock.h"
#include "engine/support/memory.h"

static bool read_request(const struct call *call, struct birth *ret)
{
    struct clone_args given = { 0 };
    if (call->number == SYS_clone3 && !guest_read(&given, call->arguments[0], CLONE_ARGS_SIZE_VER0))
        return false;
    if (call->number == SYS_clone)
        given = (struct clone_args){ (uint32_t)call->arguments[0], .stack = call->arguments[1] };
    if (call->number == SYS_vfork)
        given.flags = CLONE_VM | CLONE_VFORK;
    *ret = (struct birth){ .flags = given.flags, .has_stack = given.stack };
    return true;
}

/* The process to be, still with its parent's actions. */
static struct process new_process(struct process *parent)
{
    struct process process = *parent;
    process.ledger_descriptor = process_ledger(parent);
    process.serial = ledger_new_process_serial();
    process.entry = ledger_map_process(process.ledger_descriptor, process.serial);
    process.entry->parent = parent->serial;
    process.random_state = random_next(parent);
    return process;
}

static void own_process(struct thread *thread, struct process process, bool shares_actions)
{
    if (!shares_actions) {
        thread->own_actions = *process.actions;
        process.actions = &thread->own_actions;
    }
    thread->own_process = process;
    thread->process = &thread->own_process;
}

/* The first steps of any child. Releases the lock. */
static uint8_t *start_child(struct thread *thread, uintptr_t rsp)
{
    const struct birth *birth = &thread->birth;
    int32_t unknown = 0;
    if (!(birth->flags & CLONE_THREAD)) /* its parent may be killed before it can say */
        atomic_compare_exchange_strong(&thread->process->entry->pid, &unknown,
                                       (int32_t)sys(SYS_getpid));
    if (birth->flags & CLONE_CLEAR_SIGHAND)
        signals_reset_handlers(thread->process);
    banks_open(thread, birth->flags & CLONE_THREAD ? LEDGER_PHASE_PROGRAM : thread->phase);
    engine_unlock();
    thread->guest.r[RAX] = 0;
    if (birth->has_stack)
        thread->stack_base = thread->guest.r[RSP] = rsp;
    if (birth->has_stack || (birth->flags & CLONE_VM)) {
        thread->area->guest.scope_wanted = !birth->in_scope;
        thread->area->guest.scope_rsp = SCOPE_FOREVER;
        calls_end(thread);
        calls_start(thread, false);
    } else {
        calls_restart(thread);
    }
    regions_reopen(thread);
    banks_select(thread);
    signals_release(thread);
    return dispatch(thread);
}

static uint8_t *begin_forked(struct thread *thread, uintptr_t rsp)
{
    ledger_unmap(thread->process->entry, sizeof(struct ledger_process));
    own_process(thread, thread->birth.process, false);
    journal_start(thread->process->ledger_descriptor, thread->process->serial);
    thread_survive_fork(thread);
    thread->signals.pending = 0;
    return start_child(thread, rsp);
}

static uint8_t *begin_sharing(struct thread *thread, uintptr_t rsp)
{
    thread_attach(thread);
    engine_lock();
    return start_child(thread, rsp);
}

/* The lock is held across the fork, so that the child copies no half-made change. */
static long fork_process(struct call *call, struct birth birth)
{
    ENGINE_LOCKED;
    struct thread *thread = call->thread;
    birth.process = new_process(thread->process);
    thread->birth = birth;
    models_note_fork(thread);
    long result = TIMED(call, switch_clone(thread, call->number, call->arguments, begin_forked));
    if (result > 0)
        birth.process.entry->pid = (int32_t)result;
    ledger_unmap(birth.process.entry, sizeof(struct ledger_process));
    return result;
}

static struct thread *prepare_sharing(struct thread *parent, struct birth birth)
{
    ENGINE_LOCKED;
    struct thread *child = thread_create(parent->process);
    if (!child)
        return NULL;
    if (!(birth.flags & CLONE_THREAD))
        own_process(child, new_process(parent->process), birth.flags & CLONE_SIGHAND);
    child->birth = birth;
    child->guest = parent->guest;
    child->phase = parent->phase;
    child->stack_base = parent->stack_base;
    sharing_has_threads |= (birth.flags & CLONE_THREAD) != 0;
    child->area->guest.gs_base = parent->area->guest.gs_base;
    child->area->guest.hidden_masks = parent->area->guest.hidden_masks;
    child->signals.blocked = parent->signals.blocked;
    if (birth.flags & CLONE_VFORK)
        child->signals.alternate_stack = parent->signals.alternate_stack;
    return child;
}

static long share_memory(struct call *call, struct birth birth)
{
    struct thread *child = prepare_sharing(call->thread, birth);
    if (!child)
        return -EAGAIN;
    long result = TIMED(call, switch_clone(child, call->number, call->arguments, begin_sharing));
    bool is_process = !(birth.flags & CLONE_THREAD);
    if (result > 0 && is_process)
        child->process->entry->pid = (int32_t)result;
    if (result > 0 && !(is_process && (birth.flags & CLONE_VFORK)))
        return result;
    /* It never started, or has left our memory by exec or exit. */
    ENGINE_LOCKED;
    if (is_process)
        ledger_unmap(child->process->entry, sizeof(struct ledger_process));
    if (child->exec_buffer)
        memory_unmap(child->exec_buffer, child->exec_buffer_size);
    child->exec_buffer = NULL;
    child->busy = 0;
    thread_retire(child);
    return result;
}

long call_clone(struct call *call)
{
    struct thread *thread = call->thread;
    struct birth birth;
    if (!read_request(call, &birth))
        return call->arguments[1] < CLONE_ARGS_SIZE_VER0 ? -EINVAL : -EFAULT;
    if (!signals_hold(thread))
        return SYSCALL_RESTART;
    birth.in_scope = scope_is_active(thread);
    long result = birth.flags & CLONE_VM ? share_memory(call, birth) : fork_process(call, birth);
    if (!thread->attention)
        signals_release(thread);
    return result;
}

long call_exit(struct call *call)
{
    struct thread *thread = call->thread;
    if (!signals_hold(thread))
        return SYSCALL_RESTART;
    regions_abandon(thread);
    engine_lock();
    thread_note_name(thread);
    /* The first thread holds its process's state, which the others still use. */
    if (thread->process != &thread->own_process)
        thread_retire(thread);
    engine_unlock();
    signals_set_real_mask(UINT64_MAX);
    switch_exit_thread(thread, call->arguments[0]);
}

long call_exit_group(struct call *call)
{
    struct ledger_process *entry = call->thread->process->entry;
    if (!signals_hold(call->thread))
        return SYSCALL_RESTART;
    regions_abandon(call->thread);
    entry->wait_status = W_EXITCODE((int)(call->arguments[0] & 0xff), 0);
    entry->ended = true;
    return call_now(call);
}

static void note_end(const struct thread *thread, int32_t pid, int status)
{
    ENGINE_LOCKED;
    if (WIFEXITED(status) || WIFSIGNALED(status))
        journal_reaped(thread->process->serial, pid, status);
}

static int status_of(const siginfo_t *info)
{
    switch (info->si_code) {
    case CLD_EXITED:
        return W_EXITCODE(info->si_status, 0);
    case CLD_KILLED:
        return info->si_status;
    case CLD_DUMPED:
        return info->si_status | WCOREFLAG;
    default:
        return W_STOPCODE(SIGSTOP);
    }
}

long call_wait(struct call *call)
{
    int status = 0;
    siginfo_t info = { 0 };
    bool by_id = call->number == SYS_waitid;
    long *report = &call->arguments[by_id ? 2 : 1];
    if (!*report)
        *report = by_id ? (long)&info : (long)&status;
    long result = call_pass(call);
    if (by_id && result == 0 && guest_read(&info, *report, sizeof(info)) && info.si_pid)
        note_end(call->thread, info.si_pid, status_of(&info));
    else if (!by_id && result > 0 && guest_read(&status, *report, sizeof(status)))
        note_end(call->thread, (int32_t)result, status);
    return result;
}
