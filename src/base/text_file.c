#include "base/text_file.h"

#include "base/order.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_SIZE = 1 << 20
};

struct error *text_file_read(const char *path, char **ret)
{
    g_autofree char *text = g_malloc(MAX_FILE_SIZE + 1);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
    int number = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (number)
        return error_from_errno(number, "check the name and its permissions", "cannot read %s",
                                path);
    if (size > MAX_FILE_SIZE)
        return error_create("split it, if it is the right file", "%s is over 1 MiB", path);
    if (!g_utf8_validate_len(text, size, NULL))
        return error_create("save it as UTF-8", "%s is not UTF-8 text", path);
    text[size] = '\0';
    *ret = g_steal_pointer(&text);
    return NULL;
}

GStrv text_files_personal(const char *folder)
{
    /* Not g_get_user_config_dir, which asks the name service if HOME is not set. */
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    g_autofree char *path = base && *base   ? g_build_filename(base, folder, NULL)
                            : home && *home ? g_build_filename(home, ".config", folder, NULL)
                                            : NULL;
    /* A failure would load character sets for its message. */
    gboolean exists = path && g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(GDir) directory = exists ? g_dir_open(path, 0, NULL) : NULL;
    GPtrArray *paths = g_ptr_array_new();
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (*name != '.' && g_str_has_suffix(name, ".ini"))
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    }
    g_ptr_array_sort(paths, order_strings);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}
