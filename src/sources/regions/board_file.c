/* Makes the board, and gets at its records with their bounds checked. */
#include "sources/regions/state.h"

#include <fcntl.h>
#include <sys/mman.h>

/* Only address space, in the command and in programs that use the library. */
#define BOARD_SIZE (UINT64_C(1) << 30)

static void free_threads(void *list)
{
    g_slist_free(list);
}

static struct board *map_board(struct regions *regions)
{
    SCOPED(descriptor) int file = memfd_create(BOARD_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct rlimit file_limit, space_limit;
    getrlimit(RLIMIT_FSIZE, &file_limit);
    getrlimit(RLIMIT_AS, &space_limit);
    regions->size = MIN(BOARD_SIZE, MIN(file_limit.rlim_cur, space_limit.rlim_cur / 16));
    if (file < 0 || regions->size < sizeof(struct board) || ftruncate(file, (off_t)regions->size) ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK))
        return NULL;
    regions->descriptor = fcntl(file, F_DUPFD_CLOEXEC, BOARD_DESCRIPTOR);
    void *memory = mmap(NULL, regions->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct regions *regions_create(struct store *store)
{
    struct regions *regions = g_new0(struct regions, 1);
    regions->store = store;
    regions->labels = register_create(store);
    regions->descriptor = -1;
    regions->value_count = BOARD_FIRST_GROUP;
    regions->node_labels = g_hash_table_new(NULL, NULL);
    regions->threads = g_hash_table_new_full(NULL, NULL, NULL, free_threads);
    regions->users = g_ptr_array_new();
    regions->verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    regions->rows = g_hash_table_new(NULL, NULL);
    if (!(regions->board = map_board(regions))) {
        regions_destroy(regions);
        return NULL;
    }
    regions->board->magic = BOARD_MAGIC;
    regions->board->pid_namespace = board_own_pid_namespace();
    regions->board->used = (sizeof(struct board) + BOARD_ALIGNMENT - 1) & -BOARD_ALIGNMENT;
    return regions;
}

void regions_destroy(struct regions *regions)
{
    if (!regions)
        return;
    release_descriptor(&regions->descriptor);
    if (regions->board)
        munmap(regions->board, regions->size);
    register_destroy(regions->labels);
    g_hash_table_unref(regions->node_labels);
    g_hash_table_unref(regions->threads);
    g_ptr_array_unref(regions->users);
    g_hash_table_unref(regions->verdicts);
    g_hash_table_unref(regions->rows);
    g_clear_pointer(&regions->readings.rows, g_ptr_array_unref);
    g_free(regions->readings.outside.values);
    g_free(regions->readings.paused.values);
    g_free(regions);
}

void regions_want_timelines(struct regions *regions)
{
    if (regions)
        regions->board->settings.wants_timelines = true;
}

unsigned regions_offer_group(struct regions *regions, const struct perf_event_attr *attrs,
                             unsigned count)
{
    if (!regions || !count || regions->settings.group_count == BOARD_MAX_GROUPS ||
        regions->counter_count + count > BOARD_MAX_COUNTERS)
        return 0;
    struct board_settings *settings = &regions->settings;
    settings->wants_timelines = regions->board->settings.wants_timelines;
    settings->group_sizes[settings->group_count++] = count;
    for (unsigned i = 0; i < count; i++)
        settings->counters[regions->counter_count++].attr = attrs[i];
    /* The pages of the unused counters stay untouched. */
    memcpy(&regions->board->settings, settings,
           offsetof(struct board_settings, counters) +
               regions->counter_count * sizeof(*settings->counters));
    unsigned first = regions->value_count;
    regions->value_count = board_value_count(settings);
    return first;
}

const void *board_record(struct regions *regions, uint64_t offset, uint64_t size)
{
    if (!offset)
        return NULL;
    if (offset % BOARD_ALIGNMENT == 0 && offset < regions->size && size <= regions->size - offset)
        return (const char *)regions->board + offset;
    regions->is_damaged = true;
    return NULL;
}

const struct board_node *board_node(struct regions *regions, uint64_t offset)
{
    return board_record(regions, offset,
                        sizeof(struct board_node) + regions->value_count * sizeof(uint64_t));
}

/* Sets *ret_is_cost for the regions in which the library measures itself. */
// NOLINTNEXTLINE(misc-no-recursion)
static uint32_t find_label(struct regions *regions, uint64_t offset, unsigned depth,
                           bool *ret_is_cost)
{
    void *key = GUINT_TO_POINTER(offset / BOARD_ALIGNMENT);
    const struct board_node *node = board_node(regions, offset);
    uint32_t label = node ? GPOINTER_TO_UINT(g_hash_table_lookup(regions->node_labels, key)) : 0;
    if (!node || label || !node->parent || depth > BOARD_MAX_DEPTH) {
        *ret_is_cost = node && node->kind == BOARD_COST;
        return label;
    }
    uint32_t parent = find_label(regions, node->parent, depth + 1, ret_is_cost);
    if (*ret_is_cost)
        return 0;
    const char *text = (const char *)(node->values + regions->value_count);
    size_t room = (const char *)regions->board + regions->size - text;
    g_autofree char *name = g_strndup(text, MIN(room, BOARD_NAME_SIZE - 1));
    label = node->kind == BOARD_MARK ? register_label(regions->labels, LABEL_MARK, 0, name)
                                     : register_label(regions->labels, LABEL_REGION, parent, name);
    g_hash_table_insert(regions->node_labels, key, GUINT_TO_POINTER(label));
    return label;
}

uint32_t board_node_label(struct regions *regions, uint64_t offset)
{
    bool is_cost;
    return find_label(regions, offset, 0, &is_cost);
}

uint64_t board_visit_threads(struct regions *regions, uint64_t known,
                             void (*visit)(struct regions *, const struct board_thread *, void *),
                             void *context)
{
    uint64_t newest = regions->board->newest_thread;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const struct board_thread *thread;
    for (uint64_t at = newest; at != known && (thread = board_record(regions, at, sizeof(*thread)));
         at = thread->older) {
        if (!g_hash_table_add(seen, (void *)thread)) {
            regions->is_damaged = true;
            break;
        }
        visit(regions, thread, context);
    }
    return newest;
}
