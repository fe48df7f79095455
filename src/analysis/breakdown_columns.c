/* Which quantities must be summed for each column. */
#include "analysis/breakdown_private.h"
#include "analysis/call_graph.h"
#include "analysis/gaps.h"
#include "base/text.h"

#include <math.h>

uint32_t breakdown_own_quantity(const struct breakdown *breakdown, const char *name)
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
    g_autofree char *base = text_without_suffix(name, CORRECTED_SUFFIX);
    const struct figure *figure = summary_figure(summary, name) ?: summary_figure(summary, base);
    return figure ? figure->definition
                  : definitions_find(summary->definitions, DEFINITION_QUANTITY, base) ?: &blank_quantity;
}

static uint32_t find_suffixed(const struct result *result, const char *name, const char *suffix)
{
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    return result_find_quantity(result, whole);
}

bool breakdown_is_of_run_totals(const struct breakdown *breakdown)
{
    return breakdown->grouping->key_of_run && breakdown->summary->result->run_totals->len &&
           !breakdown->summary->filter;
}

/* Returns 0 if the result has no such values. */
static unsigned claim_slot(struct breakdown *breakdown, const char *name)
{
    const struct summary *summary = breakdown->summary;
    uint32_t own = breakdown_own_quantity(breakdown, name);
    uint32_t quantity = own ?: result_find_quantity(summary->result, name);
    const struct stored_quantity *stored = result_quantity(summary->result, quantity);
    if (!quantity || isnan(stored->total) || !(own || summary_figure(summary, name)))
        return 0;
    const struct definition *definition = definition_of(summary, name);
    bool is_constant = definition->traits & TRAIT_CONSTANT;
    if (!stored->has_values && !is_constant && !breakdown_is_of_run_totals(breakdown))
        return 0;
    /* Any other row would add up the readings of its intervals. */
    if (definition->traits & TRAIT_LEVEL && breakdown->grouping->label_kind != LABEL_INTERVAL &&
        !breakdown_is_of_run_totals(breakdown))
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

void column_clear(void *element)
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
        column_clear(&column);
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
    g_autofree char *quantity = text_without_suffix(name, INCLUSIVE_SUFFIX);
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

struct error *breakdown_add_column(struct breakdown *breakdown, const char *name)
{
    const struct summary *summary = breakdown->summary;
    struct column column = { definitions_find(summary->definitions, DEFINITION_FIGURE, name),
                             { ORIGIN_EXACT } };
    uint32_t own = breakdown_own_quantity(breakdown, name);
    if (own || (!column.definition && summary_figure(summary, name)))
        column.definition = make_up(&column, definition_of(summary, name), name);
    if (own && (g_str_equal(name, "calls") || g_str_has_suffix(name, CORRECTED_SUFFIX)))
        column.made_up->heading = g_str_equal(name, "calls") ? "entries" : "corrected";
    if (!column.definition && g_str_has_suffix(name, INCLUSIVE_SUFFIX)) {
        add_inclusive_column(breakdown, name);
        return NULL;
    }
    if (!column.definition && g_str_has_suffix(name, CORRECTED_SUFFIX))
        return NULL; /* only some results have it, and only for regions */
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
            column_clear(&column);
            return NULL;
        }
        const struct slot *slot = slot_at(breakdown, column.slots[i]);
        uint32_t quantity = slot->quantity;
        nothing[i] = isnan(slot->constant) ? 0 : (double)(slot->constant / slot->divisor);
        const struct stored_quantity *stored = result_quantity(summary->result, quantity);
        column.provenance = provenance_weakest(
            column.provenance,
            breakdown_is_of_run_totals(breakdown) ? stored->provenance : stored->value_provenance);
    }
    if (column.formula)
        column.of_nothing = formula_evaluate(column.formula, nothing);
    g_array_append_val(breakdown->columns, column);
    return NULL;
}
