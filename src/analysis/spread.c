#include "analysis/spread.h"

#include "analysis/moments.h"

#include <math.h>

/* Student's t at 97.5%. Past the table, the series is right to three decimals. */
static double student_t(unsigned degrees)
{
    static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306,
                                    2.262,  2.228, 2.201, 2.179, 2.160, 2.145, 2.131 };
    double inverse = 1.0 / degrees;
    return degrees <= G_N_ELEMENTS(table)
               ? table[degrees - 1]
               : NORMAL_95 + inverse * (2.372271 + inverse * (2.822499 + inverse * 2.555850));
}

/* `values` are by run, from 1, and NAN where a run has none. */
static struct spread spread_over(const long double *values, guint end)
{
    struct moments all = { 0 };
    for (guint run = 1; run < end; run++)
        moments_add(&all, values[run]);
    struct spread spread = { all.count, all.mean, moments_deviation(&all), all.minimum,
                             all.maximum };
    if (spread.runs > 1)
        spread.margin = student_t(spread.runs - 1) * spread.deviation / sqrtl(spread.runs);
    return spread;
}

static long double *values_by_run(const struct result *result, enum total_kind kind,
                                  const char *name, long double divisor)
{
    long double *values = g_new(long double, result->runs->len);
    for (guint run = 0; run < result->runs->len; run++)
        values[run] = NAN;
    for (guint i = 0; i < result->run_totals->len; i++) {
        const struct run_total *total = &g_array_index(result->run_totals, struct run_total, i);
        if (total->kind == kind && total->run < result->runs->len && isnan(values[total->run]) &&
            g_str_equal(total->name, name))
            values[total->run] = total->value / divisor;
    }
    return values;
}

static struct spread spread_of(const struct result *result, enum total_kind kind, const char *name,
                               long double divisor)
{
    g_autofree long double *values = values_by_run(result, kind, name, divisor);
    return spread_over(values, result->runs->len);
}

struct spread spread_of_figure(const struct result *result, const struct figure *figure)
{
    return spread_of(result, TOTAL_OF_QUANTITY, figure->name, quantity_divisor(figure->definition));
}

struct spread spread_of_event(const struct result *result, const char *name)
{
    return spread_of(result, TOTAL_OF_EVENT, name, 1);
}

struct spread spread_of_metric(const struct summary *summary, const struct figure *metric)
{
    const struct result *result = summary->result;
    SCOPED(formula) struct formula *formula = NULL;
    g_autoptr(error_value) error =
        formula_compile(summary->calculator, summary->definitions, metric->definition, &formula);
    if (error)
        return (struct spread){ 0 };
    gsize count = names_count(formula->inputs), end = result->runs->len;
    g_autofree double *inputs = g_new(double, end *count + 1);
    for (gsize i = 0; i < count; i++) {
        const struct figure *input = summary_figure(summary, names_of(formula->inputs)[i]);
        g_autofree long double *values = values_by_run(result, TOTAL_OF_QUANTITY, input->name,
                                                       quantity_divisor(input->definition));
        for (gsize run = 0; run < end; run++)
            inputs[run * count + i] =
                (double)(input->definition->traits & TRAIT_CONSTANT ? input->value : values[run]);
    }
    g_autofree long double *values = g_new(long double, end);
    for (gsize run = 0; run < end; run++)
        values[run] = formula_evaluate(formula, inputs + run * count);
    return spread_over(values, end);
}

long double spread_margin_between(struct spread a, struct spread b)
{
    long double x = a.deviation * a.deviation / a.runs, y = b.deviation * b.deviation / b.runs;
    if (x + y == 0)
        return 0;
    long double degrees = (x + y) * (x + y) / (x * x / (a.runs - 1) + y * y / (b.runs - 1));
    return student_t((unsigned)fmaxl(degrees + 1e-9L, 1)) * sqrtl(x + y);
}
