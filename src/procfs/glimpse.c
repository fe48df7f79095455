#include "procfs/glimpse.h"

#include "procfs/repair.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    DEPUTY_STACK_SIZE = 4 << 20,
    BLOCKED_TRIES = 3,
    PATIENCE_NS = 20000000,
    LAST_PATIENCE_NS = 1000000000,
    /* A set-user-ID program gets no privilege if its exec is traced, and most follow a fork. */
    NEWBORN_NS = 5000000,
};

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

static bool interrupt(struct proc_tree *tree, struct proc_thread *thread)
{
    struct proc_process *process = thread->process;
    if (thread->is_interrupted || !thread->state ||
        tree->refreshed_ns - process->first_seen_ns < (thread->unseen_ns ? NEWBORN_NS : 0))
        return false;
    const char *refusal = repair_refusal(process);
    if (refusal) {
        tree->stop_refusal = refusal;
        return false;
    }
    char text[16];
    if (proc_thread_read(tree, thread, PROC_SYSCALL, text, sizeof(text)) && text[0] != 'r')
        return false;
    if (ptrace(PTRACE_SEIZE, thread->tid, 0, 0)) {
        /* A thread that is ending gives EPERM too. */
        if (errno != ESRCH && !tree->interruptions)
            tree->stop_refusal = "ptrace is refused, or a debugger has the program";
        return false;
    }
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    if (!tree->interruptions++)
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
    ptrace(PTRACE_DETACH, stop->si_pid, 0, signal);
    if (thread && g_ptr_array_remove_fast(tree->interrupted, thread))
        thread->is_interrupted = false;
    if (is_taken && receive)
        receive(context, thread, &glimpse);
}

/* A traced thread's end goes to us first, and to its parent when we have taken it. That of our own
 * child stays for whoever waits for it. */
static bool has_gone(const struct proc_thread *thread)
{
    siginfo_t end = { 0 };
    if (waitid(P_PID, thread->tid, &end, WEXITED | WNOHANG | WNOWAIT | __WALL))
        return true;
    if (!end.si_pid || end.si_code == CLD_TRAPPED)
        return false;
    g_autofree char *parent = proc_thread_status(thread, "PPid");
    if (thread->tid != thread->process->pid || !parent || strtol(parent, NULL, 10) != getpid())
        waitid(P_PID, thread->tid, &end, WEXITED | WNOHANG | __WALL);
    return true;
}

/* Stops are looked at and not taken, so that the kernel still delivers a signal if we are killed.
 */
static void collect(struct proc_tree *tree, int64_t patience_ns, glimpse_receiver *receive,
                    void *context)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (int64_t deadline = proc_now_ns() + patience_ns;;) {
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
            if (has_gone(thread)) {
                thread->is_interrupted = false;
                g_ptr_array_remove_index_fast(tree->interrupted, i);
            }
        }
        int64_t left = deadline - proc_now_ns();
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

static void stop_all(const struct round *round, int64_t patience_ns)
{
    bool any = false;
    for (guint i = 0; i < round->threads->len; i++)
        any |= interrupt(round->tree, round->threads->pdata[i]);
    if (round->tree->interrupted->len)
        collect(round->tree, any ? patience_ns : 0, round->receive, round->context);
}

static int deputise(void *round)
{
    setpgid(0, 0);
    stop_all(round, LAST_PATIENCE_NS);
    return 0;
}

/* A process of its own makes the stops, in our memory while we wait. If we are killed meanwhile, it
 * lives to make the calls good. It cannot serve for our own children: Yama lets only an ancestor
 * trace those. */
static bool stop_by_deputy(struct round *round)
{
    struct proc_tree *tree = round->tree;
    tree->deputy_stack = tree->deputy_stack ?: g_malloc(DEPUTY_STACK_SIZE);
    pid_t deputy = clone(deputise, tree->deputy_stack + DEPUTY_STACK_SIZE,
                         CLONE_VM | CLONE_VFORK | CLONE_FILES, round);
    if (deputy < 0)
        return false;
    waitpid(deputy, NULL, __WALL);
    /* Its end has let go of any that were still busy in the kernel. */
    for (guint i = 0; i < tree->interrupted->len; i++)
        ((struct proc_thread *)tree->interrupted->pdata[i])->is_interrupted = false;
    g_ptr_array_set_size(tree->interrupted, 0);
    return true;
}

void glimpse_running(struct proc_tree *tree, const GPtrArray *threads, glimpse_receiver *receive,
                     void *context)
{
    if (!threads->len && !tree->interrupted->len)
        return;
    /* Ctrl-Z must not leave a thread stopped with us. */
    sigset_t suspending, before;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigprocmask(SIG_BLOCK, &suspending, &before);
    struct round round = { tree, threads, receive, context };
    if (tree->is_our_child || tree->interrupted->len || !stop_by_deputy(&round))
        stop_all(&round, PATIENCE_NS);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void proc_tree_let_go(struct proc_tree *tree)
{
    if (tree->interrupted->len)
        collect(tree, LAST_PATIENCE_NS, NULL, NULL);
}
