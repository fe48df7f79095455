/* Whether stopping one thread could cut short a call of another.
 *
 * The kernel does not discard a signal for a traced thread, and wakes another if that one is
 * stopped. So a child that ends during its parent's stop interrupts a thread that is not ours to
 * repair, though the program ignores SIGCHLD. */
#pragma once

#include "procfs/tree.h"

bool bystander_is_at_risk(const struct proc_tree *tree, const struct proc_thread *to_stop);
