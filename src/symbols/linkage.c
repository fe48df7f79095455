/* What other code a binary can bring into a run. */
#include <string.h>

#include "symbols/symbol_table.h"

static const char *const openers[] = {
    "dlopen",      "dlmopen",      "execl",  "execle",  "execlp",  "execv",
    "execve",      "execveat",     "execvp", "execvpe", "fexecve", "popen",
    "posix_spawn", "posix_spawnp", "system", "wordexp", NULL,
};

static bool imports_opener(const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_next_section(file, NULL, SHT_DYNSYM, &header), NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_shndx == SHN_UNDEF &&
            g_strv_contains(openers, elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: ""))
            return true;
    return !data;
}

/* Only exec tells: a static glibc holds dlopen whether it is called or not. */
static bool may_hold_exec(struct binary *binary)
{
    const GArray *symbols = binary_symbols(binary)->symbols;
    for (guint i = 0; i < symbols->len; i++)
        if (strstr(g_array_index(symbols, struct symbol, i).name, "execve"))
            return true;
    return symbols->len == 0;
}

static void read_libraries(const struct elf_file *file, struct linkage *ret)
{
    *ret = (struct linkage){ .needed = g_ptr_array_new() };
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_next_section(file, NULL, SHT_DYNAMIC, &header), NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME)
            continue;
        char *name = elf_strptr(file->elf, header.sh_link, entry.d_un.d_val);
        if (entry.d_tag == DT_SONAME)
            ret->soname = name;
        else if (name)
            g_ptr_array_add(ret->needed, name);
    }
}

void binary_read_linkage(struct binary *binary, struct linkage *ret)
{
    const struct elf_file *file = binary->file;
    read_libraries(file, ret);
    bool is_static = !ret->needed->len && !ret->soname;
    /* Go makes its system calls itself. */
    ret->open_ended = elf_file_has_section(file, ".note.go.buildid") ||
                      (is_static ? may_hold_exec(binary) : imports_opener(file));
}

bool binary_links_to(const struct binary *binary, const char *prefix, const char *section)
{
    struct linkage linkage;
    read_libraries(binary->file, &linkage);
    g_autoptr(GPtrArray) needed = linkage.needed;
    for (guint i = 0; i < needed->len; i++)
        if (g_str_has_prefix(needed->pdata[i], prefix))
            return true;
    return elf_file_has_section(binary->file, section);
}
