/* Reports of a result. A new format is one file and one row in report.c. */
#pragma once

#include "report/arrangement.h"

#include <stdio.h>

struct report {
    struct summary *summary;
    const struct grouping *grouping;
    const char *const *columns; /* chosen by the user, or empty */
    long limit;                 /* rows; 0 for all, or -1 for the format's default */
    bool is_brief;              /* text for one screen: no details, and no rows that begin with 0 */
    bool wants_all;             /* text that is never brief */
    bool is_grouping_chosen;    /* by the user */
    bool is_table_only;         /* text without the totals, which the user has seen */
    bool hides_trifles;         /* text without rows of under 0.1% */
    struct arrangement arrangement;
    struct filter_names filter;
    const char *const *source_directories; /* where else source files may be */
};

/* If no grouping was chosen, takes the measurement's own. Gives the summary its filter. */
MUST_CHECK struct error *report_set_summary(struct report *report, struct summary *summary);

/* The caller checks `out` for errors. */
typedef struct error *report_writer(const struct report *report, FILE *out);
report_writer report_write_text, report_write_json, report_write_csv, report_write_html;

MUST_CHECK struct error *report_format_find(const char *name, report_writer **ret);

/* The rows for a report. Unless the user chose the columns, they are the measurement's own, and
 * with `all_quantities` also every quantity that it shows. */
MUST_CHECK struct error *report_rows(const struct report *report, bool all_quantities,
                                     struct breakdown **ret);

/* The names of those columns, some of them in `strings`. Release with SCOPED(names). */
struct names report_columns(const struct report *report, bool all_quantities,
                            GStringChunk *strings);

/* Fails if `rows` lack a column that the user chose. */
MUST_CHECK struct error *report_check_columns(const struct report *report,
                                              const struct breakdown *rows);

/* The rows by interval with the same columns, or NULL unless the report or its measurement is by
 * interval. */
MUST_CHECK struct error *report_intervals(const struct report *report, bool all_quantities,
                                          struct breakdown **ret);

/* The names of the groupings that may say something about the result, and the report's own. Release
 * with SCOPED(names). */
struct names report_groupings(const struct report *report);

/* How many of `count` rows to write. */
guint report_row_count(const struct report *report, guint count, guint default_limit);

/* A row's largest parts: "scatter 98.0%, main 2.0%". For g_free. */
char *report_parts(const struct breakdown *rows, const struct row *row);
