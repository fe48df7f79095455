/* Reports of two results. */
#pragma once

#include "analysis/diff/gate.h"
#include "analysis/diff/row_changes.h"
#include "report/report.h"

#include <jansson.h>

struct diff {
    const struct comparison *comparison;
    const struct report *report; /* the user's choices, with the new result's summary */
    const GArray *judgements;    /* struct judgement; empty without a gate */
    bool shows_other_tables;     /* by module and region, besides the report's grouping */
    bool names_files;            /* since the user did not */
};

/* The caller checks `out` for errors. */
typedef struct error *diff_writer(const struct diff *diff, FILE *out);
diff_writer diff_write_text, diff_write_markdown, diff_write_json, diff_write_csv, diff_write_html;

/* With the columns that a report would have. */
MUST_CHECK struct error *diff_rows(const struct diff *diff, const struct grouping *grouping,
                                   bool all_quantities, struct row_changes **ret);

/* A sentence on the gate, or on runs that cannot be compared; or NULL. For g_free. */
char *diff_verdict(const struct diff *diff);

/* "new", "gone", "changed" or "same". */
const char *diff_row_status(const struct row_changes *rows, const struct row_change *row);

json_t *diff_json_columns(const struct row_changes *rows);
