#include "symbols/perf_map.h"

#include "base/plain_file.h"

#include <string.h>
#include <unistd.h>

/* File times come from a clock that lags by up to a timer tick. */
#define TIMESTAMP_SLACK_NS INT64_C(20000000)
#define MAX_MAP_SIZE ((size_t)4 << 30)

static void clear_entry(void *entry)
{
    g_free(((struct perf_map_entry *)entry)->name);
}

GArray *perf_map_entries_create(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct perf_map_entry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

/* START SIZE NAME, with both numbers in hexadecimal. */
static void parse_line(GArray *entries, char *line)
{
    char *after_start, *after_size;
    uint64_t start = g_ascii_strtoull(line, &after_start, 16);
    uint64_t size = g_ascii_strtoull(after_start, &after_size, 16);
    if (after_size == after_start || !g_ascii_isspace(*after_size) || !*g_strstrip(after_size))
        return;
    struct perf_map_entry entry = { start, start + size, g_strdup(after_size) };
    g_array_append_val(entries, entry);
}

GArray *perf_map_read(int pid, int64_t started_ns)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    struct stat status;
    g_autoptr(GString) text = plain_file_read(path, MAX_MAP_SIZE, &status);
    if (!text)
        return NULL;
    /* Anyone can write to /tmp. Root's programs may have changed user. */
    bool trusted = status.st_uid == geteuid() || status.st_uid == 0 || geteuid() == 0;
    if (!trusted || modified_ns_of(&status) + TIMESTAMP_SLACK_NS < started_ns)
        return NULL;

    GArray *entries = perf_map_entries_create();
    for (char *line, *rest = text->str; (line = strsep(&rest, "\r\n"));)
        parse_line(entries, line);
    return entries;
}
