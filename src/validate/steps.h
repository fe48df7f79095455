/* What the steps of a validation share. */
#pragma once

#include "analysis/summary.h"
#include "plan/plan.h"
#include "validate/validation.h"

/* ---- The steps, in order, with the percentage of the progress bar at which each starts. ---- */

enum {
    START_OF_COUNTERS = 0,
    START_OF_CURVES = 35,
    START_OF_ENGINE = 65,
    START_OF_KNEES = 80,
    END_OF_STEPS = 100,
};

MUST_CHECK struct error *validate_counters(struct validation *validation);
void validate_accounting(struct validation *validation);
void measure_curves(struct validation *validation);
/* These start programs. */
MUST_CHECK struct error *validate_engine(struct validation *validation);
MUST_CHECK struct error *validate_knees(struct validation *validation);
MUST_CHECK struct error *validate_program(struct validation *validation);

void keep_verdicts(struct validation *validation);

/* ---- validation.c ---- */

void validation_find(struct validation *validation, const char *id, enum severity severity,
                     const char *text);
void validation_advance(struct validation *validation, const char *step, double percent);
bool validation_wants(const struct validation *validation, const char *figure);
const char *figure_kind(const struct validation *validation, const char *name);
/* Appends a metric's inputs, or a quantity itself, unless `names` has them. */
void figure_list_quantities(const struct validation *validation, const char *name,
                            struct names *names);

/* ---- subjects.c ---- */

/* What a source gave: by name, a value for each kernel, and NAN where it did not run. */
GHashTable *readings_create(void);
double *readings_add(GHashTable *readings, const struct validation *validation, const char *name);

/* Whether it has been judged, or found unavailable. */
bool subject_exists(const struct validation *validation, const struct subject *subject);
bool figure_has_answers(const struct validation *validation, const char *name);

/* Adds an event or a quantity, whose values are `readings[key]`. */
void subjects_add_count(struct validation *validation, struct subject subject, GHashTable *readings,
                        const char *key);
/* Adds a metric, if its inputs were read. */
MUST_CHECK struct error *subjects_add_metric(struct validation *validation, struct subject subject,
                                             GHashTable *readings);
/* With the verdict and the trials that it has. */
void subjects_add(struct validation *validation, struct subject subject);

/* ---- runs.c ---- */

/* Measures as the command would, and keeps no file. `plan` is not yet prepared. */
MUST_CHECK struct error *run_measurement(struct plan plan, struct summary **ret);

/* Runs kernels (struct kernel), each for its rounds, under the engine. */
MUST_CHECK struct error *run_kernels(const struct validation *validation, const char *measurement,
                                     const GArray *kernels, struct summary **ret);

/* The values (double) of a quantity, by the name of the function; NULL if it has no rows. */
MUST_CHECK struct error *values_by_function(struct summary *summary, const char *quantity,
                                            GHashTable **ret);
double value_of_function(GHashTable *values, const char *function);
double value_of_kernel(GHashTable *values, const struct kernel *kernel);
