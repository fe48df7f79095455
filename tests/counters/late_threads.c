/* Loaded into assay with LD_PRELOAD, it has the target start threads at the worst moments.
 *
 *   LATE_OPENS    a bit for each perf_event_open on the target, before which it gets a SIGUSR1
 *   LATE_ENABLED  a file to create when an event is enabled */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The directory has a link for each thread. */
static nlink_t thread_links(pid_t pid)
{
    char path[64];
    struct stat status = { 0 };
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    stat(path, &status);
    return status.st_nlink;
}

static void before_open(pid_t thread)
{
    static pid_t target;
    static unsigned opens;
    const char *bits = getenv("LATE_OPENS");
    target = target ?: thread;
    if (!bits || thread != target || opens >= 64 || !(strtoull(bits, NULL, 0) >> opens++ & 1))
        return;
    nlink_t before = thread_links(target);
    kill(target, SIGUSR1);
    while (thread_links(target) == before)
        usleep(100);
}

long syscall(long sysno, ...)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    va_list list;
    long words[6];
    va_start(list, sysno);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    if (sysno == SYS_perf_event_open && (pid_t)words[1] > 0)
        before_open((pid_t)words[1]);
    return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int ioctl(int fd, unsigned long request, ...)
{
    int (*real)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    va_list list;
    va_start(list, request);
    long argument = va_arg(list, long);
    va_end(list);
    const char *path = getenv("LATE_ENABLED");
    if (request == PERF_EVENT_IOC_ENABLE && path)
        close(creat(path, 0600));
    return real(fd, request, argument);
}
