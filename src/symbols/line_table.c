#include "symbols/line_table.h"

#include <dwarf.h>

#include "base/radix_sort.h"
#include "symbols/forms.h"

enum {
    MAX_FILES = 1 << 20,
    MAX_COLUMNS = 1 << 12,
    OPCODE_COUNT = 256,
};

struct header {
    const struct line_sections *sections;
    struct form_widths widths;
    unsigned version, instruction_size, first_special;
    const uint8_t *operand_counts; /* from opcode 1 */
    struct {
        uint16_t address;
        int16_t line;
    } steps[OPCODE_COUNT]; /* of each special opcode */
};

struct position {
    uint64_t address, file, column;
    uint32_t line;
};

static struct unpacker section_of(const struct elf_file *file, const char *name)
{
    g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
    GElf_Shdr header;
    const Elf_Data *data =
        elf_file_section(file, name, &header) ?: elf_file_section(file, old_name, &header);
    const uint8_t *bytes = data ? data->d_buf : (const uint8_t *)"";
    bool is_readable =
        data && !(header.sh_flags & SHF_COMPRESSED) && file->header.e_ident[EI_DATA] == ELFDATA2LSB;
    return (struct unpacker){ bytes, bytes + (is_readable ? data->d_size : 0) };
}

struct line_sections line_sections_of(const struct elf_file *file)
{
    return (struct line_sections){ section_of(file, ".debug_line"),
                                   section_of(file, ".debug_line_str"),
                                   section_of(file, ".debug_str") };
}

/* Takes the next `size` bytes out of `in`. */
static struct unpacker take(struct unpacker *in, uint64_t size)
{
    const uint8_t *start = in->at;
    unpack_skip(in, size);
    return (struct unpacker){ in->failed ? in->at : start, in->at, in->failed };
}

/* ---- Directories and files. ---- */

static const char *read_path(struct unpacker *in, uint64_t form, const struct header *header)
{
    if (form == DW_FORM_string)
        return unpack_string(in);
    struct unpacker strings =
        form == DW_FORM_strp ? header->sections->strings : header->sections->line_strings;
    unpack_skip(&strings, form_read(in, form, header->widths));
    const char *path = unpack_string(&strings);
    return strings.failed || (form != DW_FORM_strp && form != DW_FORM_line_strp) ? NULL : path;
}

static void add_file(GArray *files, const char *name, const GArray *directories, uint64_t number)
{
    struct line_file file = { NULL, name };
    if (number < directories->len)
        file.directory = g_array_index(directories, struct line_file, number).name;
    g_array_append_val(files, file);
}

/* DWARF 5 describes the fields of an entry first. */
static void read_entries(struct unpacker *in, const struct header *header, GArray *entries,
                         const GArray *directories)
{
    uint64_t field_count = unpack_fixed(in, 1);
    struct unpacker description = *in;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        unpack_number(in);
    for (uint64_t left = unpack_number(in); left && entries->len < MAX_FILES; left--) {
        struct unpacker fields = description;
        const uint8_t *start = in->at;
        const char *name = NULL;
        uint64_t directory = 0;
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t content = unpack_number(&fields), form = unpack_number(&fields);
            if (content == DW_LNCT_path)
                name = read_path(in, form, header);
            else if (content == DW_LNCT_directory_index)
                directory = form_read(in, form, header->widths);
            else
                form_read(in, form, header->widths);
        }
        if (in->failed || in->at == start)
            return;
        add_file(entries, name, directories, directory);
    }
}

static void read_files(struct unpacker *in, const struct header *header, GArray *files)
{
    g_autoptr(GArray) directories = g_array_new(FALSE, TRUE, sizeof(struct line_file));
    if (header->version >= 5) {
        read_entries(in, header, directories, directories);
        read_entries(in, header, files, directories);
        return;
    }
    g_array_set_size(directories, 1);
    g_array_set_size(files, 1);
    for (const char *name; *(name = unpack_string(in));)
        add_file(directories, name, directories, 0);
    for (const char *name; *(name = unpack_string(in)) && files->len < MAX_FILES;) {
        add_file(files, name, directories, unpack_number(in));
        unpack_number(in); /* its time */
        unpack_number(in); /* its size */
    }
}

/* Leaves `in` as the unit's program, which is empty if the header is damaged. */
static void read_header(struct unpacker *in, struct header *header, GArray *files)
{
    uint64_t length = unpack_fixed(in, 4);
    header->widths.offset = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    *in = take(in, length == DWARF3_LENGTH_64_BIT ? unpack_fixed(in, 8) : length);
    header->version = unpack_fixed(in, 2);
    unpack_skip(in, header->version >= 5 ? 2 : 0); /* sizes of an address and a segment */
    struct unpacker fields = take(in, unpack_fixed(in, header->widths.offset));
    header->instruction_size = unpack_fixed(&fields, 1);
    unpack_skip(&fields, header->version >= 4 ? 2 : 1); /* what VLIW code and debuggers need */
    int line_base = (int8_t)unpack_fixed(&fields, 1);   // NOLINT(*-signed-char-misuse,cert-str34-c)
    unsigned line_range = unpack_fixed(&fields, 1);
    header->first_special = unpack_fixed(&fields, 1);
    header->operand_counts = take(&fields, header->first_special - 1).at;
    read_files(&fields, header, files);
    if (fields.failed || !line_range || header->version < 2 || header->version > 5) {
        unpack_fail(in);
        return;
    }
    for (unsigned i = 0; header->first_special + i < OPCODE_COUNT; i++) {
        header->steps[header->first_special + i].address =
            i / line_range * header->instruction_size;
        header->steps[header->first_special + i].line = (int16_t)(line_base + i % line_range);
    }
}

/* ---- Rows. ---- */

/* Of a sequence's rows at one address, only the last has any code. */
static inline void add_row(struct line_table *table, size_t first, const struct position *at,
                           bool ends)
{
    table->count -= table->count > first && table->rows[table->count - 1].key / 2 == at->address;
    if (table->count == table->capacity) {
        table->capacity = MAX(256, 2 * table->capacity);
        table->rows = g_renew(struct line_row, table->rows, table->capacity);
    }
    table->rows[table->count++] =
        (struct line_row){ 2 * at->address + !ends, ends || at->file >= MAX_FILES ? 0 : at->line,
                           at->file, at->column < MAX_COLUMNS ? at->column : 0 };
}

/* False if the program ends before the sequence does, or the linker has discarded its code. */
static bool read_sequence(struct unpacker *in, const struct header *header,
                          struct line_table *table)
{
    struct position at = { .file = 1, .line = 1 };
    size_t first = table->count;
    bool is_kept = false;
    while (in->at != in->end) {
        uint8_t opcode = *in->at++;
        if (opcode >= header->first_special) {
            at.address += header->steps[opcode].address;
            at.line += header->steps[opcode].line;
            add_row(table, first, &at, false);
            continue;
        }
        switch (opcode) {
        case 0: {
            struct unpacker extended = take(in, unpack_number(in));
            opcode = unpack_fixed(&extended, 1);
            if (opcode == DW_LNE_end_sequence) {
                add_row(table, first, &at, true);
                return is_kept;
            }
            if (opcode == DW_LNE_set_address) {
                at.address = unpack_fixed(&extended, extended.end - extended.at);
                is_kept = (int64_t)at.address > 0;
            }
            break;
        }
        case DW_LNS_copy:
            add_row(table, first, &at, false);
            break;
        case DW_LNS_advance_pc:
            at.address += unpack_number(in) * header->instruction_size;
            break;
        case DW_LNS_advance_line:
            at.line += unpack_signed(in);
            break;
        case DW_LNS_set_file:
            at.file = unpack_number(in);
            break;
        case DW_LNS_set_column:
            at.column = unpack_number(in);
            break;
        case DW_LNS_const_add_pc:
            at.address += header->steps[OPCODE_COUNT - 1].address;
            break;
        case DW_LNS_fixed_advance_pc:
            at.address += unpack_fixed(in, 2);
            break;
        default:
            for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
                unpack_number(in);
        }
    }
    return false;
}

struct line_table *line_table_read(const struct line_sections *sections, uint64_t offset)
{
    struct line_table *table = g_new0(struct line_table, 1);
    table->files = g_array_new(FALSE, TRUE, sizeof(struct line_file));
    struct header header = { sections };
    struct unpacker in = sections->lines;
    unpack_skip(&in, offset);
    read_header(&in, &header, table->files);
    while (in.at != in.end) {
        size_t first = table->count;
        if (!read_sequence(&in, &header, table))
            table->count = first;
    }
    table->rows = g_renew(struct line_row, table->rows, table->capacity = table->count);
    radix_sort(table->rows, table->count, sizeof(*table->rows));
    return table;
}

void line_table_destroy(struct line_table *table)
{
    if (!table)
        return;
    g_array_unref(table->files);
    g_free(table->rows);
    g_free(table);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
                                       uint64_t *limit)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->rows[middle].key / 2 <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < table->count)
        *limit = MIN(*limit, table->rows[low].key / 2);
    return low && table->rows[low - 1].line ? &table->rows[low - 1] : NULL;
}
