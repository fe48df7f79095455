#include "sources/wait/descriptors.h"

#include "base/kernel_file.h"
#include "procfs/syscall_names.h"
#include "sources/wait/sockets.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/stat.h>

enum {
    MAX_INSPECTED = 8 /* descriptors of one wait */
};

static enum wait_kind kind_of(const char *link, const char *target)
{
    if (g_str_has_prefix(target, "pipe:"))
        return WAIT_PIPE;
    if (g_str_has_prefix(target, "socket:"))
        return WAIT_SOCKET;
    if (g_str_has_prefix(target, "/dev/pts/") || g_str_has_prefix(target, "/dev/tty") ||
        g_str_equal(target, "/dev/ptmx"))
        return WAIT_TERMINAL;
    if (*target != '/')
        return strstr(target, "timerfd")    ? WAIT_SLEEP
               : strstr(target, "signalfd") ? WAIT_SIGNAL
               : strstr(target, "pidfd")    ? WAIT_CHILD
                                            : WAIT_OTHER;
    /* From the cache: the file's server may be the very thing that does not answer. */
    struct statx status = { 0 };
    statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    return S_ISFIFO(status.stx_mode) ? WAIT_PIPE : WAIT_FILE;
}

static struct cause inspect(const struct blocked *blocked, int descriptor, bool wants_address)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", blocked->thread->tid, descriptor);
    char *target = g_file_read_link(link, NULL);
    if (!target)
        return (struct cause){ WAIT_OTHER, g_strdup_printf("descriptor %d", descriptor) };
    struct cause cause = { kind_of(link, target), target };
    const char *name = cause.kind == WAIT_SOCKET && wants_address
                           ? sockets_name(blocked->sockets, blocked->thread->tid, link, target)
                           : NULL;
    if (name) {
        g_free(target);
        cause.name = g_strdup(name);
    }
    return cause;
}

struct cause descriptor_cause(const struct blocked *blocked, int descriptor)
{
    return inspect(blocked, descriptor, true);
}

struct cause file_lock_cause(const struct blocked *blocked)
{
    struct cause cause = descriptor_cause(blocked, (int)blocked->glimpse->arguments[0]);
    g_autofree char *file = cause.name;
    cause.name = g_strconcat("lock on ", file, NULL);
    return cause;
}

/* Whether the name of the kernel's function that it sleeps in has this part. */
static bool sleeps_in(const struct blocked *blocked, const char *part)
{
    g_autofree char *function = kernel_file_read(NULL, "/proc/%d/wchan", blocked->thread->tid);
    return function && strstr(function, part);
}

/* To look the path up could hang. */
struct cause open_cause(const struct blocked *blocked)
{
    if (sleeps_in(blocked, "wait_for_partner") || sleeps_in(blocked, "fifo_open"))
        return (struct cause){ WAIT_PIPE, g_strdup("the other end of a FIFO") };
    return (struct cause){ WAIT_FILE, syscall_name(blocked->glimpse->syscall) };
}

static enum wait_kind descriptor_kind(const struct blocked *blocked, int descriptor)
{
    struct cause cause = inspect(blocked, descriptor, false);
    g_free(cause.name);
    return cause.kind;
}

struct cause transfer_cause(const struct blocked *blocked, int from, int to)
{
    enum wait_kind source = descriptor_kind(blocked, from), sink = descriptor_kind(blocked, to);
    /* Waits for storage are uninterruptible, and so are those for a pipe's own lock. */
    bool is_source, is_storage = blocked->thread->state == 'D' && !sleeps_in(blocked, "pipe");
    if (source == WAIT_FILE || sink == WAIT_FILE)
        is_source = (source == WAIT_FILE) == is_storage;
    else if (source == sink)
        is_source = !sleeps_in(blocked, "writable") && !sleeps_in(blocked, "opipe");
    else
        is_source = (source == WAIT_PIPE) == sleeps_in(blocked, "pipe");
    return descriptor_cause(blocked, is_source ? from : to);
}

/* `descriptors` has the first MAX_INSPECTED of `count`. Event loops keep a descriptor to wake
 * themselves by, which does not decide the kind. */
static struct cause several(const struct blocked *blocked, const int *descriptors, size_t count)
{
    if (count <= 1)
        return count ? descriptor_cause(blocked, descriptors[0])
                     : (struct cause){ WAIT_SLEEP, g_strdup("sleep") };
    uint32_t kinds = 0;
    for (size_t i = 0; i < MIN(count, MAX_INSPECTED); i++) {
        enum wait_kind one = descriptor_kind(blocked, descriptors[i]);
        kinds |= (uint32_t)(one != WAIT_OTHER) << one;
    }
    enum wait_kind kind = __builtin_popcount(kinds) == 1 ? __builtin_ctz(kinds) : WAIT_POLL;
    return (struct cause){ kind, g_strdup_printf("several descriptors in %s (%d)",
                                                 blocked->process->name, blocked->process->pid) };
}

struct cause poll_cause(const struct blocked *blocked)
{
    struct pollfd entries[MAX_INSPECTED * 8];
    int descriptors[G_N_ELEMENTS(entries)];
    const uint64_t *arguments = blocked->glimpse->arguments;
    size_t wanted = MIN((uint32_t)arguments[1], G_N_ELEMENTS(entries)), count = 0;
    if (!blocked_read(blocked, arguments[0], entries, wanted * sizeof(*entries)))
        return (struct cause){ WAIT_POLL, g_strdup("poll") };
    for (size_t i = 0; i < wanted; i++) {
        if (entries[i].fd >= 0)
            descriptors[count++] = entries[i].fd;
    }
    return several(blocked, descriptors, count);
}

struct cause select_cause(const struct blocked *blocked)
{
    const uint64_t *arguments = blocked->glimpse->arguments;
    int limit = CLAMP((int)arguments[0], 0, FD_SETSIZE), descriptors[MAX_INSPECTED];
    fd_set sets[3] = { 0 };
    size_t count = 0;
    for (int i = 0; i < 3; i++)
        blocked_read(blocked, arguments[1 + i], &sets[i], (limit + 7) / 8);
    for (int i = 0; i < limit && count < MAX_INSPECTED; i++) {
        if (FD_ISSET(i, &sets[0]) || FD_ISSET(i, &sets[1]) || FD_ISSET(i, &sets[2]))
            descriptors[count++] = i;
    }
    return several(blocked, descriptors, count);
}

struct cause epoll_cause(const struct blocked *blocked)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", blocked->thread->tid,
                                            (int)blocked->glimpse->arguments[0]);
    SCOPED(descriptor) int file = open(path, O_RDONLY | O_CLOEXEC);
    char text[1024] = "";
    if (read(file, text, sizeof(text) - 1) <= 0)
        return (struct cause){ WAIT_POLL, g_strdup("epoll") };
    int descriptors[MAX_INSPECTED];
    size_t count = 0;
    for (char *at = text; count < MAX_INSPECTED && (at = strstr(at, "\ntfd:"));)
        descriptors[count++] = (int)strtol(at + strlen("\ntfd:"), &at, 10);
    return several(blocked, descriptors, count);
}
