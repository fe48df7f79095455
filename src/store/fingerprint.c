#include "store/fingerprint.h"

#include "base/plain_file.h"

#include <libdeflate.h>

enum {
    MAX_SOURCE_SIZE = 64 << 20
};

struct fingerprint fingerprint_of(const char *path, const void *bytes, size_t size)
{
    return (struct fingerprint){ path, size, libdeflate_crc32(0, bytes, size) };
}

GString *source_file_read(const char *path, int64_t *ret_modified_ns)
{
    struct stat status;
    GString *text = plain_file_read(path, MAX_SOURCE_SIZE, &status);
    if (text)
        *ret_modified_ns = modified_ns_of(&status);
    return text;
}
