/* The commands. A new one is a file, a line here and a row in main.c. */
#pragma once

#include "cli/options.h"
#include "plan/plan.h"
#include "report/report.h"

enum exit_status {
    EXIT_FINDING = 1, /* a failed gate, or a finding of severity error */
    EXIT_BAD_INPUT = 2,
    /* A measurement exits with its program's status, so its own failures are these: */
    EXIT_MEASUREMENT_FAILED = 125,
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127,
};

/* Prints on standard output. `ret` is the exit status, which starts as 0. */
typedef struct error *command_runner(const struct options *options, int *ret);
command_runner command_report, command_info;
command_runner command_validate;
command_runner command_events;
command_runner command_merge;
command_runner command_diff, command_annotate, command_export;
command_runner command_import, command_check;
command_runner command_advise;

struct command {
    const char *name;
    command_runner *run;
    const char *operands, *summary, *example;
};

MUST_CHECK struct error *command_measure(struct definitions *definitions,
                                         const struct definition *measurement,
                                         const struct options *options, int *ret);

/* ---- What commands share. ---- */

/* The built-in definitions and the user's. */
MUST_CHECK struct error *open_definitions(const struct options *options, struct definitions **ret);

/* The result that the one operand names, or else the newest. */
MUST_CHECK struct error *open_summary(const struct options *options, struct summary **ret);

/* -e, -p, -a, --duration, --pin and the like. plan->request.command must be set. */
MUST_CHECK struct error *read_run_options(const struct options *options, struct plan *plan);

/* A time such as 2.5 or 500ms. `option` is for the error. */
MUST_CHECK struct error *read_seconds(const char *option, const char *text, int64_t *ret_ns);

/* --by, --limit and --columns. The summary is left for the caller. */
MUST_CHECK struct error *read_report_options(const struct options *options, struct report *ret);

/* The text report of a result just saved. It comes from the file, as `assay report` will show it.
 */
MUST_CHECK struct error *show_new_result(struct report *report, const char *path, FILE *out);

/* Whether standard input is a pipe or a file, rather than a terminal or /dev/null. */
bool stdin_has_data(void);

/* Writes the whole result. The user's `definitions`, if not NULL, are kept in it. */
struct import;
struct output;
MUST_CHECK struct error *convert_import(const struct import *import,
                                        const struct definitions *definitions,
                                        struct output *output);

/* For a command whose --format is text or json. */
MUST_CHECK struct error *wants_json(const struct options *options, bool *ret);
