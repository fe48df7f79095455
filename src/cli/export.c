#include "cli/commands.h"

#include "export/export.h"

struct error *command_export(const struct options *options, int *ret)
{
    (void)ret;
    if (!options->format)
        return error_create("add --format pprof, callgrind, folded, speedscope, lcov or lcov2",
                            "no format is named");
    struct report report;
    report_writer *write;
    TRY(read_report_options(options, &report));
    TRY(export_format_find(options->format, &write));
    SCOPED(summary) struct summary *summary = NULL;
    TRY(open_summary(options, &summary));
    TRY(grouping_find("function", &report.grouping));
    TRY(report_set_summary(&report, summary));
    return write(&report, stdout);
}
