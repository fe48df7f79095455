/* A process that assay did not start, with its descendants: what -p measures. assay itself is never
 * among them, though it may be a descendant. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Their pids (pid_t), parents first. Descendants that this user may not look into are left out. */
GArray *family_processes(pid_t root);

/* What each member has used so far. */
struct family_usage;

struct family_usage *family_usage_read(pid_t root);
void family_usage_destroy(struct family_usage *usage); /* accepts NULL */

/* CPU times and faults since that reading. False if the root has gone. */
bool family_usage_since(const struct family_usage *earlier, struct rusage *ret);
