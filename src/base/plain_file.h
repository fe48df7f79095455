/* Files that a measured program, its debug information or someone's result names. Such a path can
 * lead to a pipe, a device or /proc, where to open or read is to wait or to act. */
#pragma once

#include "base/clock.h"

#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

/* A descriptor, or -1 unless it is a regular file that holds stored bytes. */
int plain_file_open(const char *path, struct stat *ret_status);

/* NULL also if it has more than `limit` bytes. */
GString *plain_file_read(const char *path, size_t limit, struct stat *ret_status);

static inline int64_t modified_ns_of(const struct stat *status)
{
    return timespec_ns(status->st_mtim);
}
