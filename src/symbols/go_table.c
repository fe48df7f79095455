#include "symbols/go_table.h"

#include "symbols/binary_private.h"

#include <string.h>

struct header {
    uint32_t magic;
    uint8_t zeros[2], quantum, pointer_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, values, functions; /* offsets of the parts */
};

/* One more than there are functions: the last gives an end. */
struct entry {
    uint32_t start, record;
};

struct record {
    uint32_t start, name, argument_size, defer_return, frame_sizes;
};

struct go_table {
    const char *bytes;
    size_t size;
    struct header header; /* all zero if there is no table */
};

static bool read_at(const struct go_table *table, uint64_t part, uint64_t offset, void *ret,
                    size_t size)
{
    if (part > table->size || offset + size > table->size - part)
        return false;
    memcpy(ret, table->bytes + part + offset, size);
    return true;
}

static bool read_entry(const struct go_table *table, uint32_t index, struct entry *ret)
{
    return read_at(table, table->header.functions, index * sizeof(*ret), ret, sizeof(*ret));
}

static bool has_magic(const char *bytes)
{
    uint32_t magic;
    memcpy(&magic, bytes, sizeof(magic));
    return (magic | 1) == 0xfffffff1 && !bytes[4] && !bytes[5] && bytes[7] == sizeof(uint64_t);
}

/* The system's linker merges it into another section in a position-independent program. */
static bool find_table(const struct elf_file *file, struct go_table *ret)
{
    GElf_Shdr section;
    const Elf_Data *data = elf_file_section(file, ".gopclntab", &section)
                               ?: elf_file_section(file, ".data.rel.ro.gopclntab", &section);
    if (!data && elf_file_has_section(file, ".go.buildinfo"))
        data = elf_file_section(file, ".data.rel.ro", &section);
    for (size_t at = 0; data && at + sizeof(ret->header) <= data->d_size; at += sizeof(uint64_t)) {
        *ret = (struct go_table){ (const char *)data->d_buf + at, data->d_size - at };
        if (has_magic(ret->bytes) && read_at(ret, 0, 0, &ret->header, sizeof(ret->header)) &&
            ret->header.names >= sizeof(ret->header) && ret->header.names < ret->header.functions)
            return true;
    }
    return false;
}

static bool read_header(const struct elf_file *file, struct go_table *table)
{
    enum {
        MOST_PADDING = 32
    };
    GElf_Shdr section;
    struct header *header = &table->header;
    struct entry last;
    if (!find_table(file, table) || header->function_count >= UINT32_MAX ||
        !read_entry(table, header->function_count, &last))
        return false;
    /* It may be left to a relocation. Code that fills the section can have only one start. */
    if (!header->text_start && elf_file_section(file, ".text", &section) &&
        section.sh_size - last.start < MOST_PADDING)
        header->text_start = section.sh_addr;
    return header->text_start;
}

static const struct go_table *table_of(struct binary *binary)
{
    if (!binary->go_table) {
        binary->go_table = g_new(struct go_table, 1);
        if (!read_header(binary->file, binary->go_table))
            *binary->go_table = (struct go_table){ 0 };
    }
    return binary->go_table;
}

bool go_function_at(struct binary *binary, uint32_t index, struct go_function *ret)
{
    const struct go_table *table = table_of(binary);
    const struct header *header = &table->header;
    struct entry entry, next;
    struct record record;
    char first;
    if (index >= header->function_count || !read_entry(table, index, &entry) ||
        !read_entry(table, index + 1, &next) ||
        !read_at(table, header->functions, entry.record, &record, sizeof(record)) ||
        !read_at(table, header->names, record.name, &first, 1))
        return false;
    const char *name = table->bytes + header->names + record.name;
    *ret = (struct go_function){ header->text_start + entry.start, header->text_start + next.start,
                                 name, record.frame_sizes };
    return memchr(name, 0, table->bytes + table->size - name);
}

bool go_function_find(struct binary *binary, uint64_t address, struct go_function *ret)
{
    for (uint32_t low = 0, high = table_of(binary)->header.function_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (!go_function_at(binary, middle, ret))
            return false;
        if (address < ret->start)
            high = middle;
        else if (address >= ret->end)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

static bool read_varint(const struct go_table *table, uint64_t *offset, uint32_t *ret)
{
    *ret = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        if (shift > 28 || !read_at(table, table->header.values, (*offset)++, &byte, 1))
            return false;
        *ret |= (uint32_t)(byte & 0x7f) << shift;
    }
    return true;
}

/* Pairs of a zigzag change of the value, and the length of code for which it then holds. */
bool go_frame_size(struct binary *binary, const struct go_function *function, uint64_t address,
                   int32_t *ret)
{
    const struct go_table *table = table_of(binary);
    uint64_t offset = function->frame_sizes, end = function->start;
    for (uint32_t value = UINT32_MAX, change, length;
         function->frame_sizes && read_varint(table, &offset, &change) && change &&
         read_varint(table, &offset, &length);) {
        value += (change >> 1) ^ -(change & 1);
        end += length;
        if (address < end) {
            *ret = (int32_t)value;
            return value < INT32_MAX / 2;
        }
    }
    return false;
}
