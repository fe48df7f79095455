#include "procfs/glimpse.h"

#include "base/clock.h"
#include "procfs/bystanders.h"
#include "procfs/deputy.h"
#include "procfs/repair.h"
#include "procfs/seizing.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    BLOCKED_TRIES = 3,
    PATIENCE_NS = 20000000,
    LAST_PATIENCE_NS = 1000000000,
    /* A set-user-ID program gets no privilege if its exec is traced, and most follow a fork. */
    NEWBORN_NS = 5000000,
};

static const char ptrace_refused[] = "ptrace is refused, or a debugger has the program";

static void copy_stack(struct proc_tree *tree, struct proc_thread *thread, struct glimpse *glimpse)
{
    uint64_t sp = glimpse->registers[GLIMPSE_SP];
    const struct proc_mapping *mapping = proc_mappings_find(&thread->process->mappings, sp);
    size_t size = mapping ? MIN(mapping->end - sp, thread->stack_limit) : thread->stack_limit;
    g_byte_array_set_size(tree->stack, size);
    glimpse->stack = tree->stack->data;
    glimpse->stack_size = proc_read_memory(thread->tid, sp, tree->stack->data, size);
}

/* The file is "running", or "-1 SP PC", or a call's number, six arguments, SP and PC. */
static enum glimpse_result read_blocked(struct proc_tree *tree, struct proc_thread *thread,
                                        struct glimpse *ret)
{
    char text[256], again[256], *at;
    if (!proc_thread_read(tree, thread, PROC_SYSCALL, text, sizeof(text)))
        return errno == EPERM || errno == EACCES ? GLIMPSE_REFUSED : GLIMPSE_MOVED;
    *ret = (struct glimpse){ .syscall = strtol(text, &at, 10), .known = 1U << GLIMPSE_SP };
    for (size_t i = 0; ret->syscall >= 0 && i < G_N_ELEMENTS(ret->arguments); i++)
        ret->arguments[i] = strtoull(at, &at, 16);
    ret->registers[GLIMPSE_SP] = strtoull(at, &at, 16);
    ret->pc = strtoull(at, &at, 16);
    if (!ret->pc)
        return GLIMPSE_MOVED;
    proc_process_need_mappings(tree, thread);
    repair_hide(thread, ret);
    copy_stack(tree, thread, ret);
    ret->timeslices = proc_thread_timeslices(tree, thread);
    bool may_have_stayed =
        ret->timeslices || (proc_thread_read(tree, thread, PROC_SYSCALL, again, sizeof(again)) &&
                            !strcmp(text, again));
    return may_have_stayed ? GLIMPSE_TAKEN : GLIMPSE_MOVED;
}

/* A thread can wake, and block in the same call under other callers, while its stack is copied.
 * Only the scheduler's count shows that. */
enum glimpse_result glimpse_blocked(struct proc_tree *tree, struct proc_thread *thread,
                                    struct glimpse *ret)
{
    uint64_t before = thread->times.timeslices;
    for (int i = 0; i < BLOCKED_TRIES; i++, before = ret->timeslices) {
        enum glimpse_result result = read_blocked(tree, thread, ret);
        if (result != GLIMPSE_TAKEN || ret->timeslices == before)
            return result;
    }
    return GLIMPSE_MOVED;
}

static bool can_stop(const struct proc_tree *tree, const struct proc_thread *thread)
{
    int64_t age_ns = tree->refreshed_ns - thread->process->first_seen_ns;
    return !thread->is_interrupted && thread->state && (!thread->unseen_ns || age_ns >= NEWBORN_NS);
}

static bool interrupt(struct proc_tree *tree, struct proc_thread *thread)
{
    if (!can_stop(tree, thread))
        return false;
    proc_process_need_mappings(tree, thread);
    const char *refusal = repair_refusal(thread->process);
    if (refusal) {
        tree->stop_refusal = refusal;
        return false;
    }
    char text[16];
    if (proc_thread_read(tree, thread, PROC_SYSCALL, text, sizeof(text)) && text[0] != 'r')
        return false;
    if ((thread->is_spared = bystander_is_at_risk(tree, thread))) {
        tree->stop_refusal = "a thread has children, and the end of one during a stop would cut "
                             "another thread's system call short";
        return false;
    }
    if (!seize(thread->tid)) {
        /* A thread that is ending gives EPERM too. */
        if (errno != ESRCH && !tree->interruptions && !tree->stop_refusal)
            tree->stop_refusal = ptrace_refused;
        return false;
    }
    /* If the attach waited for the thread's exec, that has the leader's number by now. */
    if (ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0))
        ptrace(PTRACE_INTERRUPT, thread->process->pid, 0, 0);
    if (!tree->interruptions++ && tree->stop_refusal == ptrace_refused)
        tree->stop_refusal = NULL;
    thread->is_interrupted = true;
    g_ptr_array_add(tree->interrupted, thread);
    return true;
}

/* `stop` may also be a signal on its way to the thread, which must get it. */
static void release(struct proc_tree *tree, const siginfo_t *stop, glimpse_receiver *receive,
                    void *context)
{
    struct proc_thread *thread = g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(stop->si_pid));
    long signal = stop->si_status >> 8 ? 0 : stop->si_status;
    struct glimpse glimpse;
    bool is_taken = thread && repair_stopped(thread, (int)signal, &glimpse);
    if (is_taken && receive)
        copy_stack(tree, thread, &glimpse);
    if (is_taken && receive && tree->while_stopped)
        tree->while_stopped(context, thread);
    /* One that has been killed meanwhile, as by an exec, is still ours to reap. */
    bool is_detached = !ptrace(PTRACE_DETACH, stop->si_pid, 0, signal);
    if (is_detached && thread && g_ptr_array_remove_fast(tree->interrupted, thread))
        thread->is_interrupted = false;
    if (is_taken && receive)
        receive(context, thread, &glimpse);
}

/* Stops are looked at and not taken, so that the kernel still delivers a signal if we are killed.
 */
static void collect(struct proc_tree *tree, int64_t patience_ns, glimpse_receiver *receive,
                    void *context)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (int64_t deadline = monotonic_ns() + patience_ns;;) {
        siginfo_t stop = { 0 };
        waitid(P_ALL, 0, &stop, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
        if (stop.si_pid && stop.si_code == CLD_TRAPPED) {
            release(tree, &stop, receive, context);
            continue;
        }
        if (stop.si_pid) {
            waitid(P_PID, stop.si_pid, &stop, WSTOPPED | WNOHANG);
            continue;
        }
        for (guint i = tree->interrupted->len; i-- > 0;) {
            struct proc_thread *thread = tree->interrupted->pdata[i];
            if (seized_has_gone(tree, thread)) {
                thread->is_interrupted = false;
                g_ptr_array_remove_index_fast(tree->interrupted, i);
            }
        }
        int64_t left = deadline - monotonic_ns();
        if (!tree->interrupted->len || left <= 0)
            return;
        sigtimedwait(&child, NULL, &(struct timespec){ left / 1000000000, left % 1000000000 });
    }
}

struct round {
    struct proc_tree *tree;
    const GPtrArray *threads;
    glimpse_receiver *receive;
    void *context;
};

static void stop_all(void *argument)
{
    const struct round *round = argument;
    bool any = false;
    struct sigaction before;
    seizing_begin(round->tree, &before);
    for (guint i = 0; i < round->threads->len; i++)
        any |= interrupt(round->tree, round->threads->pdata[i]);
    seizing_end(&before);
    int64_t patience_ns = round->tree->is_patient ? LAST_PATIENCE_NS : PATIENCE_NS;
    if (round->tree->interrupted->len)
        collect(round->tree, any ? patience_ns : 0, round->receive, round->context);
}

static void let_go(void *argument)
{
    struct proc_tree *tree = argument;
    if (tree->interrupted->len)
        collect(tree, LAST_PATIENCE_NS, NULL, NULL);
}

/* The deputy is the tracer where it may be. If we are killed, it lives to make the calls good. */
static void as_tracer(struct proc_tree *tree, void (*work)(void *), void *argument)
{
    if (!tree->must_trace_itself && !tree->deputy)
        tree->deputy = deputy_create(let_go, tree);
    if (tree->must_trace_itself || !deputy_run(tree->deputy, work, argument)) {
        tree->must_trace_itself = true;
        work(argument);
    }
}

void glimpse_running(struct proc_tree *tree, const GPtrArray *threads, glimpse_receiver *receive,
                     void *context)
{
    bool any = tree->interrupted->len;
    for (guint i = 0; i < threads->len; i++)
        any |= can_stop(tree, threads->pdata[i]);
    if (!any)
        return;
    /* Ctrl-Z must not leave a thread stopped with us. */
    sigset_t suspending, before;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigprocmask(SIG_BLOCK, &suspending, &before);
    as_tracer(tree, stop_all, &(struct round){ tree, threads, receive, context });
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void proc_tree_let_go(struct proc_tree *tree)
{
    if (tree->interrupted->len)
        as_tracer(tree, let_go, tree);
}
