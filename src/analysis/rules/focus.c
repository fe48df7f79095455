#include "analysis/rules/focus.h"

#include "base/order.h"

#include <math.h>

uint32_t weight_find(const struct result *result, const char *names)
{
    g_autofree char *lower = g_ascii_strdown(names, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " \t,", -1);
    for (char **word = words; *word; word++) {
        uint32_t number = result_find_quantity(result, *word);
        const struct stored_quantity *quantity = result_quantity(result, number);
        if (number && quantity->has_values && !isnan(quantity->total))
            return number;
    }
    return 0;
}

struct collector {
    const struct result *result;
    const struct grouping *grouping;
    struct foci *foci;
    uint32_t *amounts; /* by form */
    uint32_t quantity, minus;
    /* `focus`, which may be NULL, holds from `place` up to `end`. */
    struct focus *focus;
    struct place place;
    uint64_t end;
};

static struct focus *obtain(struct foci *foci, struct row_key key)
{
    struct focus *focus = g_hash_table_lookup(foci->by_key, &key);
    if (!focus) {
        focus = g_new(struct focus, 1);
        *focus = (struct focus){ key, 0, g_array_new(false, false, sizeof(struct spot)) };
        g_hash_table_add(foci->by_key, focus);
        g_ptr_array_add(foci->all, focus);
    }
    return focus;
}

static int heavier_spot(const void *first, const void *second)
{
    const struct spot *a = first, *b = second;
    return ORDER(b->weight, a->weight);
}

static void add_to_rest(struct focus *focus, struct spot spot)
{
    focus->rest = focus->rest ?: g_array_new(false, false, sizeof(struct spot));
    struct spot *rest = (struct spot *)focus->rest->data;
    guint i = 0;
    while (i < focus->rest->len && rest[i].place.module != spot.place.module)
        i++;
    if (i < focus->rest->len)
        rest[i].weight += spot.weight;
    else
        g_array_append_val(focus->rest, spot);
}

/* Keeps the heaviest, so that memory does not grow with the code that ran in each thread. */
static void prune(struct focus *focus)
{
    g_array_sort(focus->spots, heavier_spot);
    if (focus->spots->len <= FOCUS_SPOTS)
        return;
    focus->too_light = focus_spot(focus, FOCUS_SPOTS - 1)->weight;
    for (guint i = FOCUS_SPOTS; i < focus->spots->len; i++)
        add_to_rest(focus, *focus_spot(focus, i));
    g_array_set_size(focus->spots, FOCUS_SPOTS);
}

static struct focus *focus_at(struct collector *collector, struct place place)
{
    struct place last = collector->place;
    if (place.address >= collector->end || place.address < last.address ||
        place.scope != last.scope || place.module != last.module || place.stack != last.stack) {
        struct row_key key = { 0 };
        collector->end = collector->grouping->locate(
            &(struct site){ collector->grouping, collector->result, place }, &key);
        collector->place = place;
        collector->focus = key.owner ? obtain(collector->foci, key) : NULL;
    }
    return collector->focus;
}

static void add_spot(struct collector *collector, struct spot spot)
{
    struct focus *focus = focus_at(collector, spot.place);
    if (!focus)
        return;
    focus->weight += spot.weight;
    if (spot.weight <= focus->too_light)
        add_to_rest(focus, spot);
    else if (g_array_append_val(focus->spots, spot)->len == 2 * FOCUS_SPOTS && !collector->minus)
        prune(focus);
}

static void take_executions(void *context, struct place place, uint64_t executions,
                            const uint32_t *forms, size_t count)
{
    struct collector *collector = context;
    uint64_t amount = 0;
    for (size_t i = 0; i < count; i++)
        amount += collector->amounts[forms[i]];
    if (!executions || !amount)
        return;
    focus_at(collector, place);
    if (collector->end == UINT64_MAX && !collector->grouping->is_by_code) {
        add_spot(collector, (struct spot){ place, executions * amount });
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (collector->amounts[forms[i]])
            add_spot(collector, (struct spot){ place, executions * collector->amounts[forms[i]] });
        place.address += result_form(collector->result, forms[i])->length;
    }
}

static void take_value(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct collector *collector = context;
    if ((quantity == collector->quantity || quantity == collector->minus) && value)
        add_spot(collector, (struct spot){ place, quantity == collector->minus ? -value : value });
}

static int heavier_focus(const void *first, const void *second)
{
    const struct focus *a = *(struct focus *const *)first, *b = *(struct focus *const *)second;
    return ORDER(b->weight, a->weight);
}

static int by_place(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    return ORDER(a->address, b->address) ?: (int)(a->scope - b->scope) ?: (int)(a->module - b->module) ?: (int)(a->stack - b->stack);
}

/* Sums the spots of each place, and keeps those where something is left. */
static void settle(struct focus *focus)
{
    struct spot *spots = (struct spot *)focus->spots->data;
    guint count = focus->spots->len, kept = 0;
    g_array_sort(focus->spots, by_place);
    focus->weight = 0;
    for (guint i = 0; i < count;) {
        struct spot sum = spots[i];
        while (++i < count && !by_place(&sum, &spots[i]))
            sum.weight += spots[i].weight;
        if ((int64_t)sum.weight > 0)
            focus->weight += (spots[kept++] = sum).weight;
    }
    g_array_set_size(focus->spots, kept);
}

static void destroy_focus(void *focus)
{
    g_array_unref(((struct focus *)focus)->spots);
    g_clear_pointer(&((struct focus *)focus)->rest, g_array_unref);
    g_free(focus);
}

struct error *foci_collect(struct result *result, const struct grouping *grouping,
                           struct weighing weighing, struct foci **ret)
{
    SCOPED(foci) struct foci *foci = g_new(struct foci, 1);
    *foci = (struct foci){ g_ptr_array_new_with_free_func(destroy_focus),
                           g_hash_table_new(row_key_hash, row_key_equal) };
    g_autofree uint32_t *amounts = g_new0(uint32_t, result->forms->len);
    struct value_visitor visitor = { .value = take_value };
    for (guint number = 1; number < result->forms->len; number++) {
        const struct stored_form *form = result_form(result, number);
        for (uint32_t i = 0; i < form->weight_count; i++) {
            const struct weight *weight = result_weight(result, form->first_weight + i);
            amounts[number] += weight->quantity == weighing.quantity ? weight->amount : 0;
        }
        if (amounts[number])
            visitor.executions = take_executions;
    }
    if (grouping->needs_lines)
        TRY(result_open_lines(result, LINES_ALL));
    TRY(result_scan(
        result, &visitor,
        &(struct collector){ result, grouping, foci, amounts, weighing.quantity, weighing.minus }));
    g_ptr_array_sort(foci->all, heavier_focus);
    for (guint i = foci->all->len; i-- > 0;) {
        struct focus *focus = foci->all->pdata[i];
        bool is_kept = !weighing.limit || i < weighing.limit;
        if (is_kept && weighing.minus)
            settle(focus);
        if (is_kept && focus->weight) {
            prune(focus);
            if (focus->rest)
                g_array_append_vals(focus->spots, focus->rest->data, focus->rest->len);
        } else {
            g_hash_table_remove(foci->by_key, focus);
            g_ptr_array_remove_index(foci->all, i);
        }
    }
    for (guint i = 0; i < foci->all->len; i++)
        ((struct focus *)foci->all->pdata[i])->rank = i;
    *ret = g_steal_pointer(&foci);
    return NULL;
}

void foci_destroy(struct foci *foci)
{
    if (!foci)
        return;
    g_hash_table_destroy(foci->by_key);
    g_ptr_array_unref(foci->all);
    g_free(foci);
}

const struct focus *foci_find(const struct foci *foci, const struct row_key *key)
{
    return g_hash_table_lookup(foci->by_key, key);
}
