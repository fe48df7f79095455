#include "base/temporary_file.h"

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

int temporary_file_create(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "assay-XXXXXX", NULL);
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}
