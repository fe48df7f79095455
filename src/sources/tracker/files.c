/* From an address to a module of the store. */
#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"
#include "sources/tracker/state.h"
#include "symbols/binary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static bool has_file(const char *path)
{
    static const char *const pseudo[] = { "//anon", "/memfd:",        "/dev/zero",
                                          "/SYSV",  "/anon_hugepage", NULL };
    FOR_EACH_NAME (prefix, pseudo) {
        if (g_str_has_prefix(path, prefix))
            return false;
    }
    return *path == '/' || g_str_equal(path, "[vdso]") || g_str_has_prefix(path, "[kernel.");
}

struct mapped_file *files_find(struct tracker *tracker, int32_t pid,
                               const struct record_mapping *mapping)
{
    if (!has_file(mapping->path))
        return NULL;
    g_autofree char *build_id = text_hex(mapping->build_id, mapping->build_id_size);
    /* A 32-bit process has a vDSO of its own kind. perf's lists of build IDs call it this. */
    bool is_vdso32 = g_str_equal(mapping->path, "[vdso]") && mapping->start <= UINT32_MAX;
    const char *path = is_vdso32 ? "[vdso32]" : mapping->path;
    g_autofree char *key = g_strdup_printf("%s %" PRIu64 " %" PRIu64 " %s", build_id,
                                           mapping->inode, mapping->generation, path);
    struct mapped_file *file = g_hash_table_lookup(tracker->files, key);
    if (!file) {
        file = g_new(struct mapped_file, 1);
        *file = (struct mapped_file){ tracker_keep(tracker, path),
                                      *build_id ? tracker_keep(tracker, build_id) : NULL,
                                      mapping->inode, mapping->generation };
        g_hash_table_insert(tracker->files, g_steal_pointer(&key), file);
    }
    file->pid = pid;
    return file;
}

void tracker_set_build_id(struct tracker *tracker, const char *path, const char *build_id)
{
    g_hash_table_insert(tracker->build_ids, (char *)tracker_keep(tracker, path),
                        (char *)tracker_keep(tracker, build_id));
}

void tracker_set_local(struct tracker *tracker, int64_t written_ns)
{
    tracker->recorded_ns = written_ns;
}

/* A copy of a recording is younger than the recording, so its records' times also set a limit. They
 * count from boot, on a clock of their own; an earlier boot only makes the limit later. */
int64_t files_mapped_before_ns(const struct tracker *tracker)
{
    int64_t boot_ns = (g_get_real_time() - g_get_monotonic_time()) * 1000;
    if (!tracker->latest_time || tracker->latest_time > (uint64_t)tracker->recorded_ns)
        return tracker->recorded_ns;
    return MIN(tracker->recorded_ns, boot_ns + (int64_t)tracker->latest_time + CLOCK_SLACK_NS);
}

/* Inode numbers are used again, and some file systems then count up a generation. */
static bool is_unchanged(const struct tracker *tracker, const struct mapped_file *file)
{
    struct stat status;
    if (stat(file->path, &status) || !S_ISREG(status.st_mode) || status.st_ino != file->inode)
        return false;
    SCOPED(descriptor) int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    long generation = 0;
    if (file->generation && !ioctl(descriptor, FS_IOC_GETVERSION, &generation) &&
        (uint32_t)generation != (uint32_t)file->generation)
        return false;
    return tracker->request || timespec_ns(status.st_ctim) <= files_mapped_before_ns(tracker);
}

/* perf record keeps a copy of each file that has samples. */
static struct binary *open_from_perf_cache(const char *build_id)
{
    const char *home = getenv("HOME");
    if (!home || strlen(build_id) < 3)
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/.debug/.build-id/%.2s/%s/elf", home, build_id, build_id + 2);
    return binary_open_build(path, build_id);
}

static struct binary *open_binary(const struct tracker *tracker, const struct mapped_file *file)
{
    const char *build_id = file->build_id ?: g_hash_table_lookup(tracker->build_ids, file->path);
    if (g_str_equal(file->path, "[vdso]")) {
        struct binary *ours = binary_open_vdso();
        if (!ours || tracker->request || (build_id && !g_strcmp0(binary_build_id(ours), build_id)))
            return ours;
        binary_close(ours);
    }
    if (build_id)
        return binary_open_build(file->path, build_id) ?: open_from_perf_cache(build_id);
    return is_unchanged(tracker, file) ? binary_open(file->path, NULL) : NULL;
}

/* A process in a container or a chroot has other files at the same paths. */
static struct binary *open_in_its_root(const struct tracker *tracker, struct mapped_file file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root%s", file.pid, file.path);
    file.path = path;
    return tracker->request ? open_binary(tracker, &file) : NULL;
}

struct binary *files_open(struct tracker *tracker, struct mapped_file *file)
{
    if (!file->is_opened) {
        file->is_opened = true;
        file->binary = open_binary(tracker, file) ?: open_in_its_root(tracker, *file);
        if (file->binary)
            file->module = store_add_module(tracker->store, file->path, file->binary);
    }
    return file->binary;
}

static struct location locate_in_file(struct tracker *tracker,
                                      const struct tracked_mapping *mapping, uint64_t address)
{
    struct mapped_file *file = mapping->file;
    uint64_t offset = address - mapping->start + mapping->offset;
    struct binary *binary = files_open(tracker, file);
    if (binary && binary_address_of(binary, offset, &address))
        return (struct location){ file->module, address, binary };
    if (!file->raw_module) {
        file->raw_module = store_add_module(tracker->store, file->path, NULL);
        store_name_by_offset(tracker->store, file->raw_module);
        g_autofree char *name = g_path_get_basename(file->path);
        if (!binary && !tracker->request)
            names_add_once(&tracker->unnamed_files, tracker_keep(tracker, name));
        if (!binary && tracker->request && *file->path == '/')
            store_add_finding(tracker->store, "module-unnamed", SEVERITY_NOTE,
                              "Code in %s is shown by offset: that file has been removed or "
                              "changed, or is not an ELF file.",
                              file->path);
    }
    return (struct location){ file->raw_module, offset };
}

bool tracker_locate(struct tracker *tracker, struct tracked_process *process, uint64_t address,
                    struct location *ret)
{
    const struct tracked_mapping *mapping = space_find(process->space, address);
    if (!mapping || !mapping->is_code) {
        *ret = (struct location){ 0 };
        return false;
    }
    if (!mapping->file && !process->generated)
        process->generated = store_add_module(tracker->store, "[generated]", NULL);
    *ret = mapping->file ? locate_in_file(tracker, mapping, address)
                         : (struct location){ process->generated, address };
    return true;
}

struct location tracker_locate_kernel(struct tracker *tracker, uint64_t address)
{
    const struct tracked_mapping *mapping = space_find(tracker->kernel_space, address);
    if (mapping && mapping->file && *mapping->path == '/')
        return locate_in_file(tracker, mapping, address);
    if (!tracker->kernel_module)
        tracker->kernel_module = store_add_module(
            tracker->store, tracker->request ? "[kernel]" : "[kernel.kallsyms]", NULL);
    address_set_add(&tracker->kernel_addresses, address);
    return (struct location){ tracker->kernel_module, address };
}

struct location tracker_locate_sample(struct tracker *tracker, struct tracked_process *process,
                                      const struct record *sample)
{
    unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    struct location location;
    if (mode == PERF_RECORD_MISC_KERNEL)
        return tracker_locate_kernel(tracker, sample->sample.ip);
    tracker_locate(tracker, process, sample->sample.ip, &location);
    return location;
}
