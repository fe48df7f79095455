#include "analysis/summary.h"

#include "analysis/citations.h"
#include "analysis/digest.h"
#include "analysis/gaps.h"
#include "analysis/improvised.h"
#include "analysis/repeats.h"
#include "analysis/rules/checks.h"

#include <math.h>

const struct definition blank_quantity = { .kind = DEFINITION_QUANTITY, .summary = "" };

const char *origin_name(enum origin origin)
{
    static const char *const names[ORIGIN_COUNT] = {
        [ORIGIN_UNAVAILABLE] = "unavailable", [ORIGIN_EXACT] = "exact",
        [ORIGIN_HARDWARE] = "hardware",       [ORIGIN_OS] = "os",
        [ORIGIN_SCALED] = "scaled",           [ORIGIN_SAMPLED] = "sampled",
        [ORIGIN_MODELLED] = "modelled",
    };
    return names[origin];
}

const char *severity_name(enum severity severity)
{
    return (const char *const[]){ "note", "warning", "error" }[severity];
}

static int weakness(enum origin origin)
{
    return origin == ORIGIN_UNAVAILABLE ? ORIGIN_COUNT : (int)origin;
}

struct provenance provenance_weakest(struct provenance a, struct provenance b)
{
    bool b_is_weaker = a.origin == b.origin
                           ? b.running_percent < a.running_percent || b.samples < a.samples
                           : weakness(b.origin) > weakness(a.origin);
    struct provenance weaker = b_is_weaker ? b : a;
    weaker.note = weaker.note ?: b_is_weaker ? a.note : b.note;
    return weaker;
}

long double quantity_divisor(const struct definition *quantity)
{
    return g_strcmp0(quantity->unit, "seconds") == 0 ? 1e9L : 1;
}

bool figure_is_inflated(const struct figure *figure)
{
    return figure->provenance.origin == ORIGIN_OS && figure->provenance.note &&
           quantity_divisor(figure->definition) != 1;
}

bool quantity_is_own_figure(const char *name)
{
    return strstr(name, own_figure_suffix(LABEL_REGION)) ||
           strstr(name, own_figure_suffix(LABEL_MARK));
}

const struct figure *summary_figure(const struct summary *summary, const char *name)
{
    return g_hash_table_lookup(summary->figures_by_name, name);
}

static struct figure *add_figure(struct summary *summary, const char *name)
{
    struct figure *figure = g_new(struct figure, 1);
    *figure = (struct figure){
        .name = name,
        .definition =
            definitions_find(summary->definitions, DEFINITION_FIGURE, name) ?: &blank_quantity,
        .value = NAN,
        .provenance = { ORIGIN_UNAVAILABLE, "this run did not measure it" },
    };
    g_ptr_array_add(summary->figures, figure);
    g_hash_table_insert(summary->figures_by_name, (void *)name, figure);
    return figure;
}

static struct error *compute_metric(struct summary *summary, struct figure *metric)
{
    SCOPED(formula) struct formula *formula = NULL;
    TRY(formula_compile(summary->calculator, summary->definitions, metric->definition, &formula));
    g_autofree double *values = g_new(double, names_count(formula->inputs) + 1);
    struct provenance present = { ORIGIN_EXACT };
    const struct figure *missing = NULL;
    bool has_inflated_time = false;
    for (unsigned i = 0; i < names_count(formula->inputs); i++) {
        const struct figure *input = summary_figure(summary, names_of(formula->inputs)[i]);
        values[i] = (double)input->value;
        if (isnan(input->value))
            missing = missing ?: input;
        else
            present = provenance_weakest(present, input->provenance);
        has_inflated_time |= figure_is_inflated(input);
    }
    TRY(gaps_align(summary->result, names_of(formula->inputs), names_count(formula->inputs),
                   values));
    metric->value = formula_evaluate(formula, values);
    if (isnan(metric->value)) {
        bool are_apart = names_count(formula->inputs) && isnan(values[0]);
        metric->provenance.note = missing     ? missing->provenance.note
                                  : are_apart ? "no run or region counted all that it needs"
                                              : "its denominator is zero";
    } else {
        metric->provenance = present;
        metric->is_lower_bound =
            has_inflated_time && g_str_has_suffix(metric->definition->unit ?: "", "/s");
    }
    return NULL;
}

static struct error *compute_figures(struct summary *summary)
{
    measurement_list_figures(summary->definitions, summary->measurement, &summary->shown);
    FOR_EACH_NAME (name, names_of(summary->shown))
        add_figure(summary, name);
    for (guint number = 1; number < summary->result->quantities->len; number++) {
        const struct stored_quantity *stored = result_quantity(summary->result, number);
        if (quantity_is_own_figure(stored->name) || g_str_has_suffix(stored->name, CALLEE_SUFFIX) ||
            g_str_has_suffix(stored->name, PATH_SUFFIX))
            continue;
        if (g_str_has_suffix(stored->name, GAPS_SUFFIX) && !summary_figure(summary, stored->name))
            continue;
        struct figure *figure = g_hash_table_lookup(summary->figures_by_name, stored->name)
                                    ?: add_figure(summary, stored->name);
        if (figure->definition->kind == DEFINITION_METRIC &&
            !g_strv_contains(names_of(summary->shown), stored->name))
            figure->definition = &blank_quantity;
        figure->value = stored->total / quantity_divisor(figure->definition);
        figure->provenance = stored->provenance;
    }
    for (guint i = 0; i < summary->figures->len; i++) {
        struct figure *figure = summary->figures->pdata[i];
        if (figure->definition->kind == DEFINITION_METRIC && isnan(figure->value))
            TRY(compute_metric(summary, figure));
    }
    return NULL;
}

static struct error *load_definitions(struct summary *summary, const char *const *paths)
{
    const struct result *result = summary->result;
    const char *name = result_run(result, 1)->measurement;
    TRY(definitions_create(&summary->definitions));
    for (guint i = 0; i < result->definitions->len; i++) {
        const struct stored_text *file = &g_array_index(result->definitions, struct stored_text, i);
        g_autofree char *label = g_strdup_printf("%s, as stored in %s", file->name, result->path);
        TRY(definitions_add_text(summary->definitions, label, file->text));
    }
    TRY(definitions_resolve(summary->definitions, paths));
    summary->measurement = definitions_find(summary->definitions, DEFINITION_MEASUREMENT, name);
    if (!summary->measurement)
        return improvise_measurement(summary->definitions, result, &summary->measurement);
    improvise_series(summary->definitions, result, summary->measurement);
    return NULL;
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    return (int)b->severity - (int)a->severity;
}

struct error *summary_open(const char *path, const char *const *definition_paths,
                           struct summary **ret)
{
    return summary_open_with(path, &(struct summary_options){ definition_paths }, ret);
}

struct error *summary_open_with(const char *path, const struct summary_options *options,
                                struct summary **ret)
{
    SCOPED(summary) struct summary *summary = g_new0(struct summary, 1);
    summary->calculator = calculator_create();
    summary->figures = g_ptr_array_new_with_free_func(g_free);
    summary->figures_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    TRY(result_open(path, &summary->result));
    summary->repeats = result_count_repeats(summary->result);
    TRY(load_definitions(summary, options->definition_paths));
    TRY(compute_figures(summary));
    summary->findings = g_array_copy(summary->result->findings);
    TRY(checks_run(summary, options));
    TRY(citations_add(summary));
    g_array_sort(summary->findings, compare_findings);
    *ret = g_steal_pointer(&summary);
    return NULL;
}

void summary_close(struct summary *summary)
{
    if (!summary)
        return;
    g_clear_pointer(&summary->findings, g_array_unref);
    g_hash_table_destroy(summary->figures_by_name);
    g_ptr_array_unref(summary->figures);
    release_names(&summary->shown);
    calculator_destroy(summary->calculator);
    definitions_destroy(summary->definitions);
    digest_destroy(summary->digest);
    filter_destroy(summary->filter);
    result_close(summary->result);
    g_free(summary);
}
