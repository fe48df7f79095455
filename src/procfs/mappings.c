#include "procfs/mappings.h"

#include "base/kernel_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The kernel escapes a newline, and nothing else. */
static const char *intern_path(const char *text)
{
    if (!strstr(text, "\\012"))
        return g_intern_string(text);
    g_autoptr(GString) path = g_string_new(text);
    g_string_replace(path, "\\012", "\n", 0);
    return g_intern_string(access(text, F_OK) ? path->str : text);
}

static bool parse_line(const char *line, struct proc_mapping *ret)
{
    char access[5];
    unsigned major, minor;
    int length = 0;
    *ret = (struct proc_mapping){ 0 };
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &ret->start,
               &ret->end, access, &ret->offset, &major, &minor, &ret->inode, &length) < 7)
        return false;
    ret->device = makedev(major, minor);
    ret->is_executable = access[2] == 'x';
    ret->is_shared = access[3] == 's';
    ret->path = intern_path(line + length);
    return true;
}

static bool has_code_of(const struct proc_mappings *mappings, const struct proc_mappings *other)
{
    for (guint i = 0; i < proc_mappings_count(other); i++) {
        const struct proc_mapping *a = proc_mappings_at(other, i);
        const struct proc_mapping *b =
            a->is_executable ? proc_mappings_find(mappings, a->start) : a;
        if (!b || a->start != b->start || a->end != b->end || a->offset != b->offset ||
            a->inode != b->inode || a->is_executable != b->is_executable)
            return false;
    }
    return true;
}

void proc_mappings_read(struct proc_mappings *mappings, pid_t pid)
{
    g_autofree char *text = kernel_file_read(NULL, "/proc/%d/maps", pid);
    if (!text || !*text)
        return;
    struct proc_mappings fresh = { g_array_new(false, false, sizeof(struct proc_mapping)),
                                   mappings->generation };
    uint64_t end = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        struct proc_mapping mapping;
        /* The file is read in parts, so a mapping that changes meanwhile can come twice. */
        if (parse_line(line, &mapping) && mapping.start >= end) {
            g_array_append_val(fresh.all, mapping);
            end = mapping.end;
        }
    }
    fresh.generation += !has_code_of(mappings, &fresh) || !has_code_of(&fresh, mappings);
    proc_mappings_clear(mappings);
    *mappings = fresh;
}

void proc_mappings_clear(struct proc_mappings *mappings)
{
    g_clear_pointer(&mappings->all, g_array_unref);
}

static int compare_address(const void *key, const void *element)
{
    const struct proc_mapping *mapping = element;
    uint64_t address = *(const uint64_t *)key;
    return (address >= mapping->end) - (address < mapping->start);
}

const struct proc_mapping *proc_mappings_find(const struct proc_mappings *mappings,
                                              uint64_t address)
{
    if (!proc_mappings_count(mappings))
        return NULL;
    return bsearch(&address, mappings->all->data, mappings->all->len, sizeof(struct proc_mapping),
                   compare_address);
}

const struct proc_mapping *proc_mappings_named(const struct proc_mappings *mappings,
                                               const char *path)
{
    for (guint i = proc_mappings_count(mappings); i-- > 0;) {
        if (g_str_equal(proc_mappings_at(mappings, i)->path, path))
            return proc_mappings_at(mappings, i);
    }
    return NULL;
}
