#include "analysis/parties.h"

#include "base/order.h"

#include <inttypes.h>

static const char *const role_quantities[] = { "time.waiting", "time.holding", "threads.seen" };

struct collector {
    const struct result *result;
    struct parties *parties;
    uint32_t quantities[G_N_ELEMENTS(role_quantities)];
};

bool result_is_snapshot(const struct result *result)
{
    return result_quantity(result, result_find_quantity(result, role_quantities[ROLE_SEEN]))
        ->has_values;
}

static void collect_value(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    const struct collector *collector = context;
    const struct scope *scope = result_scope(collector->result, place.scope);
    for (enum role role = 0; role < G_N_ELEMENTS(role_quantities); role++) {
        struct party party = { scope->labels[LABEL_LOCK], role, scope->thread,
                               collector->parties->paths->of_stack[place.stack], .ns = value };
        if (quantity == collector->quantities[role])
            g_array_append_val(collector->parties->all, party);
    }
}

static int by_group(const struct party *a, const struct party *b)
{
    return ORDER(a->label, b->label) ?: ORDER(a->role, b->role);
}

static int by_stack(const void *first, const void *second)
{
    const struct party *a = first, *b = second;
    return by_group(a, b) ?: ORDER(a->path, b->path) ?: ORDER(a->thread, b->thread);
}

static int by_time(const void *first, const void *second)
{
    const struct party *a = first, *b = second;
    return by_group(a, b) ?: ORDER(b->ns, a->ns);
}

static void merge(GArray *all, bool merge_threads)
{
    struct party *parties = (struct party *)all->data;
    guint kept = 0;
    g_array_sort(all, by_stack);
    for (guint i = 0, previous = 0; i < all->len; i++) {
        struct party it = parties[i], *last = kept ? &parties[kept - 1] : NULL;
        if (last && !by_group(last, &it) && last->path == it.path &&
            (last->thread == it.thread || (merge_threads && last->thread))) {
            last->ns += it.ns;
            last->other_threads += it.thread != previous;
        } else {
            parties[kept++] = it;
        }
        previous = it.thread;
    }
    g_array_set_size(all, kept);
    g_array_sort(all, by_time);
}

struct error *parties_collect(struct result *result, bool merge_threads, struct parties **ret)
{
    const struct grouping *by_function;
    TRY(grouping_find("function", &by_function));
    TRY(result_open_lines(result, LINES_STORED));
    SCOPED(parties) struct parties *parties = g_new(struct parties, 1);
    *parties = (struct parties){ g_array_new(false, false, sizeof(struct party)),
                                 paths_create(result, by_function) };
    struct collector collector = { result, parties };
    for (size_t i = 0; i < G_N_ELEMENTS(role_quantities); i++)
        collector.quantities[i] = result_find_quantity(result, role_quantities[i]);
    TRY(result_scan(result, &(struct value_visitor){ .value = collect_value }, &collector));
    merge(parties->all, merge_threads);
    *ret = g_steal_pointer(&parties);
    return NULL;
}

void parties_destroy(struct parties *parties)
{
    if (!parties)
        return;
    g_array_unref(parties->all);
    paths_destroy(parties->paths);
    g_free(parties);
}

guint parties_find(const struct parties *parties, uint32_t label, enum role role,
                   const struct party **ret)
{
    const struct party *all = (const struct party *)parties->all->data, key = { label, role };
    guint first = 0, count = 0;
    for (guint end = parties->all->len; first < end;) {
        guint middle = first + (end - first) / 2;
        if (by_group(&all[middle], &key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + count < parties->all->len && !by_group(&all[first + count], &key))
        count++;
    *ret = count ? all + first : NULL;
    return count;
}

/* Locks, conditions and barriers have addresses. */
uint64_t locate_lock(const struct site *at, struct row_key *ret)
{
    uint32_t label = result_scope(at->result, at->place.scope)->labels[LABEL_LOCK];
    ret->owner = result_label(at->result, label)->address ? label : 0;
    return ANY_ADDRESS;
}

void describe_wait(const struct site *at, struct description *ret)
{
    const struct label *label = result_label(at->result, at->key.owner);
    const char *pid = label_fact(label, "pid");
    *ret = (struct description){ { text_field(label->name ?: "[unknown]"),
                                   text_field(label_fact(label, "kind")) } };
    if (label->address && label->address != UINT64_MAX)
        ret->fields[2].text = g_strdup_printf("0x%" PRIx64, label->address);
    if (pid)
        ret->fields[3] = number_field(g_ascii_strtoll(pid, NULL, 10));
}
