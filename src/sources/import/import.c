#include "sources/import/importers.h"

#include "base/temporary_file.h"
#include "sources/perf_data/perf_data.h"
#include "store/result.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    CHUNK_SIZE = 1 << 16
};

/* The first that recognises a file reads it. */
static const struct importer *const importers[] = {
    &perf_data_importer,
    &papi_importer,
    &text_importer,
    NULL,
};

static struct error *cannot_read(const struct import *import)
{
    return error_from_errno(errno, "check the name and its permissions", "cannot read %s",
                            import->name);
}

static struct error *cannot_copy(const struct import *import)
{
    return error_from_errno(
        errno, errno == EFBIG ? "name a file, or raise 'ulimit -f'" : "make room, or set TMPDIR",
        "cannot copy %s to %s", import->name, g_get_tmp_dir());
}

static struct error *spool(struct import *import)
{
    SCOPED(descriptor) int stream = import->descriptor;
    import->descriptor = temporary_file_create();
    if (import->descriptor < 0)
        return cannot_copy(import);
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    for (ssize_t size; (size = read(stream, chunk, CHUNK_SIZE)); import->size += size) {
        if (size < 0)
            return cannot_read(import);
        if (import->size > (uint64_t)IMPORT_MAX_GIB << 30)
            return error_create("save it to a file, and name that", "%s has more than %d GiB",
                                import->name, IMPORT_MAX_GIB);
        for (ssize_t done = 0, step; done < size; done += step) {
            step =
                pwrite(import->descriptor, chunk + done, size - done, (off_t)import->size + done);
            if (step < 0)
                return cannot_copy(import);
        }
    }
    return NULL;
}

struct error *import_open(const char *path, const char *cpu, struct import **ret)
{
    bool is_stdin = g_str_equal(path, "-");
    SCOPED(import) struct import *import = g_new(struct import, 1);
    *import = (struct import){ .name = is_stdin ? "standard input" : path,
                               .descriptor = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                      : open(path, O_RDONLY | O_CLOEXEC),
                               .cpu = cpu };
    /* perf record --threads writes a directory, which starts with this file. */
    int first = import->descriptor < 0
                    ? -1
                    : openat(import->descriptor, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (first >= 0) {
        close(import->descriptor);
        import->descriptor = first;
    }
    struct stat status;
    if (import->descriptor < 0 || fstat(import->descriptor, &status))
        return cannot_read(import);
    if (S_ISREG(status.st_mode) && lseek(import->descriptor, 0, SEEK_CUR) == 0)
        import->size = status.st_size;
    else if (S_ISBLK(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(import->descriptor)))
        return error_create("name a file, or pipe one in", "%s is a device", import->name);
    else
        TRY(spool(import));
    *ret = g_steal_pointer(&import);
    return NULL;
}

void import_close(struct import *import)
{
    if (import)
        release_descriptor(&import->descriptor);
    g_free(import);
}

struct error *import_read(const struct import *import, struct store *store)
{
    g_autofree char *head = g_malloc0(CHUNK_SIZE + 1);
    ssize_t size = pread(import->descriptor, head, CHUNK_SIZE, 0);
    if (size < 0)
        return cannot_read(import);
    const struct importer *const *importer = importers;
    while (*importer && !(*importer)->recognises(head, size))
        importer++;
    return *importer ? (*importer)->read(import, store) : import_holds_no_counts(import);
}

struct error *import_holds_no_counts(const struct import *import)
{
    if (import_is_result(import))
        return error_create("'assay report' and 'assay check' read it as it is",
                            "%s is a result already", import->name);
    g_autoptr(GString) remedy = g_string_new("expected the output of");
    for (const struct importer *const *importer = importers; *importer; importer++)
        g_string_append_printf(remedy, "%s %s", importer == importers ? ":" : ";",
                               (*importer)->name);
    g_string_append(remedy, ". perf stat prints on standard error: use its -o FILE, or 2>FILE");
    return error_create(remedy->str, "%s %s", import->name,
                        import->size ? "holds no counts" : "is empty");
}

bool import_is_result(const struct import *import)
{
    return result_is_in_file(import->descriptor);
}
