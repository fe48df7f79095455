/* Sets what a source gave beside the kernels' answers. */
#include "validate/steps.h"

#include "base/text.h"

#include <math.h>

enum {
    MAX_METRIC_INPUTS = 12,
    INTERRUPTS = 4, /* each adds one to some of x86's counts */
};

GHashTable *readings_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

double *readings_add(GHashTable *readings, const struct validation *validation, const char *name)
{
    double *values = kernels_new_values(&validation->kernels);
    g_hash_table_insert(readings, g_strdup(name), values);
    return values;
}

bool subject_exists(const struct validation *validation, const struct subject *subject)
{
    for (guint i = 0; i < validation->subjects->len; i++) {
        const struct subject *other = validation_subject(validation, i);
        if (other->origin == subject->origin && g_str_equal(other->name, subject->name) &&
            g_str_equal(other->kind, subject->kind) && !g_strcmp0(other->pmu, subject->pmu))
            return true;
    }
    return false;
}

static bool is_provoked(const struct kernels *kernels, const char *quantity)
{
    for (guint i = 0; i < kernels->all->len; i++) {
        const struct answer *answer = kernel_answer(kernels_at(kernels, i), quantity);
        if (answer && answer->low > 0)
            return true;
    }
    return false;
}

bool figure_has_answers(const struct validation *validation, const char *name)
{
    const struct definitions *definitions = validation->request.definitions;
    const struct definition *metric = definitions_find(definitions, DEFINITION_METRIC, name);
    if (!metric)
        return is_provoked(&validation->kernels, name);
    SCOPED(names) struct names inputs = { 0 };
    formula_list_inputs(definitions, metric, &inputs);
    FOR_EACH_NAME (input, names_of(inputs)) {
        if (!is_provoked(&validation->kernels, input) && !g_strv_contains(kernel_wholes, input))
            return false;
    }
    return names_count(inputs) && names_count(inputs) <= MAX_METRIC_INPUTS;
}

static double reading(GHashTable *readings, const char *name, guint kernel)
{
    const double *values = g_hash_table_lookup(readings, name);
    return values ? values[kernel] : NAN;
}

static struct trial trial_of(const struct validation *validation, GHashTable *readings,
                             const char *key, const char *quantity, guint index)
{
    const struct kernel *kernel = kernels_at(&validation->kernels, index);
    const struct answer *answer = kernel_answer(kernel, quantity);
    double rounds = (double)kernel->rounds;
    struct trial trial = { kernel->shape.name, NAN, NAN, reading(readings, key, index), rounds };
    if (answer) {
        double whole = answer->whole ? reading(readings, answer->whole, index) : rounds;
        trial.low = answer->low * whole;
        trial.high = answer->high * whole;
    }
    return trial;
}

static GArray *trials_of(const struct validation *validation, GHashTable *readings, const char *key,
                         const char *quantity)
{
    GArray *trials = g_array_new(false, false, sizeof(struct trial));
    for (guint i = 0; i < validation->kernels.all->len; i++) {
        struct trial trial = trial_of(validation, readings, key, quantity, i);
        if (!isnan(trial.measured))
            g_array_append_val(trials, trial);
    }
    return trials;
}

static void clear_rival(void *rival)
{
    g_array_unref(((struct rival *)rival)->trials);
}

/* Few kernels have known cycles, so the measured ones stand in, for any counter but their own. */
static void take_measured_cycles(const struct validation *validation, GHashTable *readings,
                                 const char *key, GArray *trials)
{
    for (guint i = 0, next = 0; i < validation->kernels.all->len; i++) {
        if (isnan(reading(readings, key, i)))
            continue;
        struct trial *trial = &g_array_index(trials, struct trial, next++);
        trial->low = 0.95 * reading(readings, "cycles", i);
        trial->high = 1.05 * reading(readings, "cycles", i);
    }
}

static GArray *rivals_of(const struct validation *validation, GHashTable *readings, const char *key,
                         const char *own)
{
    GArray *rivals = g_array_new(false, false, sizeof(struct rival));
    g_array_set_clear_func(rivals, clear_rival);
    FOR_EACH_NAME (quantity, names_of(validation->kernels.quantities)) {
        struct rival rival = { quantity, kernels_tolerance(&validation->kernels, quantity),
                               trials_of(validation, readings, key, quantity) };
        if (g_str_equal(quantity, "cycles") && g_strcmp0(own, quantity) != 0)
            take_measured_cycles(validation, readings, key, rival.trials);
        g_array_append_val(rivals, rival);
    }
    return rivals;
}

void subjects_add(struct validation *validation, struct subject subject)
{
    subject.trials = subject.trials ?: g_array_new(false, false, sizeof(struct trial));
    subject.name = text_keep(validation->strings, "%s", subject.name);
    const char **texts[] = { &subject.pmu, &subject.events, &subject.quantity, &subject.remark };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] ? text_keep(validation->strings, "%s", *texts[i]) : NULL;
    g_array_append_val(validation->subjects, subject);
}

void subjects_add_count(struct validation *validation, struct subject subject, GHashTable *readings,
                        const char *key)
{
    bool is_counter = subject.origin == ORIGIN_HARDWARE || subject.origin == ORIGIN_OS;
    struct standard standard = {
        .quantity = subject.quantity,
        .percent = kernels_tolerance(&validation->kernels, subject.quantity),
        .slack = subject.origin == ORIGIN_HARDWARE ? INTERRUPTS : 0,
        .may_be_idle = subject.quantity || subject.events,
    };
    g_autoptr(GArray) rivals =
        is_counter ? rivals_of(validation, readings, key, subject.quantity) : NULL;
    subject.trials = trials_of(validation, readings, key, subject.quantity);
    subject.verdict = verdict_reach(subject.trials, standard, rivals);
    if (subject.verdict.kind == VERDICT_UNTESTED) {
        const struct trial *strongest = subject_trial(&subject);
        subject.remark = !strongest ? "it could not be read on any kernel"
                         : strongest->measured
                             ? "it responds, but follows no known quantity"
                             : "it stayed at 0, but no kernel is known to provoke it";
    }
    subjects_add(validation, subject);
}

/* The bounds are those at the corners of the inputs' bounds. NAN if any corner has no value. */
static struct trial combine_trials(const struct formula *formula, const struct trial *inputs)
{
    unsigned count = names_count(formula->inputs);
    double values[MAX_METRIC_INPUTS];
    struct trial trial = { inputs[0].kernel, INFINITY, -INFINITY, NAN, 1 };
    for (unsigned corner = 0; corner < 1U << count; corner++) {
        for (unsigned i = 0; i < count; i++)
            values[i] = corner >> i & 1 ? inputs[i].high : inputs[i].low;
        double value = formula_evaluate(formula, values);
        if (isnan(value))
            return (struct trial){ trial.kernel, NAN, NAN, NAN, 1 };
        trial.low = fmin(trial.low, value);
        trial.high = fmax(trial.high, value);
    }
    for (unsigned i = 0; i < count; i++)
        values[i] = inputs[i].measured;
    trial.measured = formula_evaluate(formula, values);
    return trial;
}

/* False unless every input has an answer. One that is the whole of another's share needs none. */
static bool list_inputs(const struct validation *validation, GHashTable *readings,
                        const char *const *names, guint kernel, struct trial *ret)
{
    for (unsigned i = 0; names[i]; i++) {
        ret[i] = trial_of(validation, readings, names[i], names[i], kernel);
        FOR_EACH_NAME (other, names) {
            const struct answer *answer =
                kernel_answer(kernels_at(&validation->kernels, kernel), other);
            if (answer && !g_strcmp0(answer->whole, names[i]))
                ret[i].low = ret[i].high = ret[i].measured;
        }
        if (isnan(ret[i].low) || isnan(ret[i].measured))
            return false;
    }
    return true;
}

struct error *subjects_add_metric(struct validation *validation, struct subject subject,
                                  GHashTable *readings)
{
    const struct definitions *definitions = validation->request.definitions;
    const struct definition *metric =
        definitions_find(definitions, DEFINITION_METRIC, subject.name);
    SCOPED(formula) struct formula *formula = NULL;
    TRY(formula_compile(validation->calculator, definitions, metric, &formula));
    const char *const *names = names_of(formula->inputs);
    struct standard standard = { .may_be_idle = true };
    FOR_EACH_NAME (name, names) {
        if (!g_hash_table_contains(readings, name))
            return NULL;
        standard.percent = fmax(standard.percent, kernels_tolerance(&validation->kernels, name));
    }
    subject.trials = g_array_new(false, false, sizeof(struct trial));
    bool lacks_value = false;
    for (guint kernel = 0; kernel < validation->kernels.all->len; kernel++) {
        struct trial inputs[MAX_METRIC_INPUTS] = { 0 };
        if (!list_inputs(validation, readings, names, kernel, inputs))
            continue;
        struct trial trial = combine_trials(formula, inputs);
        if (!isnan(trial.measured))
            g_array_append_val(subject.trials, trial);
        lacks_value |= trial.low > 0 && isnan(trial.measured);
    }
    subject.events = metric->formula;
    subject.verdict = verdict_reach(subject.trials, standard, NULL);
    if (subject.verdict.kind == VERDICT_UNTESTED) {
        subject.verdict.kind = lacks_value ? VERDICT_DEAD : VERDICT_UNTESTED;
        subject.remark =
            lacks_value ? "its denominator stayed at 0" : "no kernel has an answer above 0 for it";
    }
    subjects_add(validation, subject);
    return NULL;
}

const struct trial *subject_trial(const struct subject *subject)
{
    return subject->trials->len
               ? &g_array_index(subject->trials, struct trial, subject->verdict.shown)
               : NULL;
}
