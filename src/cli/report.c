#include "cli/commands.h"

struct error *command_report(const struct options *options, int *ret)
{
    struct report report;
    report_writer *write;
    TRY(read_report_options(options, &report));
    TRY(report_format_find(options->format ?: "text", &write));
    SCOPED(summary) struct summary *summary = NULL;
    TRY(open_summary(options, &summary));
    TRY(report_set_summary(&report, summary));
    report.wants_all = options->all;
    report.is_table_only = report.is_grouping_chosen && report.grouping->locate;
    const GArray *findings = summary->findings;
    if (findings->len && g_array_index(findings, struct finding, 0).severity == SEVERITY_ERROR)
        *ret = EXIT_FINDING;
    return write(&report, stdout);
}
