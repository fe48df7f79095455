#include "cli/commands.h"

#include "analysis/related.h"
#include "base/suggest.h"
#include "report/diff.h"
#include "store/saved.h"

static struct error *find_format(const char *name, diff_writer **ret)
{
    static const char *const names[] = { "text", "markdown", "json", "csv", "html", NULL };
    static diff_writer *const writers[] = { diff_write_text, diff_write_markdown, diff_write_json,
                                            diff_write_csv, diff_write_html };
    unsigned index;
    TRY(choice_find("format", name, names, &index));
    *ret = writers[index];
    return NULL;
}

static struct error *read_limits(const struct options *options, GArray *limits)
{
    FOR_EACH_NAME (path, names_of(options->limit_files))
        TRY(limits_read(limits, path));
    FOR_EACH_NAME (text, names_of(options->upper_limits))
        TRY(limits_add(limits, text, true));
    FOR_EACH_NAME (text, names_of(options->lower_limits))
        TRY(limits_add(limits, text, false));
    return NULL;
}

/* What the user does not name comes from the usual directory. */
static struct error *find_results(const char *const *named, char **old, char **new)
{
    if (!named[0]) {
        TRY(saved_results_newest(new));
        return results_find_counterpart(RESULT_DIRECTORY, *new, old);
    }
    if (named[1] && named[2])
        return error_create("name them as in: assay diff old.assay new.assay",
                            "diff takes two results");
    *old = g_strdup(named[0]);
    *new = g_strdup(named[1]);
    return *new ? NULL : results_find_counterpart(RESULT_DIRECTORY, *old, new);
}

struct error *command_diff(const struct options *options, int *ret)
{
    struct report report;
    diff_writer *write = NULL;
    g_autoptr(GArray) limits = limits_create();
    TRY(read_report_options(options, &report));
    TRY(find_format(options->format ?: "text", &write));
    TRY(read_limits(options, limits));
    g_autofree char *old_path = NULL, *new_path = NULL;
    TRY(find_results(options->operands, &old_path, &new_path));
    SCOPED(summary) struct summary *old = NULL, *new = NULL;
    TRY(summary_open(old_path, names_of(options->definition_files), &old));
    TRY(summary_open(new_path, names_of(options->definition_files), &new));
    TRY(report_set_summary(&report, new));
    /* Intervals of two runs do not correspond, unless the user says so. */
    if (!options->by && report.grouping->is_ordered)
        TRY(grouping_find("total", &report.grouping));

    SCOPED(comparison)
    struct comparison *comparison = comparison_create(old, new, names_of(options->ignored));
    g_autoptr(GArray) judgements = NULL;
    TRY(gate_judge(comparison, limits, &judgements));
    if (!comparison->is_comparable || gate_count_failures(judgements))
        *ret = EXIT_FINDING;
    struct diff diff = { comparison, &report, judgements, !options->by && report.grouping->locate,
                         .names_files = !options->operands[0] || !options->operands[1] };
    if (*ret && write == diff_write_csv) { /* which has no place for the reasons */
        struct report brief = report;
        TRY(grouping_find("total", &brief.grouping));
        TRY(diff_write_text(&(struct diff){ comparison, &brief, judgements }, stderr));
    }
    return write(&diff, stdout);
}
