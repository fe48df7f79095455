#include "sources/engine/census.h"

#include "base/order.h"
#include "procfs/stat.h"

#include <string.h>
#include <sys/wait.h>

enum {
    MAX_PROGRAM_RECORD = 1 << 22,
    USUAL_PROGRAM_RECORD = 1 << 12,
};

static char **parse_program(const struct record *record)
{
    const struct ledger_program *program = record->data;
    const char *text = program->strings, *end = (const char *)record->data + record->size;
    GPtrArray *strings = g_ptr_array_new();
    do {
        size_t length = strnlen(text, (size_t)(end - text));
        g_ptr_array_add(strings, g_strndup(text, length));
        text += length + 1;
    } while (text < end && strings->len < program->string_count);
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}

static struct error *read_program(const struct ledger *ledger, struct census_image *image)
{
    const size_t limits[] = { USUAL_PROGRAM_RECORD, MAX_PROGRAM_RECORD };
    for (size_t i = 0; i < G_N_ELEMENTS(limits) && !image->program; i++) {
        struct log log;
        struct record record;
        size_t offset = 0;
        TRY(log_map(ledger, &image->entry, limits[i], &log));
        if (log_next(&log, &offset, &record) && record.type == LEDGER_PROGRAM)
            image->program = parse_program(&record);
        log_unmap(&log);
    }
    return !image->program && image->entry.log_used ? ledger_damaged("a program") : NULL;
}

static int by_later_fork(const void *left, const void *right, void *images)
{
    uint64_t a = ((struct census_image *)images)[*(const uint32_t *)left].entry.inherited;
    uint64_t b = ((struct census_image *)images)[*(const uint32_t *)right].entry.inherited;
    return ORDER(b, a);
}

static void link_forks(struct census *census, GArray *forks)
{
    g_array_sort_with_data(forks, by_later_fork, census->images);
    for (guint i = 0; i < forks->len; i++) {
        uint32_t serial = g_array_index(forks, uint32_t, i);
        struct census_image *parent = &census->images[census->images[serial].entry.parent];
        census->images[serial].next_sibling = parent->first_child;
        parent->first_child = serial;
    }
}

static struct error *read_images(const struct ledger *ledger, struct census *census, uint32_t count)
{
    g_autofree struct ledger_image *entries = NULL;
    TRY(ledger_read_table(ledger, LEDGER_IMAGES, count, sizeof(*entries), &entries));
    census->images = g_new0(struct census_image, count);
    g_autoptr(GArray) forks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t serial = 0; serial < count; serial++) {
        struct census_image *image = &census->images[census->image_count++];
        *image = (struct census_image){ entries[serial], NULL, LEDGER_NONE, LEDGER_NONE };
        if (!image->entry.log_offset) { /* claimed, but not yet written */
            image->entry = (struct ledger_image){ .parent = LEDGER_NONE };
        } else if (census_is_root(image)) {
            TRY(read_program(ledger, image));
        } else if (image->entry.parent < serial) {
            struct census_image *parent = &census->images[image->entry.parent];
            /* The table is not copied at one instant, and a parent may still be running. */
            parent->entry.log_used = MAX(parent->entry.log_used, image->entry.inherited);
            image->program = parent->program;
            g_array_append_val(forks, serial);
        } else {
            return ledger_damaged("a fork");
        }
    }
    link_forks(census, forks);
    return NULL;
}

static struct error *read_processes(const struct ledger *ledger, struct census *census)
{
    uint32_t count = ledger->header->process_count;
    if (count == 0 || count > LEDGER_MAX_PROCESSES)
        return ledger_damaged("processes");
    g_autofree struct ledger_process *entries = NULL;
    TRY(ledger_read_table(ledger, LEDGER_PROCESSES, count, sizeof(*entries), &entries));
    census->processes = g_new0(struct census_process, count);
    census->process_count = count;
    for (uint32_t serial = 0; serial < count; serial++) {
        struct census_process *process = &census->processes[serial];
        process->entry = entries[serial];
        process->entry.escaped_to[sizeof(process->entry.escaped_to) - 1] = '\0';
        process->state = process->entry.ended ? PROCESS_ENDED : PROCESS_UNKNOWN;
        if (process->entry.parent >= serial)
            process->entry.parent = LEDGER_NONE;
    }
    for (uint32_t serial = 0; serial < census->image_count; serial++) {
        const struct census_image *image = &census->images[serial];
        if (image->entry.process >= count)
            return ledger_damaged("a process");
        if (image->program)
            census->processes[image->entry.process].program = image->program;
    }
    /* A vfork child that never reached exec has no image of its own. */
    for (struct census_process *it = census->processes; it < census->processes + count; it++)
        if (!it->program && it->entry.parent != LEDGER_NONE)
            it->program = census->processes[it->entry.parent].program;
    return NULL;
}

/* `unended` maps a pid to the processes that had it, since pids are used again. */
static void note_reaping(GHashTable *unended, const struct ledger_reaped *reaped)
{
    int status = reaped->wait_status;
    if (!WIFEXITED(status) && !WIFSIGNALED(status))
        return;
    GPtrArray *holders = g_hash_table_lookup(unended, GINT_TO_POINTER(reaped->pid));
    for (guint i = 0; holders && i < holders->len; i++) {
        struct census_process *process = holders->pdata[i];
        if (process->state != PROCESS_ENDED &&
            (process->entry.parent == reaped->process || holders->len == 1)) {
            process->state = PROCESS_ENDED;
            process->entry.wait_status = status;
            return;
        }
    }
}

static struct error *read_reapings(const struct ledger *ledger, const struct census *census)
{
    g_autoptr(GHashTable) unended =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t serial = 0; serial < census->process_count; serial++) {
        struct census_process *process = &census->processes[serial];
        void *pid = GINT_TO_POINTER(process->entry.pid);
        if (process->state == PROCESS_ENDED || !pid)
            continue;
        if (!g_hash_table_contains(unended, pid))
            g_hash_table_insert(unended, pid, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(unended, pid), process);
    }
    for (uint32_t serial = 0; g_hash_table_size(unended) && serial < census->image_count;
         serial++) {
        struct log log;
        struct record record;
        TRY(log_map(ledger, &census->images[serial].entry, SIZE_MAX, &log));
        for (size_t offset = 0; log_next(&log, &offset, &record);)
            if (record.type == LEDGER_REAPED)
                note_reaping(unended, record.data);
        log_unmap(&log);
    }
    return NULL;
}

static bool is_running(int32_t pid)
{
    struct proc_stat stat;
    return proc_stat_read(pid, &stat) && stat.state != 'Z';
}

struct error *census_take(const struct ledger *ledger, int wait_status, struct census *ret)
{
    *ret = (struct census){ 0 };
    uint32_t image_count = ledger->header->image_count;
    if (ledger->header->magic != LEDGER_MAGIC || image_count > LEDGER_MAX_IMAGES)
        return ledger_damaged("the run");
    /* Images first, so that all the processes that they name are there. */
    TRY(read_images(ledger, ret, image_count));
    TRY(read_processes(ledger, ret));
    ret->processes[0].state = PROCESS_ENDED;
    ret->processes[0].entry.wait_status = wait_status;
    TRY(read_reapings(ledger, ret));
    for (struct census_process *it = ret->processes; it < ret->processes + ret->process_count; it++)
        if (it->state == PROCESS_UNKNOWN && it->entry.pid && is_running(it->entry.pid))
            it->state = PROCESS_RUNNING;
    return NULL;
}

void census_clear(struct census *census)
{
    for (uint32_t serial = 0; serial < census->image_count; serial++)
        if (census_is_root(&census->images[serial]))
            g_strfreev(census->images[serial].program);
    g_free(census->images);
    g_free(census->processes);
}
