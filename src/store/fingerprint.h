/* Tells whether a source file or a binary is still the one that was measured. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct fingerprint {
    const char *path;
    uint64_t size;
    uint32_t checksum;
    bool is_newer; /* a source file that was saved after its program had been built */
};

struct fingerprint fingerprint_of(const char *path, const void *bytes, size_t size);

/* A binary's stands under its path and its build ID, if it has one, since a run can see several
 * builds at a path. For g_free. */
char *fingerprint_name_of_binary(const char *path, const char *build_id);

/* A build ID does not show that a file was patched, so it is backed by a checksum of the code or,
 * where that would hold up a short run, of the file's time. Without one, it is of the whole file.
 */
struct binary;
struct fingerprint fingerprint_of_binary(const char *name, const struct binary *binary);

/* NULL unless it is a readable, regular file of at most 64 MiB. */
GString *source_file_read(const char *path, int64_t *ret_modified_ns);
