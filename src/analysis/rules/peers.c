#include "analysis/rules/peers.h"

#include <math.h>

enum {
    LEAST_WORKER_PERCENT = 5, /* of the work of the row at hand */
    LEAST_LIKENESS_PERCENT = 60,
    LEAST_SAMPLED_NS = 5000000, /* fewer samples do not show what a thread does */
};

static bool are_of_one_job(const struct result *result, struct place a, struct place b)
{
    uint32_t own = result_process_in(result, a.scope);
    uint32_t other = result_process_in(result, b.scope);
    return own == other || (result_run(result, result_process(result, own)->run)->rank >= 0 &&
                            result_run(result, result_process(result, other)->run)->rank >= 0);
}

static bool is_fork_of(const struct process *child, const struct process *parent)
{
    static const char *const unknown[] = { NULL };
    return g_strcmp0(child->name, parent->name) == 0 &&
           g_strv_equal(child->command ?: unknown, parent->command ?: unknown);
}

/* The process that started the program which a place's process runs. */
static uint32_t first_of_forks(const struct result *result, struct place place)
{
    uint32_t number = result_process_in(result, place.scope);
    const struct process *it;
    while ((it = result_process(result, number))->parent && it->parent < number &&
           is_fork_of(it, result_process(result, it->parent)))
        number = it->parent;
    return number;
}

/* What a row does outside runtimes that spin. */
struct work {
    double all;
    double in_user_mode;
    GHashTable *by_function; /* that weight, as a pointer, by struct row_key */
    bool is_in_team;         /* of such a runtime */
};

static void destroy_work(void *work)
{
    g_hash_table_unref(((struct work *)work)->by_function);
    g_free(work);
}

GHashTable *peers_create_works(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, destroy_work);
}

static struct work add_up_work(const struct locator *locator, const struct focus *focus)
{
    struct work work = { .by_function =
                             g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL) };
    for (guint i = 0; i < focus->spots->len; i++) {
        const struct spot *spot = focus_spot(focus, i);
        uint32_t module = spot->place.module;
        struct span function;
        work.is_in_team |= locator->is_spinning[module];
        if (locator->is_spinning[module])
            continue;
        work.all += (double)spot->weight;
        if (locator->is_kernel[module] || i >= FOCUS_SPOTS)
            continue;
        work.in_user_mode += (double)spot->weight;
        if (!result_find_function(locator->result, module, spot->place.address, &function))
            continue;
        struct row_key key = { .owner = module, .number = function.start };
        size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(work.by_function, &key)) + spot->weight;
        g_hash_table_insert(work.by_function, g_memdup2(&key, sizeof(key)), GSIZE_TO_POINTER(sum));
    }
    return work;
}

/* Kept, since each row is set beside every other. */
static const struct work *work_of(const struct inquiry *inquiry, const struct focus *focus)
{
    struct work *work = g_hash_table_lookup(inquiry->works, focus);
    if (!work) {
        work = g_new(struct work, 1);
        *work = add_up_work(inquiry->locator, focus);
        g_hash_table_insert(inquiry->works, (void *)focus, work);
    }
    return work;
}

/* The share of their work that two rows spend alike. One function in common says little: a main
 * thread helps its garbage collector, and all threads of a runtime go through its scheduler. */
static double likeness_percent(const struct work *a, const struct work *b)
{
    GHashTableIter functions;
    double shared = 0;
    g_hash_table_iter_init(&functions, a->by_function);
    for (void *key, *own; g_hash_table_iter_next(&functions, &key, &own);) {
        size_t other = GPOINTER_TO_SIZE(g_hash_table_lookup(b->by_function, key));
        if (other)
            shared += fmin((double)GPOINTER_TO_SIZE(own) / a->in_user_mode,
                           (double)other / b->in_user_mode);
    }
    return 100 * shared;
}

/* A fork that does next to nothing, as a shell's, is no worker. Nor is such a thread, unless a
 * parallel runtime has it in a team. */
static double least_work(const struct inquiry *inquiry, struct place here, struct place there,
                         const struct work *own, const struct work *other)
{
    const struct result *result = inquiry->locator->result;
    if (!are_of_one_job(result, here, there))
        return own->all * LEAST_WORKER_PERCENT / 100;
    if (other->is_in_team ||
        result_process_in(result, here.scope) != result_process_in(result, there.scope))
        return 0;
    bool is_time =
        weight_find(result, inquiry->rule->weight) == result_find_quantity(result, "time.cpu");
    return fmax(own->all * LEAST_THREAD_PERCENT / 100, is_time ? LEAST_SAMPLED_NS : 0);
}

double peer_fact(const struct inquiry *inquiry, const struct focus *focus, enum fact fact)
{
    const struct result *result = inquiry->locator->result;
    struct place here = focus_spot(focus, 0)->place;
    const struct work *own = work_of(inquiry, focus);
    if (!g_hash_table_size(own->by_function))
        return NAN;
    double sum = own->all, count = 1;
    for (guint i = 0; i < inquiry->foci->all->len; i++) {
        const struct focus *row = inquiry->foci->all->pdata[i];
        struct place there = focus_spot(row, 0)->place;
        if (row == focus || (!are_of_one_job(result, here, there) &&
                             first_of_forks(result, here) != first_of_forks(result, there)))
            continue;
        const struct work *other = work_of(inquiry, row);
        if (other->all < least_work(inquiry, here, there, own, other) ||
            likeness_percent(own, other) < LEAST_LIKENESS_PERCENT)
            continue;
        sum += other->all;
        count++;
    }
    return fact == FACT_PEERS_COUNT ? count : 100 * (1 - sum / count / own->all);
}
