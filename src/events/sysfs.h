/* What the running kernel says of its PMUs. ASSAY_HOST_ROOT, if set, goes before every path, so
 * that another machine's /sys and /proc can stand in. Texts are for g_free, and NULL if missing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

bool sysfs_is_real(void);

/* The start of a file, without white space around it. */
char *sysfs_read(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A file of a PMU: `folder` is "", "format" or "events". Users' text may be given as names. */
char *sysfs_pmu_file(const char *pmu, const char *folder, const char *name);

/* Whether the PMU lists an event of this name, in lower case. */
bool sysfs_pmu_lists(const char *pmu, const char *name);

/* These are sorted, and for g_strfreev. */
GStrv sysfs_pmus(void);
GStrv sysfs_pmu_events(const char *pmu);

bool sysfs_tracepoint(const char *system, const char *name, uint64_t *ret);
bool sysfs_can_read_tracepoints(void);
