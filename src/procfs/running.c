#include "procfs/running.h"

#include "base/kernel_file.h"
#include "procfs/stat.h"

#include <glib.h>
#include <unistd.h>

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
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    *path = g_file_read_link(link, NULL) ?: g_strdup(g_strchomp(name));
    g_auto(GStrv) arguments = running_command(pid);
    *command = g_strdupv(*arguments ? arguments : (char *[]){ *path, NULL });
    return true;
}

static struct timeval from_ticks(long ticks)
{
    long rate = sysconf(_SC_CLK_TCK);
    return (struct timeval){ ticks / rate, ticks % rate * (1000000 / rate) };
}

static long sum_of(const struct proc_stat *stat, enum stat_field own, enum stat_field children)
{
    return (long)(stat->fields[own] + stat->fields[children]);
}

bool running_usage(pid_t pid, struct rusage *ret)
{
    struct proc_stat stat;
    if (!proc_stat_read(pid, &stat))
        return false;
    *ret = (struct rusage){
        .ru_minflt = sum_of(&stat, STAT_MINOR_FAULTS, STAT_CHILDREN_MINOR_FAULTS),
        .ru_majflt = sum_of(&stat, STAT_MAJOR_FAULTS, STAT_CHILDREN_MAJOR_FAULTS),
        .ru_utime = from_ticks(sum_of(&stat, STAT_USER_TICKS, STAT_CHILDREN_USER_TICKS)),
        .ru_stime = from_ticks(sum_of(&stat, STAT_SYSTEM_TICKS, STAT_CHILDREN_SYSTEM_TICKS)),
    };
    return true;
}
