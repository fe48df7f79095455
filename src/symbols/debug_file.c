#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <string.h>

enum {
    MAX_EMBEDDED_SIZE = 1 << 28
};

static GStrv debug_roots(void)
{
    g_autofree char *path =
        g_strconcat(g_getenv("ASSAY_DEBUG_PATH") ?: "", ":/usr/lib/debug", NULL);
    return g_strsplit(path + strspn(path, ":"), ":", 0);
}

struct elf_file *debug_file_by_build_id(const char *build_id)
{
    if (!build_id || strlen(build_id) < 4)
        return NULL;
    g_auto(GStrv) roots = debug_roots();
    for (char **root = roots; *root; root++) {
        g_autofree char *path =
            g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root, build_id, build_id + 2);
        struct elf_file *file = elf_file_open(path);
        if (file && g_strcmp0(file->build_id, build_id) == 0)
            return file;
        elf_file_close(file);
    }
    return NULL;
}

static bool belongs_to(const struct elf_file *debug, const struct elf_file *program, GElf_Word crc)
{
    if (debug->build_id && program->build_id)
        return strcmp(debug->build_id, program->build_id) == 0;
    size_t size = 0;
    const char *bytes = elf_rawfile(debug->elf, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == crc;
}

struct elf_file *debug_file_by_link(const struct elf_file *program, const char *path)
{
    GElf_Word crc;
    const char *name = dwelf_elf_gnu_debuglink(program->elf, &crc);
    if (!name)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(candidates, g_build_filename(directory, ".debug", name, NULL));
    g_ptr_array_add(candidates, g_build_filename(directory, name, NULL));
    g_auto(GStrv) roots = debug_roots();
    for (char **root = roots; *root; root++)
        g_ptr_array_add(candidates, g_build_filename(*root, directory, name, NULL));

    for (guint i = 0; i < candidates->len; i++) {
        if (strcmp(candidates->pdata[i], path) == 0)
            continue;
        struct elf_file *file = elf_file_open(candidates->pdata[i]);
        if (file && belongs_to(file, program, crc))
            return file;
        elf_file_close(file);
    }
    return NULL;
}

struct elf_file *debug_file_embedded(const struct elf_file *program)
{
    GElf_Shdr header;
    const Elf_Data *packed = elf_file_section(program, ".gnu_debugdata", &header);
    if (!packed)
        return NULL;
    for (size_t room = 16 * packed->d_size + 1; room <= MAX_EMBEDDED_SIZE; room *= 4) {
        char *image = g_malloc(room);
        uint64_t memory_limit = MAX_EMBEDDED_SIZE;
        size_t read = 0, written = 0;
        lzma_ret status =
            lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &read, packed->d_size,
                                      (uint8_t *)image, &written, room);
        if (status == LZMA_OK)
            return elf_file_adopt(image, written);
        g_free(image);
        if (status != LZMA_BUF_ERROR)
            break;
    }
    return NULL;
}
