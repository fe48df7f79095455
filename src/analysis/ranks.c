#include "analysis/ranks.h"

#include "base/order.h"

#include <math.h>

enum {
    MAX_DIFFERENCES = 8
};

struct row_key key_of_rank(const struct result *result, uint32_t run)
{
    int32_t rank = result_run(result, run)->rank;
    uint64_t number = rank < 0 ? run - 1 : (uint32_t)rank;
    return run ? (struct row_key){ number + 1, number } : (struct row_key){ 0 };
}

uint64_t locate_rank(const struct site *at, struct row_key *ret)
{
    uint32_t process = result_process_in(at->result, at->place.scope);
    *ret = key_of_rank(at->result, result_process(at->result, process)->run);
    return ANY_ADDRESS;
}

void describe_rank(const struct site *at, struct description *ret)
{
    /* Ranks mostly come in order, so the search starts where this one would be. */
    uint32_t count = at->result->runs->len - 1, run = at->key.number % count + 1;
    for (uint32_t i = 0; i < count && key_of_rank(at->result, run).owner != at->key.owner; i++)
        run = run % count + 1;
    *ret = (struct description){ { number_field((int64_t)at->key.number),
                                   text_field(result_run(at->result, run)->host) } };
}

/* A rank that waits for another spins in these, so that all ranks seem to work alike. */
static bool is_mpi(const struct result *result, uint32_t module)
{
    static const char *const prefixes[] = { "libmpi", "libopen-pal", "libopen-rte", "libpmi",
                                            "mca_",   "libmca_",     "libucp",      "libuct",
                                            "libucs", "libfabric",   "libpsm",      "libevent",
                                            NULL };
    FOR_EACH_NAME (prefix, prefixes) {
        if (g_str_has_prefix(result_module(result, module)->name ?: "", prefix))
            return true;
    }
    return false;
}

static uint64_t locate_own_work(const struct site *at, struct row_key *ret)
{
    return is_mpi(at->result, at->place.module) ? ANY_ADDRESS : locate_rank(at, ret);
}

/* By function, with the slowest rank's apart. */
struct split {
    struct grouping grouping;
    const struct grouping *functions;
    uint64_t slowest; /* the owner in its key */
};

#define OF_SLOWEST (UINT64_C(1) << 32)

static uint64_t locate_split(const struct site *at, struct row_key *ret)
{
    const struct split *split = (const struct split *)at->grouping;
    struct row_key rank;
    locate_rank(at, &rank);
    uint64_t end = split->functions->locate(at, ret);
    ret->owner |= ret->owner && rank.owner == split->slowest ? OF_SLOWEST : 0;
    return end;
}

/* Sets ret->row to the row of `ranks` whose key is that of the largest of `rows`. */
static void choose_largest(const struct breakdown *ranks, const struct breakdown *rows, guint count,
                           struct slowest *ret)
{
    const struct row *largest = NULL;
    long double sum = 0;
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (!row->key.owner || !isfinite(row->rank))
            continue;
        sum += row->rank;
        largest = !largest || row->rank > largest->rank ? row : largest;
    }
    for (guint i = 0; largest && largest->rank > 0 && i < ranks->rows->len; i++) {
        const struct row *row = ranks->rows->pdata[i];
        if (row->key.owner == largest->key.owner) {
            ret->row = row;
            ret->own = largest->rank;
            ret->others = (sum - largest->rank) / (count - 1);
        }
    }
}

static int compare_differences(const void *first, const void *second)
{
    const struct difference *a = first, *b = second;
    return ORDER(b->own - b->others, a->own - a->others);
}

static void clear_difference(void *difference)
{
    release_description(&((struct difference *)difference)->function);
}

static struct error *find_differences(struct summary *summary, const char *const *names,
                                      guint count, struct slowest *ret)
{
    struct split split = { .slowest = ret->row->key.owner };
    TRY(grouping_find("function", &split.functions));
    split.grouping = *split.functions;
    split.grouping.locate = locate_split;
    SCOPED(breakdown) struct breakdown *parts = NULL;
    TRY(breakdown_create(summary, &split.grouping, names, &parts));
    g_autoptr(GHashTable) by_key = g_hash_table_new(row_key_hash, row_key_equal);
    for (guint i = 0; i < parts->rows->len; i++)
        g_hash_table_add(by_key, parts->rows->pdata[i]);
    for (guint i = 0; i < parts->rows->len; i++) {
        const struct row *row = parts->rows->pdata[i];
        struct row_key key = { row->key.owner ^ OF_SLOWEST, row->key.number, row->key.tag };
        const struct row *rest = g_hash_table_lookup(by_key, &key);
        struct difference difference = { .own = row->rank,
                                         .others = rest ? rest->rank / (count - 1) : 0 };
        if (!(row->key.owner & OF_SLOWEST) ||
            !(difference.own - difference.others > ret->own / 1000))
            continue;
        difference.function = breakdown_describe(parts, row, DEMANGLE_NAME);
        g_array_append_val(ret->differences, difference);
    }
    g_array_sort(ret->differences, compare_differences);
    g_array_set_size(ret->differences, MIN(ret->differences->len, MAX_DIFFERENCES));
    return NULL;
}

struct error *slowest_find(const struct breakdown *rows, struct slowest *ret)
{
    static const struct grouping own_work = { "rank", { NULL }, locate_own_work, .may_nest = true };
    *ret = (struct slowest){ .differences = g_array_new(false, false, sizeof(struct difference)) };
    g_array_set_clear_func(ret->differences, clear_difference);
    guint count = 0;
    for (guint i = 0; i < rows->rows->len; i++)
        count += ((const struct row *)rows->rows->pdata[i])->key.owner != 0;
    if (count < 2)
        return NULL;
    ret->judged_by = breakdown_column(rows, 0);
    const char *const names[] = { ret->judged_by->definition->name, NULL };
    SCOPED(breakdown) struct breakdown *work = NULL;
    TRY(breakdown_create(rows->summary, &own_work, names, &work));
    choose_largest(rows, work, count, ret);
    if (!ret->row) {
        choose_largest(rows, rows, count, ret);
        return NULL;
    }
    for (guint module = 1; module < rows->summary->result->modules->len; module++)
        ret->is_without_mpi |= is_mpi(rows->summary->result, module);
    return ret->judged_by->is_additive ? find_differences(rows->summary, names, count, ret) : NULL;
}

void release_slowest(struct slowest *slowest)
{
    g_clear_pointer(&slowest->differences, g_array_unref);
}
