#include "procfs/bystanders.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>

/* These go on by themselves after a signal that has no handler. */
static bool restarts(long call)
{
    switch (call) {
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    default:
        return false;
    }
}

static bool waits_in_fragile_call(const struct proc_tree *tree, struct proc_thread *thread)
{
    char text[32];
    return proc_thread_read(tree, thread, PROC_SYSCALL, text, sizeof(text)) &&
           g_ascii_isdigit(*text) && !restarts(strtol(text, NULL, 10));
}

bool bystander_is_at_risk(const struct proc_tree *tree, const struct proc_thread *to_stop)
{
    if (to_stop->process->live_threads < 2 || !proc_thread_has_children(to_stop))
        return false;
    struct proc_status status = proc_thread_status(to_stop);
    if ((status.caught | status.ignored | status.blocked) & signal_bit(SIGCHLD))
        return false;
    for (guint i = 0; i < tree->live->len; i++) {
        struct proc_thread *other = tree->live->pdata[i];
        if (other->process == to_stop->process && other != to_stop &&
            waits_in_fragile_call(tree, other) &&
            !(proc_thread_status(other).blocked & signal_bit(SIGCHLD)))
            return true;
    }
    return false;
}
