#include "analysis/rules/rule_values.h"

#include "analysis/gaps.h"
#include "analysis/repeats.h"
#include "analysis/rules/inquiry.h"

#include <math.h>

/* Where an input that is measured comes from: a figure of the result, or else its events. */
struct origin_of_input {
    const struct figure *figure;
    const struct meaning *meaning; /* may also be set beside a figure */
    struct meaning own;
};

static void release_origin_of_input(struct origin_of_input *origin)
{
    release_meaning(&origin->own);
}

static void trace(const struct evidence *evidence, const char *input, struct origin_of_input *ret)
{
    const char *argument = input;
    enum fact fact = fact_find(input, false, &argument);
    if (fact == FACT_COUNT) {
        ret->own = meaning_of_name(evidence->used, evidence->event_count, argument);
        ret->meaning = ret->own.part_count ? &ret->own : NULL;
    } else if (fact == FACT_NONE || fact == FACT_TOTAL || fact == FACT_RUNNING) {
        ret->figure = evidence_figure(evidence, argument);
        ret->meaning = evidence_meaning(evidence, argument);
    }
}

static void add_column(struct rule_values *values, const char *name)
{
    const struct figure *figure = summary_figure(values->evidence->summary, name);
    if (figure)
        names_add_once(&values->columns, figure->name);
}

static void add_columns(struct rule_values *values, const struct origin_of_input *origin)
{
    if (origin->figure) {
        add_column(values, origin->figure->name);
        return;
    }
    for (unsigned i = 0; origin->meaning && i < origin->meaning->part_count; i++) {
        const struct meaning_part *part = &origin->meaning->parts[i];
        for (unsigned j = 0; j < part->input_count; j++) {
            g_autofree char *name =
                event_column_name(values->evidence->events[part->inputs[j]]->spelling);
            add_column(values, name);
        }
    }
}

static struct provenance provenance_of(const struct evidence *evidence,
                                       const struct origin_of_input *origin)
{
    if (origin->figure)
        return origin->figure->provenance;
    const GArray *events = evidence->stored;
    struct provenance first =
        g_array_index(events, struct event_count, *origin->meaning->parts[0].inputs).provenance;
    double percent = meaning_evaluate(origin->meaning, evidence->counts, evidence->is_system_wide)
                         .running_percent;
    return percent < 100 ? (struct provenance){ ORIGIN_SCALED, .running_percent = percent } : first;
}

/* A program has phases, so no bound holds for a counter that missed some. The root lets a count be
 * off by 1.4 times at half the time, and by 3 at a tenth. Samples get four standard deviations. */
static double margin_for(struct provenance provenance)
{
    if (provenance.origin == ORIGIN_SCALED)
        return TIGHT_MARGIN / sqrt(MAX(provenance.running_percent, 0.01) / 100);
    if (provenance.origin == ORIGIN_SAMPLED)
        return TIGHT_MARGIN + 0.1 + 4 / sqrt((double)MAX(provenance.samples, 1));
    return TIGHT_MARGIN;
}

static void list_inputs(const struct rule_values *values, const char *text, struct names *inputs)
{
    struct definition definition = rule_formula(values->rule, text);
    formula_list_inputs(values->evidence->summary->definitions, &definition, inputs);
}

static void study_condition(struct rule_values *values)
{
    SCOPED(names) struct names inputs = { 0 };
    list_inputs(values, values->rule->when, &inputs);
    unsigned measured = 0, present = 0, privileges = 0;
    FOR_EACH_NAME (input, names_of(inputs)) {
        enum fact fact = fact_find(input, false, NULL);
        if (fact != FACT_NONE && fact != FACT_COUNT)
            continue;
        SCOPED(origin_of_input) struct origin_of_input origin = { 0 };
        trace(values->evidence, input, &origin);
        measured++;
        if (!origin.figure && !origin.meaning)
            continue;
        present++;
        add_columns(values, &origin);
        values->wide_margin =
            fmax(values->wide_margin, margin_for(provenance_of(values->evidence, &origin)));
        if (origin.meaning && origin.meaning->is_core)
            privileges |= origin.meaning->is_mixed ? 3 : 1U << origin.meaning->privilege;
    }
    values->is_hopeless = measured && !present && !values->rule->weight &&
                          g_ascii_strcasecmp(values->rule->each, "event") != 0;
    values->is_mixed = privileges & (privileges - 1);
    values->condition_columns = names_count(values->columns);
}

static void study_texts(struct rule_values *values)
{
    g_autoptr(GPtrArray) formulas = rule_list_formulas(values->rule);
    SCOPED(names) struct names inputs = { 0 };
    for (guint i = 0; i < formulas->len; i++)
        list_inputs(values, formulas->pdata[i], &inputs);
    FOR_EACH_NAME (input, names_of(inputs)) {
        SCOPED(origin_of_input) struct origin_of_input origin = { 0 };
        trace(values->evidence, input, &origin);
        add_columns(values, &origin);
    }
}

struct rule_values rule_values_create(const struct evidence *evidence, const struct rule *rule)
{
    struct rule_values values = { evidence, rule, .margin = TIGHT_MARGIN,
                                  .wide_margin = TIGHT_MARGIN };
    study_condition(&values);
    if (!values.is_hopeless)
        study_texts(&values);
    const struct result *result = evidence->summary->result;
    uint32_t weight = rule->weight ? weight_find(result, rule->weight) : 0;
    if (weight)
        add_column(&values, result_quantity(result, weight)->name);
    values.values = g_new0(double, names_count(values.columns) + 1);
    values.counts = g_memdup2(evidence->counts, evidence->event_count * sizeof(*values.counts));
    return values;
}

void release_rule_values(struct rule_values *values)
{
    release_names(&values->columns);
    g_free(values->values);
    g_free(values->counts);
}

static const double *value_of_column(const struct rule_values *values, const char *name)
{
    for (unsigned i = 0; i < names_count(values->columns); i++) {
        if (g_str_equal(names_of(values->columns)[i], name))
            return &values->values[i];
    }
    return NULL;
}

static void take_counts(struct rule_values *values)
{
    for (unsigned i = 0; i < values->evidence->event_count; i++) {
        g_autofree char *name = event_column_name(values->evidence->events[i]->spelling);
        const double *value = value_of_column(values, name);
        values->counts[i].value = value                 ? *value
                                  : values->subject.row ? NAN
                                                        : values->evidence->counts[i].value;
    }
}

struct error *rule_values_take_totals(struct rule_values *values)
{
    struct summary *summary = values->evidence->summary;
    values->subject = (struct subject){ 0 };
    for (unsigned i = 0; i < names_count(values->columns); i++)
        values->values[i] = (double)summary_figure(summary, names_of(values->columns)[i])->value;
    TRY(gaps_align(summary->result, names_of(values->columns), values->condition_columns,
                   values->values));
    take_counts(values);
    return NULL;
}

void rule_values_take_row(struct rule_values *values, const struct breakdown *rows,
                          const struct row *row)
{
    values->subject = (struct subject){ .rows = rows, .row = row };
    for (unsigned i = 0, column = 0; i < names_count(values->columns); i++) {
        const struct figure *total = summary_figure(rows->summary, names_of(values->columns)[i]);
        if (column < rows->columns->len &&
            g_str_equal(breakdown_column(rows, column)->definition->name, total->name))
            values->values[i] = (double)breakdown_value(rows, row, column++);
        else
            values->values[i] =
                total->definition->traits & TRAIT_CONSTANT ? (double)total->value : NAN;
    }
    take_counts(values);
}

struct error *rule_values_compile(const struct rule_values *values, const char *text,
                                  struct formula **ret)
{
    const struct summary *summary = values->evidence->summary;
    struct definition definition = rule_formula(values->rule, text);
    return formula_compile(summary->calculator, summary->definitions, &definition, ret);
}

static double own_value_of(const struct rule_values *values, const char *input)
{
    const struct evidence *evidence = values->evidence;
    const char *argument = NULL;
    enum fact fact = fact_find(input, false, &argument);
    if (fact == FACT_MARGIN)
        return values->margin;
    SCOPED(origin_of_input) struct origin_of_input origin = { 0 };
    trace(evidence, input, &origin);
    if (!origin.figure && !origin.meaning)
        return fact_number(evidence, &values->subject, fact, argument);
    if (fact == FACT_RUNNING) {
        struct provenance provenance = provenance_of(evidence, &origin);
        return provenance.origin == ORIGIN_SCALED ? provenance.running_percent : 100;
    }
    /* Advice is about one run. */
    bool needs_mean = evidence->inquiry && (fact == FACT_TOTAL || !values->subject.row ||
                                            !values->subject.rows->grouping->is_within_run);
    if (origin.figure) {
        long double value = fact == FACT_TOTAL ? origin.figure->value
                                               : *value_of_column(values, origin.figure->name);
        return (double)(needs_mean
                            ? summary_per_run(evidence->summary, origin.figure->definition, value)
                            : value);
    }
    const struct scaled_count *counts = fact == FACT_TOTAL ? evidence->counts : values->counts;
    return (double)meaning_evaluate(origin.meaning, counts, evidence->is_system_wide).value /
           (needs_mean ? evidence->summary->repeats : 1);
}

/* Advice takes from the program's other results what this one lacks, or has only with the engine's
 * cost in it. */
static double value_of(const struct rule_values *values, const char *input)
{
    const struct inquiry *inquiry = values->evidence->inquiry;
    double own = own_value_of(values, input);
    enum fact fact = inquiry ? fact_find(input, false, &input) : FACT_MARGIN;
    if (fact != FACT_NONE && fact != FACT_TOTAL)
        return own;
    const struct figure *figure = evidence_figure(values->evidence, input);
    if (!isnan(own) && !(figure && figure_is_inflated(figure)))
        return own;
    double other = inquiry_borrow(inquiry, values->subject.rows,
                                  fact == FACT_TOTAL ? NULL : values->subject.row, input);
    return isnan(other) ? own : other;
}

double rule_values_evaluate(const struct rule_values *values, const struct formula *formula)
{
    unsigned count = names_count(formula->inputs);
    double inputs[count + 1];
    for (unsigned i = 0; i < count; i++)
        inputs[i] = value_of(values, names_of(formula->inputs)[i]);
    return formula_evaluate(formula, inputs);
}
