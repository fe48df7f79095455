#include "procfs/seizing.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static const GPtrArray *attached;

enum fate {
    FATE_ALIVE,
    FATE_ENDED,
    FATE_UNTRACED, /* we have no tracee of that number */
};

/* A tracee's stops show here too, and must not be taken. */
static enum fate look_for_end(pid_t tid, bool takes)
{
    siginfo_t end = { 0 };
    if (waitid(P_PID, tid, &end, WEXITED | WNOHANG | WNOWAIT | __WALL))
        return FATE_UNTRACED;
    if (!end.si_pid || end.si_code == CLD_TRAPPED)
        return FATE_ALIVE;
    if (takes)
        waitid(P_PID, tid, &end, WEXITED | WNOHANG | __WALL);
    return FATE_ENDED;
}

/* An exec does not wait for a leader to be reaped. */
static void reap_ended(int number)
{
    (void)number;
    int error_number = errno;
    for (guint i = 0; i < attached->len; i++) {
        const struct proc_thread *thread = attached->pdata[i];
        look_for_end(thread->tid, thread->tid != thread->process->pid);
    }
    errno = error_number;
}

void seizing_begin(const struct proc_tree *tree, struct sigaction *ret)
{
    attached = tree->interrupted;
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = reap_ended, .sa_flags = SA_NOCLDSTOP },
              ret);
}

void seizing_end(const struct sigaction *before)
{
    sigaction(SIGCHLD, before, NULL);
}

bool seize(pid_t tid)
{
    if (!attached->len)
        return !ptrace(PTRACE_SEIZE, tid, 0, 0);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_UNBLOCK, &child, NULL);
    bool is_seized = !ptrace(PTRACE_SEIZE, tid, 0, 0);
    sigprocmask(SIG_BLOCK, &child, NULL);
    return is_seized;
}

static enum fate take_end(const struct proc_thread *thread)
{
    bool is_leader = thread->tid == thread->process->pid;
    enum fate fate = look_for_end(thread->tid, !is_leader);
    if (fate == FATE_ENDED && is_leader && proc_thread_status(thread).parent != getpid())
        look_for_end(thread->tid, true);
    return fate;
}

/* A thread that calls exec takes its leader's number, and will stop or end under that. */
bool seized_has_gone(const struct proc_tree *tree, const struct proc_thread *thread)
{
    const struct proc_thread *leader =
        g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(thread->process->pid));
    enum fate fate = take_end(thread);
    if (fate == FATE_UNTRACED && leader && leader != thread && !leader->is_interrupted &&
        proc_thread_status(leader).tracer == getpid())
        fate = take_end(leader);
    return fate != FATE_ALIVE;
}
