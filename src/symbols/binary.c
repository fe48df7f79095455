#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/plain_file.h"
#include "symbols/binary_private.h"
#include "symbols/debug_file.h"
#include "symbols/symbol_table.h"

static struct binary *binary_create(struct elf_file *file, const char *path)
{
    if (!file)
        return NULL;
    struct binary *binary = g_new0(struct binary, 1);
    binary->path = g_strdup(path);
    binary->file = file;
    binary->strings = g_string_chunk_new(4096);
    binary->stub_names = g_ptr_array_new();
    binary->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    GElf_Phdr segment;
    for (int i = 0, of_code = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_insert_vals(binary->segments, of_code++, &segment, 1);
        else if (segment.p_type == PT_LOAD)
            g_array_append_val(binary->segments, segment);
    }
    return binary;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    line_index_destroy(binary->lines);
    g_free(binary->go_table);
    g_clear_pointer(&binary->variables, g_array_unref);
    dwarf_cfi_end(binary->eh_rules);
    dwarf_end(binary->debug_rules);
    symbol_table_destroy(binary->symbols);
    range_table_clear(&binary->frames);
    range_table_clear(&binary->stubs);
    g_ptr_array_unref(binary->stub_names);
    g_array_unref(binary->segments);
    g_string_chunk_free(binary->strings);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->file);
    g_free(binary->path);
    g_free(binary);
}

static bool has_identity(const struct elf_file *file, const struct file_identity *expected)
{
    /* The device is left out: overlayfs and btrfs give different ones by path and by mapping. */
    const struct stat *status = &file->status;
    return status->st_ino == expected->inode && (uint64_t)status->st_size == expected->size &&
           modified_ns_of(status) == expected->modified_ns;
}

struct binary *binary_open(const char *path, const struct file_identity *expected)
{
    struct elf_file *file = elf_file_open(path);
    if (file && expected && !has_identity(file, expected))
        g_clear_pointer(&file, elf_file_close);
    return binary_create(file, path);
}

struct binary *binary_open_build(const char *path, const char *build_id)
{
    if (!build_id)
        return NULL;
    struct elf_file *file = elf_file_open(path);
    if (!file || g_strcmp0(file->build_id, build_id) != 0) {
        elf_file_close(file);
        file = debug_file_by_build_id(build_id);
    }
    return binary_create(file, path);
}

struct binary *binary_open_vdso(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return NULL;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    return binary_create(elf_file_adopt(g_memdup2(image, size), size), NULL);
}

const char *binary_build_id(const struct binary *binary)
{
    return binary->file->build_id;
}

const void *binary_image(const struct binary *binary, size_t *ret_size)
{
    *ret_size = 0;
    return elf_rawfile(binary->file->elf, ret_size);
}

const void *binary_code(const struct binary *binary, size_t *ret_size)
{
    size_t size;
    const char *image = binary_image(binary, &size);
    uint64_t start = size, end = 0;
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        if (segment->p_flags & PF_X) {
            start = MIN(start, segment->p_offset);
            end = MAX(end, MIN(size, segment->p_offset + segment->p_filesz));
        }
    }
    /* A linker may put the header there too, and strip changes that. */
    start = MAX(start, MIN(size, binary->file->header.e_ehsize));
    *ret_size = end > start ? end - start : 0;
    return image + start;
}

int64_t binary_modified_ns(const struct binary *binary)
{
    return modified_ns_of(&binary->file->status);
}

bool binary_was_overwritten(const struct binary *binary)
{
    const struct elf_file *file = binary->file;
    struct stat now;
    return file->path && !stat(file->path, &now) && now.st_ino == file->status.st_ino &&
           (now.st_size != file->status.st_size ||
            modified_ns_of(&now) != modified_ns_of(&file->status));
}

bool binary_is_x86_64(const struct binary *binary)
{
    return binary->file->header.e_machine == EM_X86_64;
}

struct elf_file *binary_debug_file(struct binary *binary)
{
    if (!binary->sought_debug_file) {
        binary->sought_debug_file = true;
        binary->debug_file = debug_file_by_build_id(binary->file->build_id);
        if (!binary->debug_file && binary->path)
            binary->debug_file = debug_file_by_link(binary->file, binary->path);
    }
    return binary->debug_file;
}

bool binary_address_of(const struct binary *binary, uint64_t file_offset, uint64_t *ret)
{
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        if (file_offset - segment->p_offset < segment->p_filesz) {
            *ret = file_offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

bool binary_code_shift(const struct binary *binary, uint64_t file_offset, uint64_t *ret)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        if (segment->p_flags & PF_X && file_offset >= segment->p_offset / page * page &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *ret = segment->p_vaddr - segment->p_offset;
            return true;
        }
    }
    return false;
}

bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *ret)
{
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_filesz) {
            *ret = address - segment->p_vaddr + segment->p_offset;
            return true;
        }
    }
    return false;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size)
{
    size_t file_size;
    const char *bytes = binary_image(binary, &file_size);
    uint64_t offset;
    if (!bytes || !binary_offset_of(binary, address, &offset) || offset > file_size ||
        size > file_size - offset)
        return NULL;
    return (const uint8_t *)bytes + offset;
}
