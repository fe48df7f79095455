#include "procfs/running.h"

#include "base/kernel_file.h"
#include "procfs/stat.h"

#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

bool running_is_visible(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return self && strtol(self, NULL, 10) == getpid();
}

struct error *running_require_visible(void)
{
    return running_is_visible()
               ? NULL
               : error_create("mount it there, as 'unshare --mount-proc' does",
                              "cannot follow threads: /proc is not that of this PID namespace");
}

static bool is_zombie(pid_t tid)
{
    struct proc_stat stat;
    return proc_stat_read(tid, &stat) && stat.state == 'Z';
}

pid_t running_thread(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = is_zombie(pid) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        pid_t tid = (pid_t)strtol(name, NULL, 10);
        if (tid != pid)
            return tid;
    }
    return pid;
}

/* Where a program has written over the end of its arguments, as some do to change their title, the
 * kernel reads on into the environment. */
char **running_command(pid_t pid)
{
    size_t size = 0;
    g_autofree char *arguments = kernel_file_read(&size, "/proc/%d/cmdline", pid);
    struct proc_stat stat;
    if (!size || !proc_stat_read(pid, &stat)) {
        size = 0;
    } else if (stat.fields[STAT_ARGUMENTS_END]) {
        size = MIN(size, stat.fields[STAT_ARGUMENTS_END] - stat.fields[STAT_ARGUMENTS_START]);
        arguments[size] = '\0';
    }
    /* A process that sets its title pads it with zeros, which would be empty arguments. */
    size_t length = size;
    while (length && !arguments[length - 1])
        length--;
    size = size - length > 3 ? length : size;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t at = 0; at < size; at += strlen(arguments + at) + 1)
        g_strv_builder_add(builder, arguments + at);
    return g_strv_builder_end(builder);
}

bool running_program(pid_t pid, char **path, char ***command)
{
    g_autofree char *name = kernel_file_read(NULL, "/proc/%d/comm", pid);
    if (!name)
        return false;
    pid_t tid = running_thread(pid);
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", tid);
    *path = g_file_read_link(link, NULL) ?: g_strdup(g_strchomp(name));
    g_auto(GStrv) arguments = running_command(tid);
    *command = g_strdupv(*arguments ? arguments : (char *[]){ *path, NULL });
    return true;
}
