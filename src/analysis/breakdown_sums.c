/* Sums a result's values into rows. */
#include "analysis/breakdown_private.h"
#include "analysis/call_graph.h"
#include "analysis/digest.h"
#include "analysis/groupings/code_grouping.h"
#include "base/order.h"

#include <math.h>

struct collector {
    struct breakdown *breakdown;
    const struct result *result;
    unsigned *slot_of_quantity;
    GHashTable *rows;    /* those of `slice` */
    GPtrArray *by_slice; /* each one's; NULL until it has any */
    uint32_t slice;
    /* `row` holds from `place` up to `end`. */
    struct row *row;
    struct place place;
    uint64_t end;
    struct row *refuse;   /* takes what the filter does not admit */
    uint64_t **path_sums; /* for each slot that is the `self` of another: by path */
    /* Executions that `owed` has yet to get, by form: many of a row's instructions are alike. */
    struct row *owed;
    struct place owed_place;
    struct owed_form {
        uint64_t executions;
        bool is_listed; /* in `forms` */
        uint32_t first_share, share_count;
    } * by_form;
    struct weight *shares; /* those weights that a slot wants, with the slot for a quantity */
    uint32_t *forms, form_count;
    struct digest *digest; /* that is being made, or NULL */
    bool *is_own_figure;   /* by quantity; if no column has it, it must not even make a row */
};

static void enter_slice(struct collector *collector, uint32_t slice)
{
    void **rows = &collector->by_slice->pdata[slice];
    collector->rows = *rows = *rows ?: g_hash_table_new(row_key_hash, row_key_equal);
    collector->slice = slice;
    collector->row = NULL;
    collector->end = 0;
}

static inline void enter_run(struct collector *collector, uint64_t run)
{
    const uint32_t *slices = collector->breakdown->slice_of_run;
    uint32_t slice = slices && run < collector->result->runs->len ? slices[run] : 0;
    if (slice != collector->slice)
        enter_slice(collector, slice);
}

static inline void enter_run_at(struct collector *collector, struct place place, bool is_own_figure)
{
    const struct result *result = collector->result;
    if (collector->breakdown->slice_of_run)
        enter_run(collector,
                  is_own_figure
                      ? place.address
                      : result_process(result, result_process_in(result, place.scope))->run);
}

static struct row *row_for_key(struct collector *collector, struct row_key key, struct place place)
{
    struct row *row = g_hash_table_lookup(collector->rows, &key);
    if (!row) {
        row = g_malloc0(sizeof(*row) + collector->breakdown->slots->len * sizeof(row->sums[0]));
        row->key = key;
        row->place = place;
        row->slice = collector->slice;
        g_hash_table_add(collector->rows, row);
        g_ptr_array_add(collector->breakdown->rows, row);
    }
    return row;
}

static inline struct row *row_at(struct collector *collector, struct place place)
{
    if (place.address >= collector->end || place.address < collector->place.address ||
        place.scope != collector->place.scope || place.module != collector->place.module ||
        place.stack != collector->place.stack) {
        const struct grouping *grouping = collector->breakdown->grouping;
        struct row_key key = { 0 };
        collector->end = grouping->locate(&(struct site){ grouping, collector->result, place,
                                                          .paths = collector->breakdown->paths },
                                          &key);
        collector->place = place;
        const struct filter *filter = collector->breakdown->summary->filter;
        if (filter && !(filter_admits_scope(filter, place.scope) &&
                        filter_admits_code(filter, place, grouping->steps, &collector->end)))
            collector->row = collector->refuse;
        else if (!collector->row || collector->row == collector->refuse ||
                 !row_key_equal(&key, &collector->row->key))
            collector->row = row_for_key(collector, key, place);
    }
    return collector->row;
}

static uint64_t *sums_in_digest(struct collector *collector, struct row *row, struct place place)
{
    return collector->digest ? digest_sums(collector->digest, place, &row->digest_hint) : NULL;
}

static void settle_executions(struct collector *collector)
{
    if (!collector->form_count)
        return;
    uint64_t *sums = collector->owed->sums;
    uint64_t *digested = sums_in_digest(collector, collector->owed, collector->owed_place)
                             ?: collector->refuse->sums;
    for (uint32_t i = 0; i < collector->form_count; i++) {
        struct owed_form *owed = &collector->by_form[collector->forms[i]];
        for (uint32_t j = 0; j < owed->share_count; j++) {
            struct weight share = collector->shares[owed->first_share + j];
            sums[share.quantity] += owed->executions * share.amount;
            digested[share.quantity] += owed->executions * share.amount;
        }
        owed->executions = 0;
        owed->is_listed = false;
    }
    collector->form_count = 0;
}

static void collect_executions(void *context, struct place place, uint64_t executions,
                               const uint32_t *forms, size_t count)
{
    struct collector *collector = context;
    const struct stored_form *known = result_form(collector->result, 0);
    enter_run_at(collector, place, false);
    for (size_t i = 0; i < count;) {
        struct row *row = row_at(collector, place);
        if (row != collector->owed || place.scope != collector->owed_place.scope) {
            settle_executions(collector);
            collector->owed = row;
            collector->owed_place = place;
        }
        uint32_t listed = collector->form_count;
        uint64_t end = collector->end;
        do {
            struct owed_form *form = &collector->by_form[forms[i]];
            collector->forms[listed] = forms[i];
            listed += !form->is_listed;
            form->executions += executions;
            form->is_listed = true;
            place.address += known[forms[i]].length;
        } while (++i < count && place.address < end);
        collector->form_count = listed;
    }
}

/* The sums of paths would be needed for each slice, so a value goes up its stack at once. */
static void add_along_path(struct collector *collector, uint32_t number, unsigned slot,
                           uint64_t value)
{
    const struct paths *paths = collector->breakdown->paths;
    for (; number; number = paths_at(paths, number)->caller) {
        const struct step *step = paths_step(paths, number);
        if (step->key.owner && !paths_at(paths, number)->is_repeat &&
            filter_admits_code(collector->breakdown->summary->filter, step->place, false,
                               &(uint64_t){ 0 }))
            row_for_key(collector, step->key, step->place)->sums[slot] += value;
    }
}

static void collect_value(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct collector *collector = context;
    const struct breakdown *breakdown = collector->breakdown;
    unsigned slot = collector->slot_of_quantity[quantity];
    if (!slot && collector->is_own_figure[quantity])
        return;
    enter_run_at(collector, place, collector->is_own_figure[quantity]);
    struct row *row = row_at(collector, place);
    row->sums[slot] += value;
    uint64_t *digested = sums_in_digest(collector, row, place);
    if (digested)
        digested[slot] += value;
    if (!collector->path_sums[slot] || !place.stack ||
        !filter_admits_scope(breakdown->summary->filter, place.scope))
        return;
    unsigned inclusive = slot_at(breakdown, slot)->inclusive;
    if (breakdown->slice_of_run)
        add_along_path(collector, breakdown->paths->of_stack[place.stack], inclusive, value);
    else
        collector->path_sums[slot][breakdown->paths->of_stack[place.stack]] += value;
    /* The row's own sum is added to this in the end, for the values that no path gives it. */
    if (place.module)
        row->sums[inclusive] -= value;
}

/* Turns each path's own sum into that of all below it, and gives this to the path's row unless a
 * caller has the same row. What has no stack counts for its own row alone. */
static void add_inclusive_values(struct collector *collector, unsigned slot)
{
    const struct breakdown *breakdown = collector->breakdown;
    const struct paths *paths = breakdown->paths;
    unsigned self = slot_at(breakdown, slot)->self;
    uint64_t *sums = collector->path_sums[self];
    g_autofree uint64_t *of_step = g_new0(uint64_t, paths->steps->len);
    for (uint32_t number = paths->paths->len; number-- > 1;) {
        const struct path *path = paths_at(paths, number);
        sums[path->caller] += sums[number];
        of_step[path->step] += path->is_repeat ? 0 : sums[number];
    }
    for (guint number = 1; number < paths->steps->len; number++) {
        const struct step *step = &g_array_index(paths->steps, struct step, number);
        if (of_step[number] && step->key.owner &&
            filter_admits_code(breakdown->summary->filter, step->place, false, &(uint64_t){ 0 }))
            row_for_key(collector, step->key, step->place)->sums[slot] += of_step[number];
    }
    for (guint i = 0; i < breakdown->rows->len; i++) {
        struct row *row = breakdown->rows->pdata[i];
        row->sums[slot] += row->sums[self];
    }
}

/* Gives a label's own sums to the inclusive ones of its row and of each other row around it. */
static void add_to_ancestors(struct collector *collector, const struct row *own)
{
    const struct breakdown *breakdown = collector->breakdown;
    struct row *reached[MAX_LABEL_DEPTH];
    uint32_t label = own->key.owner;
    for (int depth = 0; label && depth < MAX_LABEL_DEPTH; depth++) {
        struct row *row = reached[depth] =
            row_for_key(collector, breakdown->grouping->fold(collector->result, label), own->place);
        row->label = row->label ?: label;
        int first = 0;
        while (reached[first] != row)
            first++;
        for (unsigned slot = 1; first == depth && slot < breakdown->slots->len; slot++)
            row->sums[slot] +=
                slot_at(breakdown, slot)->self ? own->sums[slot_at(breakdown, slot)->self] : 0;
        label = result_label(collector->result, label)->parent;
    }
}

/* The kernel's and the counters' values by interval say nothing of regions, least of all 0. */
static void find_unplaced(const struct collector *collector)
{
    struct breakdown *breakdown = collector->breakdown;
    for (unsigned index = 1; index < breakdown->slots->len; index++) {
        struct slot *slot = &g_array_index(breakdown->slots, struct slot, index);
        enum origin origin =
            result_quantity(collector->result, slot->quantity)->value_provenance.origin;
        slot->is_unplaced =
            !slot->is_own && isnan(slot->constant) &&
            (origin == ORIGIN_OS || origin == ORIGIN_HARDWARE || origin == ORIGIN_SCALED);
        for (guint i = 0; slot->is_unplaced && i < breakdown->rows->len; i++) {
            const struct row *row = breakdown->rows->pdata[i];
            slot->is_unplaced = !row->key.owner || !row->sums[index];
        }
    }
}

static int by_first_sum(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    return ORDER(b->sums[1], a->sums[1]);
}

/* Replaces the rows, which are by label, with those of grouping->fold. */
static void fold_rows(struct collector *collector)
{
    struct breakdown *breakdown = collector->breakdown;
    g_autoptr(GPtrArray) by_label = breakdown->rows;
    breakdown->rows = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < collector->by_slice->len; i++)
        g_clear_pointer(&collector->by_slice->pdata[i], g_hash_table_destroy);
    g_ptr_array_sort(by_label, by_first_sum);
    for (guint i = 0; i < by_label->len; i++) {
        const struct row *own = by_label->pdata[i];
        uint32_t label = own->key.owner;
        enter_slice(collector, own->slice);
        struct row *row = row_for_key(
            collector, label ? breakdown->grouping->fold(collector->result, label) : own->key,
            own->place);
        row->label = row->label_count++ ? row->label : label;
        for (unsigned slot = 1; slot < breakdown->slots->len; slot++)
            row->sums[slot] += own->sums[label ? slot : slot_at(breakdown, slot)->self ?: slot];
        add_to_ancestors(collector, own);
    }
}

static void collect_run_totals(struct collector *collector)
{
    const struct breakdown *breakdown = collector->breakdown;
    g_autoptr(GHashTable) slots = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned slot = 1; slot < breakdown->slots->len; slot++)
        g_hash_table_insert(
            slots,
            (void *)result_quantity(collector->result, slot_at(breakdown, slot)->quantity)->name,
            GUINT_TO_POINTER(slot));
    for (guint i = 0; i < collector->result->run_totals->len; i++) {
        const struct run_total *total =
            &g_array_index(collector->result->run_totals, struct run_total, i);
        unsigned slot = GPOINTER_TO_UINT(g_hash_table_lookup(slots, total->name));
        if (!slot || total->kind != TOTAL_OF_QUANTITY)
            continue;
        enter_run(collector, total->run);
        struct row_key key = breakdown->grouping->key_of_run(collector->result, total->run);
        uint64_t *sum = &row_for_key(collector, key, (struct place){ 0 })->sums[slot];
        uint64_t value = llroundl(total->value);
        *sum = slot_at(breakdown, slot)->is_level ? MAX(*sum, value) : *sum + value;
    }
}

static void add_remainders(struct collector *collector)
{
    const struct breakdown *breakdown = collector->breakdown;
    if (breakdown->summary->filter)
        return;
    g_autofree uint64_t *sums = g_new0(uint64_t, breakdown->slots->len);
    for (guint i = 0; i < breakdown->rows->len; i++) {
        for (unsigned slot = 1; slot < breakdown->slots->len; slot++)
            sums[slot] += ((const struct row *)breakdown->rows->pdata[i])->sums[slot];
    }
    for (unsigned slot = 1; slot < breakdown->slots->len; slot++) {
        uint32_t quantity = slot_at(breakdown, slot)->quantity;
        uint64_t rest = llroundl(result_quantity(collector->result, quantity)->total) - sums[slot];
        if (rest && !slot_at(breakdown, slot)->self && isnan(slot_at(breakdown, slot)->constant) &&
            !slot_at(breakdown, slot)->is_level)
            row_for_key(collector, (struct row_key){ 0 }, (struct place){ 0 })->sums[slot] += rest;
    }
}

/* Nested regions belong to no thread and are not in the totals, so the remainders cancel them. */
static void drop_cancelled_row(struct collector *collector)
{
    const struct breakdown *breakdown = collector->breakdown;
    struct row *row = g_hash_table_lookup(collector->rows, &(struct row_key){ 0 });
    if (!row || !result_scope(collector->result, row->place.scope)->labels[LABEL_REGION])
        return;
    for (unsigned slot = 1; slot < breakdown->slots->len; slot++) {
        if (row->sums[slot] && !slot_at(breakdown, slot)->is_gaps)
            return;
    }
    g_hash_table_remove(collector->rows, row);
    g_ptr_array_remove(breakdown->rows, row);
}

static struct error *find_paths(struct breakdown *breakdown)
{
    struct result *result = breakdown->summary->result;
    const struct grouping *steps = breakdown->grouping;
    if (steps->steps)
        TRY(grouping_find(steps->steps, &steps));
    if (result_has_call_graph(result) && !result_has_paths(result))
        return error_create("measure again with 'assay calls --paths'",
                            "this result has callers and callees, but no whole paths");
    TRY(result_open_lines(result, LINES_STORED));
    if (!breakdown->paths)
        breakdown->paths = paths_create(result, steps);
    return NULL;
}

/* Returns the shares. */
static struct weight *share_weights(const struct result *result, const unsigned *slot_of_quantity,
                                    struct owed_form *by_form)
{
    struct weight *shares = g_new(struct weight, result->weights->len);
    for (uint32_t number = 1, count = 0; number < result->forms->len; number++) {
        const struct stored_form *form = result_form(result, number);
        by_form[number].first_share = count;
        for (uint32_t i = 0; i < form->weight_count; i++) {
            const struct weight *weight = result_weight(result, form->first_weight + i);
            if (slot_of_quantity[weight->quantity])
                shares[count++] =
                    (struct weight){ slot_of_quantity[weight->quantity], weight->amount };
        }
        by_form[number].share_count = count - by_form[number].first_share;
    }
    return shares;
}

/* From the summary's digest if that will do. Rows by function leave a new one. */
static struct error *collect_values(struct collector *collector)
{
    static const struct value_visitor visitor = { collect_executions, collect_value };
    const struct breakdown *breakdown = collector->breakdown;
    struct summary *summary = breakdown->summary;
    unsigned count = breakdown->slots->len;
    g_autofree uint32_t *quantities = g_new0(uint32_t, count);
    for (guint quantity = 1; quantity < collector->result->quantities->len; quantity++) {
        if (collector->slot_of_quantity[quantity])
            quantities[collector->slot_of_quantity[quantity]] = quantity;
    }
    bool is_plain = !summary->filter && collector->result->stacks->len < 2;
    if (is_plain && breakdown->grouping->is_coarse &&
        digest_has(summary->digest, quantities, count)) {
        digest_scan(summary->digest, &visitor, collector);
        return NULL;
    }
    SCOPED(digest) struct digest *digest = NULL;
    if (is_plain && breakdown->grouping->locate == locate_function)
        collector->digest = digest = digest_create(quantities, count);
    TRY(result_scan(summary->result, &visitor, collector));
    settle_executions(collector);
    if (digest) {
        digest_destroy(summary->digest);
        summary->digest = g_steal_pointer(&digest);
    }
    return NULL;
}

static void destroy_rows(void *rows)
{
    if (rows)
        g_hash_table_destroy(rows);
}

struct error *breakdown_sum(struct breakdown *breakdown)
{
    struct result *result = breakdown->summary->result;
    g_autofree unsigned *slot_of_quantity = g_new0(unsigned, result->quantities->len);
    g_autoptr(GPtrArray) path_sums = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(path_sums, (int)breakdown->slots->len);
    if (breakdown->grouping->needs_lines)
        TRY(result_open_lines(result, LINES_ALL));
    if (breakdown->grouping->steps)
        TRY(find_paths(breakdown));
    for (unsigned slot = 1; slot < breakdown->slots->len; slot++) {
        unsigned self = slot_at(breakdown, slot)->self;
        if (!self) {
            slot_of_quantity[slot_at(breakdown, slot)->quantity] = slot;
        } else if (!breakdown->grouping->fold) {
            TRY(find_paths(breakdown));
            path_sums->pdata[self] = g_new0(uint64_t, breakdown->paths->paths->len);
        }
    }
    g_autoptr(GPtrArray) by_slice = g_ptr_array_new_with_free_func(destroy_rows);
    g_ptr_array_set_size(by_slice, breakdown->slice_of_run ? (int)result->runs->len : 1);
    g_autofree bool *is_own_figure = g_new0(bool, result->quantities->len);
    for (guint number = 1; number < result->quantities->len; number++)
        is_own_figure[number] = quantity_is_own_figure(result_quantity(result, number)->name);
    g_autofree struct row *refuse =
        g_malloc0(sizeof(*refuse) + breakdown->slots->len * sizeof(refuse->sums[0]));
    g_autofree struct owed_form *by_form = g_new0(struct owed_form, result->forms->len);
    g_autofree uint32_t *forms = g_new(uint32_t, result->forms->len + 1);
    g_autofree struct weight *shares = share_weights(result, slot_of_quantity, by_form);
    struct collector collector = { breakdown,
                                   result,
                                   slot_of_quantity,
                                   .by_slice = by_slice,
                                   .shares = shares,
                                   .refuse = refuse,
                                   .by_form = by_form,
                                   .forms = forms,
                                   .is_own_figure = is_own_figure,
                                   .path_sums = (uint64_t **)path_sums->pdata };
    enter_slice(&collector, 0);
    if (breakdown_is_of_run_totals(breakdown)) {
        collect_run_totals(&collector);
        return NULL;
    }
    TRY(collect_values(&collector));
    /* Regions that assay itself measured have their own values, and so do not overlap. */
    if (!breakdown->slice_of_run &&
        (!breakdown->grouping->may_nest || breakdown_own_quantity(breakdown, "calls"))) {
        add_remainders(&collector);
        drop_cancelled_row(&collector);
    }
    if (breakdown->grouping->fold)
        fold_rows(&collector);
    if (breakdown_own_quantity(breakdown, "calls"))
        find_unplaced(&collector);
    for (unsigned slot = 1; breakdown->paths && slot < breakdown->slots->len; slot++) {
        if (slot_at(breakdown, slot)->self)
            add_inclusive_values(&collector, slot);
    }
    return NULL;
}
