/* Ordinary measurements, so that what is validated is what users run. */
#include "validate/steps.h"

#include "analysis/breakdown.h"
#include "base/libexec.h"
#include "store/lifecycle.h"

#include <math.h>

struct error *run_measurement(struct plan given, struct summary **ret)
{
    SCOPED(plan) struct plan plan = given;
    TRY(plan_prepare(&plan));
    SCOPED(output) struct output *output = NULL;
    TRY(output_create_scratch(&output));
    SCOPED(store) struct store *store = store_create(output);
    int status;
    TRY(plan_execute(&plan, store, &status));
    TRY(store_commit(store));
    TRY(summary_open(output->path, (const char *const[]){ NULL }, ret));
    if (result_run((*ret)->result, 1)->cut_short)
        return error_create(NULL, "the run of %s was cut short by a signal", *plan.request.command);
    return NULL;
}

struct error *run_kernels(const struct validation *validation, const char *measurement,
                          const GArray *kernels, struct summary **ret)
{
    char *runner;
    TRY(libexec_find("assay-kernels", &runner));
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, runner);
    for (guint i = 0; i < kernels->len; i++) {
        const struct kernel *kernel = &g_array_index(kernels, struct kernel, i);
        const struct workload_shape *shape = &kernel->shape;
        uint64_t numbers[] = { shape->layout, shape->count, shape->spacing, kernel->rounds };
        g_ptr_array_add(command, g_strdup(shape->name));
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            g_ptr_array_add(command, g_strdup_printf("%" G_GUINT64_FORMAT, numbers[j]));
    }
    g_ptr_array_add(command, NULL);

    const struct definitions *definitions = validation->request.definitions;
    struct plan plan =
        plan_create(definitions, definitions_find(definitions, DEFINITION_MEASUREMENT, measurement),
                    (const char *const *)command->pdata);
    plan.forced_source = "engine";
    plan.request.model = validation->request.model;
    TRY(run_measurement(plan, ret));
    if (result_run((*ret)->result, 1)->exit_status)
        return error_create("check the limits that 'ulimit -a' shows",
                            "the kernels did not get their memory under the engine");
    return NULL;
}

struct error *values_by_function(struct summary *summary, const char *quantity, GHashTable **ret)
{
    const struct grouping *grouping;
    SCOPED(breakdown) struct breakdown *breakdown = NULL;
    TRY(grouping_find("function", &grouping));
    TRY(breakdown_create(summary, grouping, (const char *const[]){ quantity, NULL }, &breakdown));
    *ret = breakdown->columns->len ? readings_create() : NULL;
    for (guint i = 0; *ret && i < breakdown->rows->len; i++) {
        const struct row *row = breakdown->rows->pdata[i];
        SCOPED(description) struct description description = breakdown_describe(breakdown, row, 0);
        const char *name = description.fields[0].text ?: "";
        double value = value_of_function(*ret, name) + (double)breakdown_value(breakdown, row, 0);
        g_hash_table_insert(*ret, g_strdup(name), g_memdup2(&value, sizeof(value)));
    }
    return NULL;
}

double value_of_function(GHashTable *values, const char *function)
{
    const double *value = values ? g_hash_table_lookup(values, function) : NULL;
    return value ? *value : values ? 0 : NAN;
}

double value_of_kernel(GHashTable *values, const struct kernel *kernel)
{
    g_autofree char *function = g_strconcat("kernel_", kernel->shape.name, NULL);
    return value_of_function(values, function);
}
