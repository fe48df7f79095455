#include "procfs/seizing.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static const GPtrArray *attached;

/* An exec does not wait for a leader to be reaped. */
static void reap_ended(int number)
{
    (void)number;
    int error_number = errno;
    for (guint i = 0; i < attached->len; i++) {
        const struct proc_thread *thread = attached->pdata[i];
        siginfo_t end = { 0 };
        if (thread->tid != thread->process->pid &&
            !waitid(P_PID, thread->tid, &end, WEXITED | WNOHANG | WNOWAIT | __WALL) && end.si_pid &&
            end.si_code != CLD_TRAPPED)
            waitid(P_PID, thread->tid, &end, WEXITED | WNOHANG | __WALL);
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
