#include "analysis/breakdown.h"

#include "analysis/call_graph.h"
#include "analysis/gaps.h"
#include "base/order.h"

#include <math.h>

/* A quantity that is summed for each row. Slot 0 collects all that no column needs. */
struct slot {
    uint32_t quantity;
    long double divisor;
    long double constant;      /* what every row has; NAN if it is summed */
    unsigned self;             /* for an inclusive value, the slot of its quantity; else 0 */
    unsigned inclusive;        /* the other way round */
    unsigned gaps;             /* the slot that counts where it was not measured, or 0 */
    bool is_counted_inclusive; /* as the source gave it, for a function */
    bool is_level, is_gaps;
    bool is_own;      /* a figure that only this grouping's rows have */
    bool is_unplaced; /* it was counted for other parts of the run than this grouping's labels */
};

static const struct slot *slot_at(const struct breakdown *breakdown, unsigned index)
{
    return &g_array_index(breakdown->slots, struct slot, index);
}

/* 0 unless the grouping's rows have such a figure of their own. */
static uint32_t find_own_quantity(const struct breakdown *breakdown, const char *name)
{
    const struct grouping *grouping = breakdown->grouping;
    if (!grouping->fold || breakdown->summary->filter) /* they have no thread or code to filter */
        return 0;
    g_autofree char *own = g_strconcat(name, own_figure_suffix(grouping->label_kind), NULL);
    return result_find_quantity(breakdown->summary->result, own);
}

/* For a name that the result has, in any form. */
static const struct definition *definition_of(const struct summary *summary, const char *name)
{
    g_autofree char *base = g_strdup(name);
    if (g_str_has_suffix(name, CORRECTED_SUFFIX))
        base[strlen(name) - strlen(CORRECTED_SUFFIX)] = '\0';
    const struct figure *figure = summary_figure(summary, name) ?: summary_figure(summary, base);
    return figure ? figure->definition
                  : definitions_find(summary->definitions, DEFINITION_QUANTITY, base) ?: &blank_quantity;
}

static uint32_t find_suffixed(const struct result *result, const char *name, const char *suffix)
{
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    return result_find_quantity(result, whole);
}

static bool is_from_run_totals(const struct breakdown *breakdown)
{
    return breakdown->grouping->key_of_run && breakdown->summary->result->run_totals->len &&
           !breakdown->summary->filter;
}

/* Returns 0 if the result has no such values. */
static unsigned claim_slot(struct breakdown *breakdown, const char *name)
{
    const struct summary *summary = breakdown->summary;
    uint32_t own = find_own_quantity(breakdown, name);
    uint32_t quantity = own ?: result_find_quantity(summary->result, name);
    const struct stored_quantity *stored = result_quantity(summary->result, quantity);
    if (!quantity || isnan(stored->total) || !(own || summary_figure(summary, name)))
        return 0;
    const struct definition *definition = definition_of(summary, name);
    bool is_constant = definition->traits & TRAIT_CONSTANT;
    if (!stored->has_values && !is_constant && !is_from_run_totals(breakdown))
        return 0;
    if (definition->traits & TRAIT_LEVEL && !breakdown->grouping->is_ordered)
        return 0;
    if (breakdown->grouping->steps)
        quantity = find_suffixed(summary->result, name, PATH_SUFFIX) ?: quantity;
    for (unsigned index = 1; index < breakdown->slots->len; index++) {
        if (slot_at(breakdown, index)->quantity == quantity)
            return index;
    }
    struct slot slot = { quantity, quantity_divisor(definition), is_constant ? stored->total : NAN,
                         .is_level = definition->traits & TRAIT_LEVEL, .is_own = own };
    struct slot gaps = { gaps_of(summary->result, stored->name), 1, NAN, .is_gaps = true };
    if (gaps.quantity)
        slot.gaps = g_array_append_val(breakdown->slots, gaps)->len - 1;
    g_array_append_val(breakdown->slots, slot);
    return breakdown->slots->len - 1;
}

static void clear_column(void *element)
{
    struct column *column = element;
    formula_destroy(column->formula);
    g_free(column->slots);
    if (column->made_up) {
        g_free((char *)column->made_up->name);
        g_free(column->made_up);
    }
}

static const struct definition *make_up(struct column *column, const struct definition *like,
                                        const char *name)
{
    column->made_up = g_memdup2(like, sizeof(*like));
    column->made_up->name = g_strdup(name);
    return column->made_up;
}

/* A call graph has inclusive values of its own, and those cannot be summed over functions. */
static void add_counted_inclusive_column(struct breakdown *breakdown, const char *name,
                                         const char *quantity)
{
    const struct summary *summary = breakdown->summary;
    struct slot slot = { find_suffixed(summary->result, quantity, CALLEE_SUFFIX), 1, NAN,
                         .is_counted_inclusive = true };
    if (!slot.quantity ||
        !(g_str_equal(breakdown->grouping->name, "function") || breakdown->grouping->is_by_call))
        return;
    struct column column = { .provenance = { ORIGIN_EXACT }, .slots = g_new(unsigned, 2) };
    column.slots[1] = claim_slot(breakdown, quantity);
    if (!column.slots[1]) {
        clear_column(&column);
        return;
    }
    column.slots[0] = g_array_append_val(breakdown->slots, slot)->len - 1;
    column.definition = make_up(&column, summary_figure(summary, quantity)->definition, name);
    column.made_up->heading = "inclusive";
    g_array_append_val(breakdown->columns, column);
}

static void add_inclusive_column(struct breakdown *breakdown, const char *name)
{
    const struct result *result = breakdown->summary->result;
    g_autofree char *quantity = g_strndup(name, strlen(name) - strlen(INCLUSIVE_SUFFIX));
    if ((breakdown->grouping->is_by_code || breakdown->grouping->is_by_call) &&
        result_has_call_graph(result)) {
        add_counted_inclusive_column(breakdown, name, quantity);
        return;
    }
    if (!breakdown->grouping->fold && (!breakdown->grouping->is_by_code || result->stacks->len < 2))
        return;
    unsigned self = claim_slot(breakdown, quantity);
    struct slot slot = *slot_at(breakdown, self);
    if (!self || !isnan(slot.constant))
        return;
    unsigned *index = &g_array_index(breakdown->slots, struct slot, self).inclusive;
    *index = *index ?: breakdown->slots->len;
    slot.self = self;
    struct column column = { .provenance = result_quantity(result, slot.quantity)->value_provenance,
                             .slots = g_memdup2(index, sizeof(*index)) };
    column.definition = make_up(&column, definition_of(breakdown->summary, quantity), name);
    column.made_up->heading = "inclusive";
    g_array_append_val(breakdown->columns, column);
    if (*index == breakdown->slots->len)
        g_array_append_val(breakdown->slots, slot);
}

static struct error *add_column(struct breakdown *breakdown, const char *name)
{
    const struct summary *summary = breakdown->summary;
    struct column column = { definitions_find(summary->definitions, DEFINITION_FIGURE, name),
                             { ORIGIN_EXACT } };
    uint32_t own = find_own_quantity(breakdown, name);
    if (own || (!column.definition && summary_figure(summary, name)))
        column.definition = make_up(&column, definition_of(summary, name), name);
    if (own && (g_str_equal(name, "calls") || g_str_has_suffix(name, CORRECTED_SUFFIX)))
        column.made_up->heading = g_str_equal(name, "calls") ? "entries" : "corrected";
    if (!column.definition && g_str_has_suffix(name, INCLUSIVE_SUFFIX)) {
        add_inclusive_column(breakdown, name);
        return NULL;
    }
    if (!column.definition)
        return definitions_unknown(summary->definitions, DEFINITION_FIGURE, name);
    if (column.definition->traits & TRAIT_CONSTANT)
        return NULL;
    column.is_additive = (column.definition->kind == DEFINITION_QUANTITY &&
                          !(column.definition->traits & TRAIT_LEVEL)) ||
                         column.definition->traits & TRAIT_ADDITIVE;
    if (own)
        column.is_additive =
            result_quantity(summary->result, own)->total ==
            result_quantity(summary->result, result_find_quantity(summary->result, name))->total;
    if (column.definition->kind == DEFINITION_METRIC)
        TRY(formula_compile(summary->calculator, summary->definitions, column.definition,
                            &column.formula));

    unsigned count = column.formula ? names_count(column.formula->inputs) : 1;
    column.slots = g_new(unsigned, count);
    g_autofree double *nothing = g_new0(double, count);
    for (unsigned i = 0; i < count; i++) {
        column.slots[i] =
            claim_slot(breakdown, column.formula ? names_of(column.formula->inputs)[i] : name);
        if (!column.slots[i]) {
            clear_column(&column);
            return NULL;
        }
        const struct slot *slot = slot_at(breakdown, column.slots[i]);
        uint32_t quantity = slot->quantity;
        nothing[i] = isnan(slot->constant) ? 0 : (double)(slot->constant / slot->divisor);
        const struct stored_quantity *stored = result_quantity(summary->result, quantity);
        column.provenance = provenance_weakest(column.provenance, is_from_run_totals(breakdown)
                                                                      ? stored->provenance
                                                                      : stored->value_provenance);
    }
    if (column.formula)
        column.of_nothing = formula_evaluate(column.formula, nothing);
    g_array_append_val(breakdown->columns, column);
    return NULL;
}

/* ---- Summing. ---- */

struct collector {
    struct breakdown *breakdown;
    const struct result *result;
    unsigned *slot_of_quantity;
    GHashTable *rows;
    /* `row` holds from `place` up to `end`. */
    struct row *row;
    struct place place;
    uint64_t end;
    struct row *refuse;   /* takes what the filter does not admit */
    uint64_t **path_sums; /* for each slot that is the `self` of another: by path */
    /* Executions that `owed` has yet to get, by form: many of a row's instructions are alike. */
    struct row *owed;
    struct owed_form {
        uint64_t executions;
        bool is_listed; /* in `forms` */
    } * by_form;
    uint32_t *forms, form_count;
    bool *is_own_figure; /* by quantity; if no column has it, it must not even make a row */
};

static struct row *row_for_key(struct collector *collector, struct row_key key, struct place place)
{
    struct row *row = g_hash_table_lookup(collector->rows, &key);
    if (!row) {
        row = g_malloc0(sizeof(*row) + collector->breakdown->slots->len * sizeof(row->sums[0]));
        row->key = key;
        row->place = place;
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

static void settle_executions(struct collector *collector)
{
    for (uint32_t i = 0; i < collector->form_count; i++) {
        const struct stored_form *form = result_form(collector->result, collector->forms[i]);
        struct owed_form *owed = &collector->by_form[collector->forms[i]];
        for (uint32_t j = 0; j < form->weight_count; j++) {
            const struct weight *weight = result_weight(collector->result, form->first_weight + j);
            collector->owed->sums[collector->slot_of_quantity[weight->quantity]] +=
                owed->executions * weight->amount;
        }
        *owed = (struct owed_form){ 0 };
    }
    collector->form_count = 0;
}

static void collect_executions(void *context, struct place place, uint64_t executions,
                               const uint32_t *forms, size_t count)
{
    struct collector *collector = context;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || place.address >= collector->end) {
            struct row *row = row_at(collector, place);
            if (row != collector->owed)
                settle_executions(collector);
            collector->owed = row;
        }
        struct owed_form *form = &collector->by_form[forms[i]];
        collector->forms[collector->form_count] = forms[i];
        collector->form_count += !form->is_listed;
        *form = (struct owed_form){ form->executions + executions, true };
        place.address += result_form(collector->result, forms[i])->length;
    }
}

static void collect_value(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct collector *collector = context;
    unsigned slot = collector->slot_of_quantity[quantity];
    if (!slot && collector->is_own_figure[quantity])
        return;
    uint64_t *sums = row_at(collector, place)->sums;
    sums[slot] += value;
    if (!collector->path_sums[slot] || !place.stack ||
        !filter_admits_scope(collector->breakdown->summary->filter, place.scope))
        return;
    collector->path_sums[slot][collector->breakdown->paths->of_stack[place.stack]] += value;
    /* The row's own sum is added to this in the end, for the values that no path gives it. */
    if (place.module)
        sums[slot_at(collector->breakdown, slot)->inclusive] -= value;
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
    g_hash_table_remove_all(collector->rows);
    g_ptr_array_sort(by_label, by_first_sum);
    for (guint i = 0; i < by_label->len; i++) {
        const struct row *own = by_label->pdata[i];
        uint32_t label = own->key.owner;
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

static struct error *collect(struct breakdown *breakdown)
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
    g_autoptr(GHashTable) rows = g_hash_table_new(row_key_hash, row_key_equal);
    g_autofree bool *is_own_figure = g_new0(bool, result->quantities->len);
    for (guint number = 1; number < result->quantities->len; number++)
        is_own_figure[number] = quantity_is_own_figure(result_quantity(result, number)->name);
    g_autofree struct row *refuse =
        g_malloc0(sizeof(*refuse) + breakdown->slots->len * sizeof(refuse->sums[0]));
    g_autofree struct owed_form *by_form = g_new0(struct owed_form, result->forms->len);
    g_autofree uint32_t *forms = g_new(uint32_t, result->forms->len + 1);
    struct collector collector = { breakdown,
                                   result,
                                   slot_of_quantity,
                                   rows,
                                   .refuse = refuse,
                                   .by_form = by_form,
                                   .forms = forms,
                                   .is_own_figure = is_own_figure,
                                   .path_sums = (uint64_t **)path_sums->pdata };
    if (is_from_run_totals(breakdown)) {
        collect_run_totals(&collector);
        return NULL;
    }
    TRY(result_scan(result, &(struct value_visitor){ collect_executions, collect_value },
                    &collector));
    settle_executions(&collector);
    /* Regions that assay itself measured have their own values, and so do not overlap. */
    if (!breakdown->grouping->may_nest || find_own_quantity(breakdown, "calls")) {
        add_remainders(&collector);
        drop_cancelled_row(&collector);
    }
    if (breakdown->grouping->fold)
        fold_rows(&collector);
    if (find_own_quantity(breakdown, "calls"))
        find_unplaced(&collector);
    for (unsigned slot = 1; breakdown->paths && slot < breakdown->slots->len; slot++) {
        if (slot_at(breakdown, slot)->self)
            add_inclusive_values(&collector, slot);
    }
    return NULL;
}

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? 1 : -1;
    if (a->key.owner != b->key.owner)
        return a->key.owner < b->key.owner ? -1 : 1;
    return ORDER(a->key.number, b->key.number);
}

static int compare_keys(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    if (!a->key.owner || !b->key.owner)
        return !a->key.owner - !b->key.owner;
    return ORDER(a->key.number, b->key.number);
}

static struct error *create_rows(struct summary *summary, const struct grouping *grouping,
                                 const char *const *names, struct breakdown **ret)
{
    SCOPED(breakdown) struct breakdown *breakdown = g_new(struct breakdown, 1);
    *breakdown =
        (struct breakdown){ summary, grouping, g_array_new(false, false, sizeof(struct column)),
                            g_ptr_array_new_with_free_func(g_free),
                            numbered_array_create(sizeof(struct slot)) };
    g_array_set_clear_func(breakdown->columns, clear_column);
    for (; grouping->locate && *names; names++)
        TRY(add_column(breakdown, *names));
    if (breakdown->columns->len)
        TRY(collect(breakdown));
    for (guint i = 0; i < breakdown->rows->len; i++) {
        struct row *row = breakdown->rows->pdata[i];
        long double value = breakdown_value(breakdown, row, 0);
        row->rank = isnan(value) ? -INFINITY : value;
    }
    g_ptr_array_sort(breakdown->rows, grouping->is_ordered ? compare_keys : compare_rows);
    *ret = g_steal_pointer(&breakdown);
    return NULL;
}

static void link_parts(const struct breakdown *breakdown)
{
    g_autoptr(GHashTable) wholes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < breakdown->rows->len; i++) {
        struct row *row = breakdown->rows->pdata[i];
        g_hash_table_insert(wholes, &row->key.owner, row);
    }
    for (guint i = breakdown->parts->rows->len; i-- > 0;) {
        struct row *part = breakdown->parts->rows->pdata[i];
        struct row *whole = g_hash_table_lookup(wholes, &part->key.owner);
        if (whole && part->key.owner) {
            part->next_part = whole->next_part;
            whole->next_part = part;
        }
    }
}

struct error *breakdown_create(struct summary *summary, const struct grouping *grouping,
                               const char *const *names, struct breakdown **ret)
{
    SCOPED(breakdown) struct breakdown *breakdown = NULL;
    TRY(create_rows(summary, grouping, names, &breakdown));
    if (grouping->parts) {
        TRY(create_rows(summary, grouping->parts, names, &breakdown->parts));
        link_parts(breakdown);
    }
    *ret = g_steal_pointer(&breakdown);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
void breakdown_destroy(struct breakdown *breakdown)
{
    if (!breakdown)
        return;
    breakdown_destroy(breakdown->parts);
    paths_destroy(breakdown->paths);
    g_array_unref(breakdown->columns);
    g_ptr_array_unref(breakdown->rows);
    g_array_unref(breakdown->slots);
    g_free(breakdown);
}

static uint64_t gaps_in(const struct breakdown *breakdown, const struct row *row, unsigned slot)
{
    unsigned gaps = slot_at(breakdown, slot)->gaps;
    return gaps ? row->sums[gaps] : 0;
}

/* A remainder is negative where samples estimate more than a counter saw. */
static long double slot_value(const struct breakdown *breakdown, const struct row *row,
                              unsigned slot)
{
    const struct slot *it = slot_at(breakdown, slot);
    if (it->is_unplaced && row->key.owner)
        return NAN;
    if (it->is_own && !row->key.owner && it->divisor != 1) /* no clock runs outside regions */
        return NAN;
    if (gaps_in(breakdown, row, slot) && !row->sums[slot])
        return NAN;
    return (isnan(it->constant) ? (int64_t)row->sums[slot] : it->constant) / it->divisor;
}

long double breakdown_value(const struct breakdown *breakdown, const struct row *row, guint column)
{
    const struct column *it = breakdown_column(breakdown, column);
    /* Nameless code is many functions in one row. A stub or a cold part is entered by no call. */
    if (!it->formula && slot_at(breakdown, it->slots[0])->is_counted_inclusive)
        return row->key.tag ? MAX(row->sums[it->slots[0]], row->sums[it->slots[1]])
                            : (long double)NAN;
    if (!it->formula)
        return slot_value(breakdown, row, it->slots[0]);
    unsigned count = names_count(it->formula->inputs);
    double inputs[count + 1];
    uint64_t any = 0;
    for (unsigned i = 0; i < count; i++) {
        inputs[i] = (double)slot_value(breakdown, row, it->slots[i]);
        any |= row->sums[it->slots[i]] | gaps_in(breakdown, row, it->slots[i]) | isnan(inputs[i]);
        if (gaps_in(breakdown, row, it->slots[i]) != gaps_in(breakdown, row, it->slots[0]))
            return NAN; /* its inputs cover different parts of the row */
    }
    return any ? formula_evaluate(it->formula, inputs) : it->of_nothing;
}

struct description breakdown_describe(const struct breakdown *breakdown, const struct row *row,
                                      enum demangle_detail detail)
{
    struct description description = { 0 };
    struct site site = { breakdown->grouping,
                         breakdown->summary->result,
                         row->place,
                         row->key,
                         detail,
                         breakdown->paths,
                         row->label,
                         row->label_count };
    if (row->key.owner)
        breakdown->grouping->describe(&site, &description);
    else
        description.fields[0].text = g_strdup("[unattributed]");
    return description;
}
