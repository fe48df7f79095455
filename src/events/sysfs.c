#include "events/sysfs.h"

#include "base/order.h"
#include "events/data.h"

#include <fcntl.h>

#define PMUS "/sys/bus/event_source/devices"
#define TRACEPOINTS "/sys/kernel/tracing/events"

static const char *root(void)
{
    return getenv("ASSAY_HOST_ROOT") ?: "";
}

bool sysfs_is_real(void)
{
    return !*root();
}

char *sysfs_read(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_strconcat(root(), name, NULL);
    SCOPED(descriptor) int file = open(path, O_RDONLY | O_CLOEXEC);
    /* One short read: the whole of /proc/cpuinfo takes milliseconds on a large machine. */
    char text[1024];
    ssize_t size = file < 0 ? -1 : read(file, text, sizeof(text));
    return size < 0 ? NULL : g_strstrip(g_strndup(text, size));
}

static bool is_file_name(const char *name)
{
    return *name && *name != '.' && !strchr(name, '/');
}

static GStrv list_folder(const char *folder)
{
    g_autofree char *path = g_strconcat(root(), folder, NULL);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    /* NAME.scale, NAME.unit and the like describe the event NAME. */
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (!strchr(name, '.'))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, order_strings);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

char *sysfs_pmu_file(const char *pmu, const char *folder, const char *name)
{
    return is_file_name(pmu) && is_file_name(name) ? sysfs_read(PMUS "/%s/%s/%s", pmu, folder, name)
                                                   : NULL;
}

bool sysfs_pmu_lists(const char *pmu, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *text = sysfs_pmu_file(pmu, "events", lower);
    return text;
}

GStrv sysfs_pmus(void)
{
    return list_folder(PMUS);
}

GStrv sysfs_pmu_events(const char *pmu)
{
    g_autofree char *folder = g_strdup_printf(PMUS "/%s/events", pmu);
    return is_file_name(pmu) ? list_folder(folder) : g_new0(char *, 1);
}

bool sysfs_tracepoint(const char *system, const char *name, uint64_t *ret)
{
    g_autofree char *id = is_file_name(system) && is_file_name(name)
                              ? sysfs_read(TRACEPOINTS "/%s/%s/id", system, name)
                              : NULL;
    return id && read_number(id, 10, ret);
}

bool sysfs_can_read_tracepoints(void)
{
    return sysfs_tracepoint("sched", "sched_switch", &(uint64_t){ 0 });
}
