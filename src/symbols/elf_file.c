#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/plain_file.h"
#include "base/scoped.h"
#include "base/shortage.h"
#include "base/text.h"

char *build_id_text(const void *bytes, ssize_t size)
{
    return size < 2 ? NULL : text_hex(bytes, size);
}

static struct elf_file *wrap(Elf *elf, char *memory)
{
    struct elf_file *file = g_new0(struct elf_file, 1);
    file->elf = elf;
    file->memory = memory;
    if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file->header)) {
        elf_file_close(file);
        return NULL;
    }
    elf_getshdrstrndx(elf, &file->section_names);
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    file->build_id = build_id_text(id, size);
    return file;
}

struct elf_file *elf_file_open(const char *path)
{
    struct stat status;
    SCOPED(descriptor) int descriptor = plain_file_open(path, &status);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    errno = 0;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    /* A run may have more modules than we may have descriptors. */
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDDONE) || !elf_rawfile(elf, NULL)) {
        shortage_note(errno);
        elf_end(elf);
        return NULL;
    }
    struct elf_file *file = wrap(elf, NULL);
    if (file) {
        file->status = status;
        file->path = g_strdup(path);
    }
    return file;
}

struct elf_file *elf_file_adopt(char *memory, size_t size)
{
    elf_version(EV_CURRENT);
    return wrap(elf_memory(memory, size), memory);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    g_free(file->path);
    g_free(file->memory);
    g_free(file->build_id);
    g_free(file);
}

void elf_file_release_pages(const struct elf_file *file)
{
    size_t size = 0;
    char *mapping = file->memory ? NULL : elf_rawfile(file->elf, &size);
    if (mapping)
        madvise(mapping, size, MADV_DONTNEED);
}

Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Word type,
                               GElf_Shdr *header)
{
    while ((section = elf_nextscn(file->elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

static Elf_Scn *find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(file->elf, file->section_names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(find_section(file, name, header), NULL);
    return data && data->d_buf ? data : NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    return find_section(file, name, &header) != NULL;
}
