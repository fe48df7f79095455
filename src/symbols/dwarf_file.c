#include "symbols/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdlib.h>

#include "base/plain_file.h"
#include "base/scoped.h"
#include "base/shortage.h"
#include "symbols/debug_file.h"
#include "symbols/inflate.h"

/* As GLib does. */
__attribute__((noreturn)) static void run_out_of_memory(void)
{
    errno = ENOMEM;
    abort();
}

Dwarf *dwarf_file_begin(const struct elf_file *file)
{
    /* A section that there is no room to unpack is left out without an error. */
    errno = 0;
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    shortage_note(errno);
    if (dwarf)
        dwarf_new_oom_handler(dwarf, run_out_of_memory);
    return dwarf;
}

static struct elf_file *find_shared(const struct elf_file *file, const char *name,
                                    const char *build_id)
{
    g_autofree char *real = file->path ? realpath(file->path, NULL) : NULL;
    g_autofree char *directory = g_path_get_dirname(real ?: "/");
    g_autofree char *path = g_canonicalize_filename(name, directory);
    struct elf_file *found = elf_file_open(path);
    if (found && build_id && g_strcmp0(found->build_id, build_id) == 0)
        return found;
    elf_file_close(found);
    return debug_file_by_build_id(build_id);
}

struct dwarf_file dwarf_file_open(const struct elf_file *file)
{
    struct dwarf_file it = { .inflated = inflate_debug_sections(file) };
    it.sections = it.inflated ?: file;
    it.dwarf = dwarf_file_begin(it.sections);
    const char *name;
    const void *id;
    ssize_t id_size = it.dwarf ? dwelf_dwarf_gnu_debugaltlink(it.dwarf, &name, &id) : 0;
    if (id_size <= 0)
        return it;
    g_autofree char *build_id = build_id_text(id, id_size);
    it.shared_file = find_shared(file, name, build_id);
    it.shared = it.shared_file ? dwarf_file_begin(it.shared_file) : NULL;
    if (it.shared && !elf_file_has_section(it.shared_file, ".gnu_debugaltlink"))
        dwarf_setalt(it.dwarf, it.shared);
    else if (it.shared || !access(name, F_OK)) /* which libdw would then take */
        dwarf_file_close(&it);
    return it;
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    dwarf_end(file->shared);
    elf_file_close(file->shared_file);
    elf_file_close(file->inflated);
    *file = (struct dwarf_file){ 0 };
}

static const char *own_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

Dwarf_Die dwarf_file_whole_unit(Dwarf_Die *root)
{
    const char *name = own_string(root, DW_AT_dwo_name) ?: own_string(root, DW_AT_GNU_dwo_name);
    if (!name)
        return *root;
    g_autofree char *path =
        g_build_filename(*name == '/' ? "" : own_string(root, DW_AT_comp_dir) ?: "", name, NULL);
    struct stat status;
    SCOPED(descriptor) int file = plain_file_open(path, &status);
    Dwarf_Die split = { 0 };
    if (file < 0 || dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) ||
        !split.addr)
        return *root;
    dwarf_new_oom_handler(dwarf_cu_getdwarf(split.cu), run_out_of_memory);
    return split;
}
