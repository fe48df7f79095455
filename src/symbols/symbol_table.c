#include "symbols/symbol_table.h"

#include <string.h>

#include "symbols/debug_file.h"
#include "symbols/go_table.h"

enum {
    VERSION_HIDDEN = 0x8000
};

/* The end of the executable section that holds `symbol`, or 0. */
static uint64_t code_section_end(const struct elf_file *file, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR) || symbol->st_value < section.sh_addr)
        return 0;
    return section.sh_addr + section.sh_size;
}

/* Arm's mapping symbols, and labels that the assembler would normally have dropped. */
static bool is_marker(const char *name)
{
    return !name[0] || name[0] == '$' || g_str_has_prefix(name, ".L") ||
           g_str_has_prefix(name, ".annobin");
}

static bool is_code(const struct elf_file *file, const GElf_Sym *entry, const char *name)
{
    int type = GELF_ST_TYPE(entry->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && code_section_end(file, entry) && !is_marker(name));
}

static bool is_variable(const struct elf_file *file, const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    GElf_Shdr section;
    return entry->st_size && (type == STT_OBJECT || type == STT_NOTYPE) &&
           gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) &&
           section.sh_flags & SHF_ALLOC;
}

/* Returns whether `file` has such a table. */
static bool read_symbols(struct symbol_table *table, const struct elf_file *file, GElf_Word kind)
{
    GElf_Shdr header, version_header;
    Elf_Data *data = file ? elf_getdata(elf_file_next_section(file, NULL, kind, &header), NULL) : 0;
    if (!data)
        return false;
    /* Checked once here, so that the names of functions that never ran are never touched. */
    const Elf_Data *names = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
    if (!names || !names->d_buf || !names->d_size || ((char *)names->d_buf)[names->d_size - 1])
        return false;
    Elf_Data *versions = NULL;
    if (kind == SHT_DYNSYM)
        versions =
            elf_getdata(elf_file_next_section(file, NULL, SHT_GNU_versym, &version_header), NULL);

    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        if (entry.st_shndx == SHN_UNDEF || entry.st_name >= names->d_size)
            continue;
        struct symbol symbol = {
            .name = (const char *)names->d_buf + entry.st_name,
            .type = GELF_ST_TYPE(entry.st_info),
            .binding = GELF_ST_BIND(entry.st_info),
        };
        if (!(table->purpose == SYMBOLS_OF_CODE ? is_code(file, &entry, symbol.name)
                                                : is_variable(file, &entry)))
            continue;
        GElf_Versym version;
        symbol.superseded = gelf_getversym(versions, i, &version) && (version & VERSION_HIDDEN);
        uint64_t start = entry.st_value;
        if (file->header.e_machine == EM_ARM)
            start &= ~UINT64_C(1); /* the Thumb bit */
        if (entry.st_size)
            range_table_add(&table->sized, start, start + entry.st_size, table->symbols->len);
        else
            range_table_add(&table->sizeless, start, code_section_end(file, &entry),
                            table->symbols->len);
        g_array_append_val(table->symbols, symbol);
    }
    return true;
}

static void read_go_functions(struct symbol_table *table, struct binary *binary)
{
    struct go_function function;
    for (uint32_t i = 0; go_function_at(binary, i, &function); i++) {
        struct symbol symbol = { function.name, STT_FUNC, STB_LOCAL };
        range_table_add(&table->sized, function.start, function.end, table->symbols->len);
        g_array_append_val(table->symbols, symbol);
    }
}

struct symbol_table *symbol_table_read(struct binary *binary, enum symbol_purpose purpose)
{
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->purpose = purpose;
    table->symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    if (!read_symbols(table, binary->file, SHT_SYMTAB) &&
        !read_symbols(table, binary_debug_file(binary), SHT_SYMTAB)) {
        read_symbols(table, binary->file, SHT_DYNSYM);
        table->embedded = debug_file_embedded(binary->file);
        table->has_exports_only = !read_symbols(table, table->embedded, SHT_SYMTAB);
        if (purpose == SYMBOLS_OF_CODE)
            read_go_functions(table, binary);
    }
    range_table_seal(&table->sized);
    range_table_seal(&table->sizeless);
    return table;
}

const struct symbol_table *binary_symbols(struct binary *binary)
{
    if (!binary->symbols)
        binary->symbols = symbol_table_read(binary, SYMBOLS_OF_CODE);
    return binary->symbols;
}

void symbol_table_destroy(struct symbol_table *table)
{
    if (!table)
        return;
    g_array_unref(table->symbols);
    range_table_clear(&table->sized);
    range_table_clear(&table->sizeless);
    elf_file_close(table->embedded);
    g_free(table);
}

/* A name may itself start with the @ that marks a version. */
static size_t unversioned_length(const char *name)
{
    return *name ? 1 + strcspn(name + 1, "@") : 0;
}

/* Lower is better: free, not cfree@GLIBC_2.2.5, __libc_free or __GI___libc_free. */
static uint64_t obscurity(const struct symbol *symbol, uint8_t preferred_type)
{
    size_t length = unversioned_length(symbol->name);
    bool superseded =
        symbol->superseded || (symbol->name[length] == '@' && symbol->name[length + 1] != '@');
    uint64_t rank = symbol->type != preferred_type;
    rank = rank << 1 | (symbol->binding == STB_LOCAL);
    rank = rank << 1 | superseded;
    rank = rank << 4 | MIN(strspn(symbol->name, "_"), 15);
    rank = rank << 1 | (symbol->binding == STB_WEAK);
    return rank << 32 | (uint32_t)length;
}

const struct symbol *symbol_best_alias(const struct symbol_table *table, const struct range *last,
                                       uint64_t address, uint8_t preferred_type)
{
    const struct symbol *best = symbol_of(table, last);
    for (const struct range *range = last;
         (range = range_enclosing(range, address)) && range->start == last->start;) {
        const struct symbol *alias = symbol_of(table, range);
        uint64_t rank = obscurity(alias, preferred_type), to_beat = obscurity(best, preferred_type);
        if (rank < to_beat || (rank == to_beat && strcmp(alias->name, best->name) < 0))
            best = alias;
    }
    return best;
}

const char *symbol_spell(struct binary *binary, const char *name, const char *suffix)
{
    const char *version = name + unversioned_length(name);
    if (!*version && !*suffix)
        return name;
    g_autofree char *spelt = g_strdup_printf("%.*s%s", (int)(version - name), name, suffix);
    return g_string_chunk_insert_const(binary->strings, spelt);
}
