/* The files of /proc and /sys, whose size is not known until they are read. */
#pragma once

#include <glib.h>

/* The whole file at the formatted path, for g_free; or NULL. `ret_size` may be NULL. */
char *kernel_file_read(size_t *ret_size, const char *format, ...) G_GNUC_PRINTF(2, 3);
