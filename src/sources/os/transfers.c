/* The accounts of a process that has ended are closed to its owner. But reaping it adds them to
 * ours, with those of the descendants that it has waited for. */
#include "sources/os/transfers.h"

#include "sources/os/os.h"

#include <fcntl.h>
#include <unistd.h>

struct transfers {
    int64_t calls, bytes;
    ssize_t text_size; /* of the read that gave these, which they leave out */
};

static int64_t field(const char *text, const char *name)
{
    const char *found = strstr(text, name);
    return found ? g_ascii_strtoll(found + strlen(name), NULL, 10) : 0;
}

static struct transfers read_own(int descriptor)
{
    char text[512] = "";
    ssize_t size = pread(descriptor, text, sizeof(text) - 1, 0);
    return (struct transfers){ field(text, "syscr:") + field(text, "syscw:"),
                               field(text, "rchar:") + field(text, "wchar:"), size };
}

static void store_transfers(struct store *store, struct transfers before, struct transfers after)
{
    /* Less our own first reading, and a look for signals. */
    os_store_total(store, "io.calls", MAX(after.calls - before.calls - 2, 0), NULL);
    os_store_total(store, "io.bytes", after.bytes - before.bytes - before.text_size, NULL);
}

struct error *transfers_reap(struct launch *launch, struct store *store, struct outcome *ret)
{
    static const struct provenance unknown = {
        ORIGIN_UNAVAILABLE, "this needs /proc/self/io, and a program that assay starts"
    };
    int descriptor = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
    struct transfers before = read_own(descriptor);
    struct error *error = launch_wait(launch, ret);
    struct transfers after = read_own(descriptor);
    release_descriptor(&descriptor);
    if (!launch->is_attached && before.calls && after.calls) {
        store_transfers(store, before, after);
    } else {
        store_quantity(store, "io.calls", &unknown);
        store_quantity(store, "io.bytes", &unknown);
    }
    return error;
}
