#include "store/fingerprint.h"

#include "base/plain_file.h"
#include "symbols/binary.h"

#include <libdeflate.h>

enum {
    MAX_SOURCE_SIZE = 64 << 20,
    MAX_CHECKED_CODE = 8 << 20, /* about 2 ms */
};

struct fingerprint fingerprint_of(const char *path, const void *bytes, size_t size)
{
    return (struct fingerprint){ path, size, libdeflate_crc32(0, bytes, size) };
}

char *fingerprint_name_of_binary(const char *path, const char *build_id)
{
    return g_strjoin(" ", path, build_id, NULL);
}

struct fingerprint fingerprint_of_binary(const char *name, const struct binary *binary)
{
    size_t size;
    const uint8_t *image = binary_image(binary, &size);
    if (!binary_build_id(binary))
        return fingerprint_of(name, image, size);
    size_t code_size;
    const void *code = binary_code(binary, &code_size);
    /* Every run has some packaged files, and a package gives them the same time everywhere. */
    bool is_packaged = g_str_has_prefix(name, "/usr/") && !g_str_has_prefix(name, "/usr/local/");
    if (!is_packaged && code_size <= MAX_CHECKED_CODE)
        return fingerprint_of(name, code, code_size);
    int64_t modified_ns = binary_modified_ns(binary);
    return (struct fingerprint){ name, size,
                                 libdeflate_crc32(0, &modified_ns, sizeof(modified_ns)) };
}

GString *source_file_read(const char *path, int64_t *ret_modified_ns)
{
    struct stat status;
    GString *text = plain_file_read(path, MAX_SOURCE_SIZE, &status);
    if (text)
        *ret_modified_ns = modified_ns_of(&status);
    return text;
}
