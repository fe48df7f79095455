#include "symbols/inflate.h"

#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESS_ZSTD = 2, /* older headers lack ELFCOMPRESS_ZSTD */
    MAX_RATIO = 1032,  /* deflate's own */
};

struct section {
    Elf64_Shdr header; /* as it will be */
    const char *bytes; /* NULL if it is left out */
    size_t size;
    uint32_t method; /* of compression, or 0 */
};

static bool is_needed(const char *name)
{
    static const char *const needed[] = {
        ".debug_abbrev",      ".debug_addr",   ".debug_info",       ".debug_line",
        ".debug_line_str",    ".debug_ranges", ".debug_rnglists",   ".debug_str",
        ".debug_str_offsets", ".debug_types",  ".gnu_debugaltlink", NULL,
    };
    return name && g_strv_contains(needed, name);
}

static struct section plan_section(const struct elf_file *file, size_t index)
{
    struct section it = { 0 };
    Elf_Scn *section = elf_getscn(file->elf, index);
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (index != file->section_names &&
         !is_needed(elf_strptr(file->elf, file->section_names, header.sh_name))))
        return it;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf)
        return it;
    it = (struct section){ header, data->d_buf, data->d_size };
    Elf64_Chdr packing;
    if (!(header.sh_flags & SHF_COMPRESSED) || it.size < sizeof(packing))
        return it;
    memcpy(&packing, it.bytes, sizeof(packing));
    if (packing.ch_size / MAX_RATIO > it.size)
        return (struct section){ 0 };
    it.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    it.header.sh_size = packing.ch_size;
    it.header.sh_addralign = 1;
    it.bytes += sizeof(packing);
    it.size -= sizeof(packing);
    it.method = packing.ch_type ?: UINT32_MAX;
    return it;
}

static bool fill(char *to, const struct section *section)
{
    size_t size = section->header.sh_size;
    if (!section->method)
        return size == section->size && memcpy(to, section->bytes, size);
    if (section->method == COMPRESS_ZSTD)
        return ZSTD_decompress(to, size, section->bytes, section->size) == size;
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool is_done =
        state && section->method == ELFCOMPRESS_ZLIB &&
        !libdeflate_zlib_decompress(state, section->bytes, section->size, to, size, NULL);
    libdeflate_free_decompressor(state);
    return is_done;
}

/* Faults on small ones would take about as long as the inflating. */
static void ask_for_huge_pages(char *memory, size_t size)
{
    size_t skipped = -(uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    if (size > skipped)
        madvise(memory + skipped, size - skipped, MADV_HUGEPAGE);
}

struct elf_file *inflate_debug_sections(const struct elf_file *file)
{
    Elf64_Ehdr header = file->header;
    size_t count = header.e_shnum, size = sizeof(header) + count * sizeof(Elf64_Shdr);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    g_autofree struct section *sections = g_new(struct section, count);
    bool is_compressed = false;
    for (size_t i = 0; i < count; i++) {
        sections[i] = plan_section(file, i);
        sections[i].header.sh_offset = size;
        size += sections[i].header.sh_size;
        is_compressed |= sections[i].method != 0;
    }
    g_autofree char *image = is_compressed ? g_try_malloc(size) : NULL;
    if (!image)
        return NULL;
    ask_for_huge_pages(image, size);

    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = sizeof(header);
    memcpy(image, &header, sizeof(header));
    for (size_t i = 0; i < count; i++) {
        ((Elf64_Shdr *)(image + sizeof(header)))[i] = sections[i].header;
        if (!sections[i].bytes)
            continue;
        if (!fill(image + sections[i].header.sh_offset, &sections[i]))
            return NULL;
        elf_file_release_pages(file);
    }
    return elf_file_adopt(g_steal_pointer(&image), size);
}
