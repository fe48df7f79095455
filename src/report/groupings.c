/* Which tables a report of everything has. */
#include "report/report.h"

static bool has_own_lines(const struct result *result)
{
    for (guint number = 1; number < result->modules->len; number++) {
        if (result_module(result, number)->lines_blob)
            return true;
    }
    return false;
}

struct names report_groupings(const struct report *report)
{
    const struct result *result = report->summary->result;
    bool has_runs = result->runs->len > 2, has_ranks = has_runs && result_run(result, 1)->rank >= 0;
    const struct {
        const char *name;
        bool applies;
    } all[] = {
        { "module", true },
        { "function", true },
        { "file", has_own_lines(result) },
        { "line", has_own_lines(result) },
        { "data", result_has_labels(result, LABEL_DATA) },
        { "sharing", result_has_labels(result, LABEL_SHARED_LINE) },
        { "wait", result_has_labels(result, LABEL_LOCK) },
        { "lock", result_has_labels(result, LABEL_LOCK) },
        { "syscall", result_has_labels(result, LABEL_SYSCALL) },
        { "signal", result_has_labels(result, LABEL_SIGNAL) },
        { "region", result_has_labels(result, LABEL_REGION) },
        { "mark", result_has_labels(result, LABEL_MARK) },
        { "thread", result->threads->len > result->processes->len },
        { "process", result->processes->len > result->runs->len },
        { "rank", has_ranks },
        { "run", has_runs && !has_ranks },
        { "interval", result_has_labels(result, LABEL_INTERVAL) },
    };
    struct names names = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (all[i].applies)
            names_add(&names, all[i].name);
    }
    const GArray *tables = report->summary->measurement->tables;
    for (guint i = 0; i < tables->len; i++) {
        const struct grouping *grouping = NULL;
        error_destroy(grouping_find(g_array_index(tables, struct section, i).title, &grouping));
        if (grouping)
            names_add_once(&names, grouping->name);
    }
    names_add_once(&names, report->grouping->name);
    return names;
}
