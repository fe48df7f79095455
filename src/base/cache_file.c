#include "base/cache_file.h"

#include <stdlib.h>

/* Not g_get_user_cache_dir, which asks the name service without HOME. */
char *cache_file_path(const char *name)
{
    static const char *const places[][2] = { { "XDG_CACHE_HOME", "" },
                                             { "HOME", ".cache" },
                                             { "XDG_RUNTIME_DIR", "" } };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *base = getenv(places[i][0]);
        if (base && g_path_is_absolute(base))
            return g_build_filename(base, places[i][1], "assay", name, NULL);
    }
    return NULL;
}

char *cache_file_group(const char *processor)
{
    return g_strcanon(g_strconcat("on ", processor, NULL),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.()@", ' ');
}

GKeyFile *cache_file_load(const char *name)
{
    g_autofree char *path = cache_file_path(name);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (path && g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL))
        return g_steal_pointer(&file);
    return g_key_file_new();
}

struct error *cache_file_save(const char *name, GKeyFile *file)
{
    static const char remedy[] = "set XDG_CACHE_HOME to a directory that you can write to";
    g_autofree char *path = cache_file_path(name);
    if (!path)
        return error_create(remedy, "there is no cache directory");
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_mkdir_with_parents(directory, 0700);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL))
        return error_create(remedy, "cannot write %s", path);
    return NULL;
}
