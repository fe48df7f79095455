/* The user's program on counters, against the engine's exact counts of it. */
#include "validate/steps.h"

#include "base/temporary_file.h"
#include "base/text.h"
#include "sources/hardware/selection.h"
#include "sources/os/rerun.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>

#define MEASUREMENT "validation"
#define NATIVE "validation-native"
#define WHOLE "the program"

enum {
    FEWEST = 100000, /* below it, the two ways to start a program differ too much */
    SCALED_PERCENT = 5,
    FEWEST_SAMPLES = 100,
};

static const char *const usual[] = {
    "instructions",     "loads",  "stores", "branches", "branches.conditional", "branches.taken",
    "branches.returns", "fp.ops", NULL
};

struct program_run {
    struct summary *summary;
    off_t printed; /* bytes on standard output */
};

static void release_program_run(struct program_run *run)
{
    summary_close(run->summary);
}

static struct error *define_measurement(const struct validation *validation,
                                        const char *const *figures, struct definitions **ret)
{
    g_autofree char *list = g_strjoinv("\n  ", (char **)figures);
    g_autofree char *text =
        g_strdup_printf("[measurement " MEASUREMENT "]\nrequires = instructions\n"
                        "columns = %s\nshow Counts = %s\n"
                        "[measurement " NATIVE "]\nshow Time = time.wall\n",
                        figures[0], list);
    TRY(definitions_create(ret));
    TRY(definitions_add_text(*ret, MEASUREMENT, text));
    return definitions_resolve(*ret, validation->request.definition_paths);
}

/* Each run prints to a file of its own, so both see the same kind of stream and ours stays clean.
 */
static struct error *run_on(const struct validation *validation,
                            const struct definitions *definitions, const char *source,
                            struct program_run *ret)
{
    SCOPED(descriptor) int file = temporary_file_create();
    SCOPED(descriptor) int own = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (file < 0 || own < 0 || dup2(file, STDOUT_FILENO) < 0)
        return error_from_errno(errno, "set TMPDIR to a directory that you can write to",
                                "cannot keep the program's output");
    const char *name = g_str_equal(source, os_source.name) ? NATIVE : MEASUREMENT;
    struct plan plan =
        plan_create(definitions, definitions_find(definitions, DEFINITION_MEASUREMENT, name),
                    validation->request.command);
    plan.forced_source = source;
    plan.request.passes = validation->request.passes && g_str_equal(source, hardware_source.name);
    struct error *error = run_measurement(plan, &ret->summary);
    dup2(own, STDOUT_FILENO);
    ret->printed = lseek(file, 0, SEEK_END);
    return error;
}

/* Whether the runs can be taken to have done the same work. */
static bool compare_runs(struct validation *validation, const struct program_run *native,
                         const struct program_run *exact)
{
    int statuses[] = { result_run(native->summary->result, 1)->exit_status,
                       result_run(exact->summary->result, 1)->exit_status };
    if (statuses[0] != statuses[1]) {
        validation_find(validation, "runs-differ", SEVERITY_WARNING,
                        text_keep(validation->strings,
                                  "The program ended with status %d natively and %d under the "
                                  "engine, so the runs did different work and are not "
                                  "compared. Give it the same files and input each time.",
                                  statuses[0], statuses[1]));
        return false;
    }
    bool is_alike = native->printed == exact->printed || validation->request.passes;
    validation_find(validation, is_alike ? "runs-alike" : "output-differs",
                    is_alike ? SEVERITY_NOTE : SEVERITY_WARNING,
                    text_keep(validation->strings,
                              "Both runs ended with status %d. The program printed %jd bytes "
                              "natively and %jd under the engine.",
                              statuses[0], (intmax_t)native->printed, (intmax_t)exact->printed));
    return true;
}

/* The function whose sampled count departs most from its exact one, in the total's direction. */
static struct error *find_place(struct validation *validation, struct summary *counted,
                                struct summary *exact, struct subject *subject)
{
    const struct stored_quantity *stored =
        result_quantity(counted->result, result_find_quantity(counted->result, subject->name));
    g_autoptr(GHashTable) measured = NULL;
    g_autoptr(GHashTable) expected = NULL;
    if (!stored->has_values)
        return NULL;
    TRY(values_by_function(counted, subject->name, &measured));
    TRY(values_by_function(exact, subject->name, &expected));
    if (!measured || !expected)
        return NULL;
    const struct trial *whole = subject_trial(subject);
    double error = whole->measured - whole->low, greatest = 0.5;
    GHashTableIter each;
    g_hash_table_iter_init(&each, expected);
    for (void *function, *known; g_hash_table_iter_next(&each, &function, &known);) {
        double low = *(double *)known, excess = value_of_function(measured, function) - low;
        double samples = (double)stored->value_provenance.samples * low / whole->low;
        /* Beyond three standard errors of the sampling. */
        if (excess / error < greatest || samples < FEWEST_SAMPLES ||
            fabs(excess) < 3 * low / sqrt(samples))
            continue;
        greatest = excess / error;
        subject->place = text_keep(validation->strings, "%s, by %.0f%%", (char *)function,
                                   100 * fabs(excess) / low);
    }
    return NULL;
}

static struct error *compare_figure(struct validation *validation, struct summary *counted,
                                    struct summary *exact, const char *name, const char *refusal)
{
    const struct figure *known = summary_figure(exact, name),
                        *found = summary_figure(counted, name);
    struct subject subject = { name, figure_kind(validation, name), ORIGIN_HARDWARE,
                               .is_on_program = true,
                               .trials = g_array_new(false, false, sizeof(struct trial)) };
    double expected = known->provenance.origin == ORIGIN_EXACT ? (double)known->value : NAN;
    struct trial trial = { WHOLE, expected, expected, found ? (double)found->value : NAN, 1 };
    g_array_append_val(subject.trials, trial);
    bool is_count = g_str_equal(subject.kind, "quantity");
    subject.quantity = is_count ? name : NULL;
    subject.remark = found ? found->provenance.note : refusal;
    subject.verdict.kind = isnan(trial.measured) ? VERDICT_UNAVAILABLE : VERDICT_UNTESTED;
    if (!found || isnan(trial.measured)) {
        subjects_add(validation, subject);
        return NULL;
    }
    if (refusal) {
        subject.remark = refusal;
    } else if (isnan(expected)) {
        subject.remark = "the engine does not count it exactly";
    } else if (!expected || (is_count && fmax(expected, trial.measured) < FEWEST)) {
        subject.remark = "the program has too few to judge by";
    } else {
        double percent = found->provenance.origin == ORIGIN_SCALED ? SCALED_PERCENT : 1;
        subject.verdict = verdict_reach(subject.trials, (struct standard){ name, percent }, NULL);
    }
    if (is_count && verdict_is_failure(subject.verdict.kind))
        TRY(find_place(validation, counted, exact, &subject));
    subjects_add(validation, subject);
    return NULL;
}

struct error *validate_program(struct validation *validation)
{
    if (!ASSAY_HAVE_ENGINE)
        return error_create("validate the counters on the kernels, without a program",
                            "a program's known answers come from the engine, which needs x86-64");
    const char *const *figures = *validation->request.names ? names_of(validation->figures) : usual;
    SCOPED(definitions) struct definitions *definitions = NULL;
    TRY(define_measurement(validation, figures, &definitions));
    struct obstacle obstacle = obstacle_to_hardware_events();
    g_autofree char *refusal = obstacle.kind ? obstacle_text(obstacle) : NULL;

    SCOPED(rerun) struct rerun *rerun = NULL;
    SCOPED(program_run) struct program_run native = { 0 };
    SCOPED(program_run) struct program_run exact = { 0 };
    TRY(rerun_create(&rerun));
    TRY(run_on(validation, definitions, refusal ? os_source.name : hardware_source.name, &native));
    TRY(rerun_rewind(rerun));
    TRY(run_on(validation, definitions, "engine", &exact));
    bool is_alike = compare_runs(validation, &native, &exact);
    validation->is_uncertain = !is_alike || exact.summary->result->threads->len > 2;
    if (is_alike && validation->is_uncertain && !refusal)
        validation_find(validation, "several-threads", SEVERITY_WARNING,
                        "The program has several threads or processes. If they spin or race, its "
                        "own work differs between runs, so these verdicts are not kept.");
    FOR_EACH_NAME (name, figures)
        TRY(compare_figure(validation, native.summary, exact.summary, name,
                           refusal
                               ?: is_alike ? NULL
                                           : "the runs differ"));
    return NULL;
}
