/* Results of one program, read together: what one lacks, another may have. All values
 * are those of one run, however often each result repeated it. */
#pragma once

#include "analysis/breakdown.h"

struct dossier {
    GPtrArray *summaries; /* borrowed; the first has precedence */
    GHashTable *tables;   /* what has been read of rows, by result, grouping and quantity */
    bool is_timed;        /* the times are those of a native run, and no estimate */
    double cpu_seconds, wall_seconds; /* NAN if nothing is known */
    double estimated_seconds;         /* from the counts alone */
    double most_seconds;              /* what the measured runs took at least */
    double clock_rate;
};

MUST_CHECK struct error *dossier_create(GPtrArray *summaries, struct dossier **ret);
void dossier_destroy(struct dossier *dossier); /* accepts NULL */
DEFINE_SCOPED(dossier, dossier_destroy)

/* From the first result that has it; NAN if none does, or only an inflated one. */
double dossier_total(const struct dossier *dossier, const char *quantity);

/* The same for the row that has this description. */
double dossier_row(const struct dossier *dossier, const struct grouping *grouping,
                   const struct description *row, const char *quantity);
