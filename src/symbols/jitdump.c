#include "symbols/jitdump.h"

#include "base/plain_file.h"
#include "base/scoped.h"

#include <fnmatch.h>
#include <string.h>

enum {
    JITDUMP_MAGIC = 0x4a695444,
    CODE_LOAD = 0,
    CODE_MOVE = 1,
};

struct file_head {
    uint32_t magic, version, size;
};

struct record_head {
    uint32_t kind, size;
    uint64_t time;
};

/* Followed by the name, and the code. */
struct code_load {
    struct record_head head;
    uint32_t pid, tid;
    uint64_t mapped_at, address, size, index;
};

struct code_move {
    struct record_head head;
    uint32_t pid, tid;
    uint64_t mapped_at, old_address, address, size, index;
};

bool jitdump_is_named(const char *path)
{
    return fnmatch("/*jit-[0-9]*.dump", path, 0) == 0;
}

/* `names` are those of the code so far, by its index. */
static void take_record(const char *bytes, struct record_head head, GHashTable *names,
                        GArray *entries)
{
    struct code_load load;
    struct code_move move;
    struct perf_map_entry entry = { 0 };
    if (head.kind == CODE_LOAD && head.size > sizeof(load)) {
        memcpy(&load, bytes, sizeof(load));
        entry = (struct perf_map_entry){
            load.address, load.address + load.size,
            g_strndup(bytes + sizeof(load), strnlen(bytes + sizeof(load), head.size - sizeof(load)))
        };
        g_hash_table_insert(names, GSIZE_TO_POINTER(load.index), entry.name);
    } else if (head.kind == CODE_MOVE && head.size >= sizeof(move)) {
        memcpy(&move, bytes, sizeof(move));
        entry = (struct perf_map_entry){ move.address, move.address + move.size,
                                         g_strdup(g_hash_table_lookup(
                                             names, GSIZE_TO_POINTER(move.index))) };
    }
    if (entry.name)
        g_array_append_val(entries, entry);
}

GArray *jitdump_read(const char *path)
{
    struct stat status;
    SCOPED(descriptor) int descriptor = plain_file_open(path, &status);
    g_autoptr(GMappedFile) file =
        descriptor < 0 ? NULL : g_mapped_file_new_from_fd(descriptor, false, NULL);
    struct file_head start;
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    if (size < sizeof(start))
        return NULL;
    const char *bytes = g_mapped_file_get_contents(file);
    memcpy(&start, bytes, sizeof(start));
    if (start.magic != JITDUMP_MAGIC)
        return NULL;
    GArray *entries = perf_map_entries_create();
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    struct record_head head;
    for (size_t at = start.size; at + sizeof(head) <= size; at += head.size) {
        memcpy(&head, bytes + at, sizeof(head));
        if (head.size < sizeof(head) || head.size > size - at)
            break;
        take_record(bytes + at, head, names, entries);
    }
    return entries;
}
