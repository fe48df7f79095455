#include "sources/engine/ledger_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    PAGE = 4096,
    /* Entries can be claimed and never written, so a table may reach a little into a hole. */
    UNWRITTEN_ALLOWANCE = 1 << 20,
};

const uint8_t record_minimum_sizes[256] = {
    [LEDGER_PROGRAM] = sizeof(struct ledger_program),
    [LEDGER_SHAPE] = sizeof(struct ledger_shape),
    [LEDGER_MODULE] = sizeof(struct ledger_module),
    [LEDGER_FRAGMENT] = sizeof(struct ledger_fragment),
    [LEDGER_STRETCH] = sizeof(struct ledger_stretch),
    [LEDGER_TALLY] = sizeof(struct ledger_tally),
    [LEDGER_REAPED] = sizeof(struct ledger_reaped),
    [LEDGER_THREAD_NAME] = sizeof(struct ledger_thread_name),
    [LEDGER_TAIL... LEDGER_FETCH_MISSES] = sizeof(struct ledger_edge),
    [LEDGER_ARC] = sizeof(struct ledger_arc),
    [LEDGER_OBJECT] = sizeof(struct ledger_object),
    [LEDGER_SHARED_WRITE] = sizeof(struct ledger_shared_write),
    [LEDGER_REGION] = sizeof(struct ledger_region) + 4, /* with its name */
    [LEDGER_MARK] = sizeof(struct ledger_mark),
    [LEDGER_WRAPPER] = sizeof(struct ledger_wrapper),
    [LEDGER_SYSCALL... LEDGER_FAULTS] = sizeof(struct ledger_edge),
};

/* The file is all holes, but its size counts against `ulimit -f`. */
static struct error *grow_to_full_size(int descriptor)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_max < LEDGER_SIZE)
        return error_create("lift the limit, or make it a soft one with 'ulimit -S -f'",
                            "the engine's shared memory cannot be made under a hard limit on "
                            "file size");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    int failure = ftruncate(descriptor, LEDGER_SIZE) == 0 ? 0 : errno;
    setrlimit(RLIMIT_FSIZE, &limit);
    if (failure)
        return error_from_errno(failure, NULL, "cannot size the engine's shared memory");
    fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
    return NULL;
}

/* Not pwrite, which `ulimit -f` would stop. `at` is the start of a page. */
static struct error *write_pages(const struct ledger *ledger, const void *bytes, size_t size,
                                 uint64_t at)
{
    void *pages =
        mmap(NULL, size, PROT_WRITE, MAP_SHARED | MAP_POPULATE, ledger->descriptor, (off_t)at);
    if (pages == MAP_FAILED)
        return error_from_errno(errno, NULL, "cannot map the engine's shared memory");
    memcpy(pages, bytes, size);
    munmap(pages, size);
    return NULL;
}

struct error *ledger_create(const struct ledger_settings *settings, struct ledger **ret)
{
    SCOPED(ledger) struct ledger *ledger = g_new0(struct ledger, 1);
    ledger->descriptor = memfd_create("assay-ledger", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ledger->descriptor < 0)
        return error_from_errno(errno, NULL, "cannot create the engine's shared memory");
    TRY(grow_to_full_size(ledger->descriptor));
    void *header = mmap(NULL, sizeof(struct ledger_header), PROT_READ | PROT_WRITE, MAP_SHARED,
                        ledger->descriptor, 0);
    if (header == MAP_FAILED)
        return error_from_errno(errno, NULL, "cannot map the engine's shared memory");
    ledger->header = header;
    ledger->header->magic = LEDGER_MAGIC;
    ledger->header->settings = *settings;
    ledger->header->process_count = 1;
    const struct ledger_process first = { .parent = LEDGER_NONE };
    TRY(write_pages(ledger, &first, sizeof(first), LEDGER_PROCESSES));
    *ret = g_steal_pointer(&ledger);
    return NULL;
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    if (ledger->header)
        munmap(ledger->header, sizeof(*ledger->header));
    release_descriptor(&ledger->descriptor);
    g_free(ledger);
}

struct error *ledger_damaged(const char *part)
{
    return error_create("look for a wild write with AddressSanitizer; if there is none, report "
                        "this as a fault in assay",
                        "the counts cannot be trusted: the engine's record of %s is damaged", part);
}

/* Keeps a scribbled size from making us allocate or map terabytes of holes. */
static bool could_be_written(const struct ledger *ledger, uint64_t size)
{
    struct stat status;
    return size <= UNWRITTEN_ALLOWANCE ||
           (fstat(ledger->descriptor, &status) == 0 &&
            size <= (uint64_t)status.st_blocks * S_BLKSIZE + UNWRITTEN_ALLOWANCE);
}

static bool is_in_heap(uint64_t offset, uint64_t size)
{
    return offset >= LEDGER_HEAP && offset % sizeof(uint64_t) == 0 && offset <= LEDGER_SIZE &&
           size <= LEDGER_SIZE - offset;
}

static struct error *read_exactly(const struct ledger *ledger, void *to, size_t size, uint64_t at)
{
    if (pread(ledger->descriptor, to, size, (off_t)at) != (ssize_t)size)
        return error_from_errno(errno, NULL, "cannot read the engine's shared memory");
    return NULL;
}

struct error *ledger_append(const struct ledger *ledger, const void *bytes, size_t size,
                            uint64_t *ret)
{
    *ret = LEDGER_HEAP + atomic_fetch_add(&ledger->header->heap_used, (size / PAGE + 1) * PAGE);
    if (!size)
        return NULL;
    if (!is_in_heap(*ret, size) || *ret % PAGE)
        return ledger_damaged("its memory");
    return write_pages(ledger, bytes, size, *ret);
}

struct error *ledger_read_table(const struct ledger *ledger, uint64_t offset, uint32_t count,
                                size_t size, void *ret)
{
    if (!could_be_written(ledger, count * size))
        return ledger_damaged("processes");
    g_autofree void *table = g_malloc_n(count, size);
    TRY(read_exactly(ledger, table, count * size, offset));
    *(void **)ret = g_steal_pointer(&table);
    return NULL;
}

struct error *ledger_read_slab(const struct ledger *ledger, uint64_t offset, uint32_t counter_count,
                               count_taker *take, void *context)
{
    uint64_t values[4 * PAGE / sizeof(uint64_t)];
    uint64_t end = offset + counter_count * sizeof(*values);
    if (!is_in_heap(offset, end - offset))
        return ledger_damaged("a thread");
    for (uint64_t at = offset; at < end; at += sizeof(values)) {
        off_t data = lseek(ledger->descriptor, (off_t)at, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            break;
        at = MAX(at, (uint64_t)MAX(data, 0));
        if (at >= end)
            break;
        size_t size = MIN(sizeof(values), end - at);
        TRY(read_exactly(ledger, values, size, at));
        uint32_t first = (uint32_t)((at - offset) / sizeof(*values));
        for (uint32_t i = 0; i < size / sizeof(*values); i++)
            if (values[i])
                TRY(take(context, first + i, values[i]));
    }
    return NULL;
}

struct error *log_map(const struct ledger *ledger, const struct ledger_image *image, size_t limit,
                      struct log *ret)
{
    *ret = (struct log){ 0 };
    uint64_t size = MIN(image->log_used, limit), lead = image->log_offset % PAGE;
    if (size == 0)
        return NULL;
    if (!is_in_heap(image->log_offset, size) || !could_be_written(ledger, size))
        return ledger_damaged("a process");
    const char *pages = mmap(NULL, lead + size, PROT_READ, MAP_SHARED | MAP_POPULATE,
                             ledger->descriptor, (off_t)(image->log_offset - lead));
    if (pages == MAP_FAILED)
        return error_from_errno(errno, NULL, "cannot map the engine's shared memory");
    *ret = (struct log){ pages + lead, size };
    return NULL;
}

void log_unmap(struct log *log)
{
    size_t lead = (uintptr_t)log->bytes % PAGE;
    if (log->size)
        munmap((char *)log->bytes - lead, lead + log->size);
    *log = (struct log){ 0 };
}
