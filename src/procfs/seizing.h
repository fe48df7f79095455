/* Attaching to several threads of a process that may call exec meanwhile.
 *
 * An exec ends the other threads, and waits until their tracer has reaped them. An attach waits for
 * the exec. So that the two do not wait for each other, SIGCHLD breaks into the attach and reaps.
 */
#pragma once

#include "procfs/tree.h"

#include <signal.h>

/* Around any number of calls of seize. SIGCHLD must be blocked, and reports no stops meanwhile. */
void seizing_begin(const struct proc_tree *tree, struct sigaction *ret);
void seizing_end(const struct sigaction *before);

/* False, with errno, if it cannot. */
bool seize(pid_t tid);

/* Whether a seized thread will give no stop. Its end goes to us first, and to its parent when this
 * has taken it. That of our own child stays for whoever waits for it. */
bool seized_has_gone(const struct proc_tree *tree, const struct proc_thread *thread);
