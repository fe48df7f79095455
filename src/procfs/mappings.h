/* A process's mappings, from /proc/PID/maps. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_mapping {
    uint64_t start, end, offset, device, inode;
    bool is_executable, is_shared;
    const char *path; /* interned; "" if anonymous, or a name such as "[vdso]" */
};

struct proc_mappings {
    GArray *all;         /* struct proc_mapping, ascending */
    unsigned generation; /* goes up when the executable ones change */
};

/* Keeps what it had if the process has gone. */
void proc_mappings_read(struct proc_mappings *mappings, pid_t pid);
void proc_mappings_clear(struct proc_mappings *mappings);

/* The result lasts until the next read. NULL if there is none. */
const struct proc_mapping *proc_mappings_find(const struct proc_mappings *mappings,
                                              uint64_t address);
const struct proc_mapping *proc_mappings_named(const struct proc_mappings *mappings,
                                               const char *path);

static inline guint proc_mappings_count(const struct proc_mappings *mappings)
{
    return mappings->all ? mappings->all->len : 0;
}

static inline const struct proc_mapping *proc_mappings_at(const struct proc_mappings *mappings,
                                                          guint index)
{
    return &g_array_index(mappings->all, struct proc_mapping, index);
}
