#include <fcntl.h>

#include "engine/kernel/calls.h"
#include "engine/support/text.h"

char own_executable[LEDGER_PATH_SIZE];

bool path_names_own_executable(uintptr_t path)
{
    char text[sizeof("/proc/4294967295/task/4294967295/exe")];
    const char *rest =
        guest_read_string(text, path, sizeof(text)) > 0 ? text_after(text, "/proc/") : NULL;
    if (!rest || !own_executable[0])
        return false;
    if (text_equal(rest, "self/exe") || text_equal(rest, "thread-self/exe"))
        return true;
    long pid = (long)text_read_number(&rest);
    if (text_after(rest, "/task/")) {
        rest = text_after(rest, "/task/");
        text_read_number(&rest);
    }
    return text_equal(rest, "/exe") && pid == sys(SYS_getpid);
}

long call_readlink(struct call *call)
{
    const long *arguments = call->arguments + (call->number == SYS_readlinkat);
    if ((int)arguments[2] <= 0 || !path_names_own_executable(arguments[0]))
        return call_pass(call);
    size_t length = smaller(strlen(own_executable), (int)arguments[2]);
    return guest_write(arguments[1], own_executable, length) ? (long)length : -EFAULT;
}

static bool follows_links(const struct call *call)
{
    switch (call->number) {
    case SYS_open:
        return !(call->arguments[1] & O_NOFOLLOW);
    case SYS_openat:
        return !(call->arguments[2] & O_NOFOLLOW);
    case SYS_newfstatat:
        return !(call->arguments[3] & AT_SYMLINK_NOFOLLOW);
    case SYS_statx:
        return !(call->arguments[2] & AT_SYMLINK_NOFOLLOW);
    default:
        return true;
    }
}

long call_with_path(struct call *call)
{
    long *path = &call->arguments[call->number != SYS_open && call->number != SYS_stat];
    if (*path && follows_links(call) && path_names_own_executable(*path))
        *path = (long)own_executable;
    bool has_flags = call->number == SYS_open || call->number == SYS_openat;
    return has_flags && path[1] & O_TRUNC ? call_truncate(call) : call_pass(call);
}
