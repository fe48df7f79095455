/* A process that assay did not start, as /proc shows it. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

/* Whether /proc has our PID namespace. If not, its numbers stand for other processes. */
bool running_is_visible(void);
MUST_CHECK struct error *running_require_visible(void);

/* A thread under which /proc shows the process's memory. The first does not, once it has ended. */
pid_t running_thread(pid_t pid);

/* The arguments of a process, or of a thread's, for g_strfreev. A kernel thread has none. */
char **running_command(pid_t pid);

/* `path` is for g_free and `command` for g_strfreev. The path is only a name where the kernel hides
 * it. False if there is no such process. */
bool running_program(pid_t pid, char **path, char ***command);
