#include "base/plain_file.h"

#include "base/scoped.h"
#include "base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

int plain_file_open(const char *path, struct stat *ret_status)
{
    /* The files of /proc have size 0, and those of /sys no blocks. */
    struct statfs system;
    if (stat(path, ret_status) || !S_ISREG(ret_status->st_mode) || !ret_status->st_size ||
        (!ret_status->st_blocks && !statfs(path, &system) &&
         (system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC)))
        return -1;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        shortage_note(errno);
    else if (!fstat(file, ret_status) && S_ISREG(ret_status->st_mode))
        return file;
    release_descriptor(&file);
    return -1;
}

GString *plain_file_read(const char *path, size_t limit, struct stat *ret_status)
{
    SCOPED(descriptor) int file = plain_file_open(path, ret_status);
    if (file < 0 || (size_t)ret_status->st_size > limit)
        return NULL;
    size_t size = ret_status->st_size, done = 0;
    g_autoptr(GString) text = g_string_sized_new(size);
    ssize_t step = 0;
    while (done < size && (step = read(file, text->str + done, size - done)) > 0)
        done += step;
    return step < 0 ? NULL : g_string_set_size(g_steal_pointer(&text), done);
}
