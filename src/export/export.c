#include "export/export.h"

#include "analysis/call_graph.h"
#include "analysis/repeats.h"
#include "base/suggest.h"

#include <math.h>

struct error *export_format_find(const char *name, report_writer **ret)
{
    static const char *const names[] = { "pprof", "callgrind", "folded", "speedscope",
                                         "lcov",  "lcov2",     NULL };
    static report_writer *const writers[] = { export_pprof,      export_callgrind, export_folded,
                                              export_speedscope, export_lcov,      export_lcov2 };
    unsigned index;
    TRY(choice_find("format", name, names, &index));
    *ret = writers[index];
    return NULL;
}

/* Not of coverage's flags, whose differences may all be 0. */
static bool is_sum_of_counts(const struct summary *summary, const struct definition *metric)
{
    return metric->traits & TRAIT_ADDITIVE && !metric->unit &&
           !definition_has_flags(summary->definitions, metric);
}

/* But for sums of counts, a metric's rows are fractions, which would be rounded; so it gives way to
 * the quantities in it. */
static void list_quantities(const struct report *report, GStringChunk *strings, struct names *ret)
{
    const struct summary *summary = report->summary;
    SCOPED(names) struct names columns = report_columns(report, false, strings);
    FOR_EACH_NAME (name, names_of(columns)) {
        const struct figure *figure = summary_figure(summary, name);
        if (figure && !isnan(figure->value) &&
            (figure->definition->kind == DEFINITION_QUANTITY ||
             is_sum_of_counts(summary, figure->definition)))
            names_add_once(ret, name);
    }
    FOR_EACH_NAME (name, names_of(names_count(*ret) ? (struct names){ 0 } : columns)) {
        const struct figure *figure = summary_figure(summary, name);
        if (figure)
            formula_list_inputs(summary->definitions, figure->definition, ret);
    }
}

struct error *export_samples(const struct report *report, enum sample_detail detail,
                             struct samples **ret)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    SCOPED(names) struct names quantities = { 0 };
    if (detail == SAMPLES_BESIDE_CALLS && result_has_call_graph(report->summary->result))
        names_add(&quantities, "instructions");
    else if (!*report->columns)
        list_quantities(report, strings, &quantities);
    TRY(samples_create(report->summary, *report->columns ? report->columns : names_of(quantities),
                       detail, ret));
    TRY(report_check_columns(report, (*ret)->rows));
    for (guint i = 0; *report->columns && i < (*ret)->rows->columns->len; i++) {
        if (!breakdown_column((*ret)->rows, i)->is_additive)
            return error_create("choose counts or times",
                                "'%s' does not add up, so it cannot be exported",
                                report->columns[i]);
    }
    return (*ret)->columns->len ? NULL
                                : error_create("'assay report --format csv' exports its totals",
                                               "this result has no values by function");
}
