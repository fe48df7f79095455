/* The text report: the answer, what to be wary of, the figures, and then where. */
#include "report/text_parts.h"

#include "base/text.h"
#include "report/advice.h"
#include "report/callers.h"
#include "report/findings.h"
#include "report/imbalance.h"
#include "report/numbers.h"
#include "report/spread.h"
#include "report/waiters.h"

enum {
    DEFAULT_PROCESSES = 12,
    OTHER_TABLE_ROWS = 8
};

static void write_run(struct page *page, const struct result *result)
{
    const struct run *run = result_run(result, 1);
    g_autofree char *command = text_command(run->command);
    g_autofree char *ending =
        result->runs->len > 2 ? g_strdup_printf(" (the first of %u runs)", result->runs->len - 1)
        : !result_has_exit_status(result)
            ? g_strdup("")
            : g_strdup_printf(" (%sexit %d)", run->cut_short ? "cut short, " : "",
                              run->exit_status);
    page_write_fitted(page, STYLE_PLAIN, page->width / 4, run->measurement);
    page_write(page, STYLE_PLAIN, "%s", *command ? ": " : "");
    page_write_fitted(page, STYLE_PLAIN, page->width - page->column - (int)strlen(ending), command);
    page_write(page, run->exit_status || run->cut_short ? STYLE_WARNING : STYLE_FAINT, "%s",
               ending);
    page_end_line(page);
}

/* Rows by something else than the user asked for, with the same first column as `main_rows`. */
static struct error *rows_by(const struct report *report, const char *grouping_name,
                             const struct breakdown *main_rows, struct breakdown **ret)
{
    const struct grouping *grouping;
    const char *names[2] = { names_of(report->summary->measurement->columns)[0] };
    if (main_rows->columns->len)
        names[0] = breakdown_column(main_rows, 0)->definition->name;
    TRY(grouping_find(grouping_name, &grouping));
    return breakdown_create(report->summary, grouping, names, ret);
}

static void write_startup(struct page *page, const struct breakdown *phases)
{
    long double values[2] = { 0 };
    for (guint i = 0; i < phases->rows->len; i++) {
        const struct row *row = phases->rows->pdata[i];
        values[row->key.owner == PHASE_STARTUP + 1] += row->rank;
    }
    if (values[1] <= 0 || !breakdown_column(phases, 0)->is_additive)
        return;
    g_autofree char *text =
        g_strdup_printf("%s: %s in the program itself, and %s (%s) in start-up",
                        breakdown_column(phases, 0)->definition->name,
                        numeral_short(values[0]).text, numeral_short(values[1]).text,
                        numeral_percent(percentage(values[1], values[0] + values[1])).text);
    page_wrap(page, STYLE_PLAIN, 0, text);
}

static void write_settings(struct page *page, const GArray *settings)
{
    for (guint i = 0; i < settings->len; i++) {
        const struct stored_text *setting = &g_array_index(settings, struct stored_text, i);
        if (i == 0)
            page_heading(page, "Settings");
        page_write(page, STYLE_PLAIN, "  %-17s ", setting->name);
        page_wrap(page, STYLE_PLAIN, page->column, setting->text);
    }
}

static bool has_rows(const struct breakdown *rows)
{
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (row->key.owner && (!row_is_empty(rows, row) || rows->grouping->is_ordered))
            return true;
    }
    return rows->left_out || rows->summary->filter;
}

static void write_lack(struct page *page, const struct grouping *grouping)
{
    static const char *const givers[][2] = {
        { "call", "calls" },     { "stack", "profile" },
        { "data", "dcache" },    { "access", "dcache" },
        { "lock", "wait" },      { "wait", "wait" },
        { "syscall", "traps" },  { "signal", "traps" },
        { "interval", "trace" }, { "sharing", "dcache --false-sharing" },
    };
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "This result has nothing by %s.", grouping->name);
    for (size_t i = 0; i < G_N_ELEMENTS(givers); i++) {
        if (g_str_equal(givers[i][0], grouping->name))
            g_string_append_printf(text, " 'assay %s' records what there is.", givers[i][1]);
    }
    page_end_line(page);
    page_wrap(page, STYLE_PLAIN, 0, text->str);
}

/* A program that has regions gets them beneath its usual table. */
static struct error *write_regions(struct page *page, const struct report *report)
{
    const struct summary *summary = report->summary;
    if (!g_str_equal(report->grouping->name, summary->measurement->by ?: "function") ||
        *report->columns || !result_find_quantity(summary->result, "calls@region"))
        return NULL;
    struct report other = *report;
    other.limit = report->limit < 0 ? OTHER_TABLE_ROWS : report->limit;
    TRY(grouping_find("region", &other.grouping));
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(report_rows(&other, false, &rows));
    return other.grouping == report->grouping ? NULL : text_write_rows(page, &other, rows);
}

/* The measurement's further tables, which go with its usual one. */
static struct error *write_other_tables(struct page *page, const struct report *report)
{
    const GArray *tables = report->summary->measurement->tables;
    bool is_usual = g_str_equal(report->grouping->name, "function") && !*report->columns;
    for (guint i = 0; is_usual && i < tables->len; i++) {
        struct report other = *report;
        other.arrangement = (struct arrangement){ 0 };
        other.limit = report->limit < 0 ? OTHER_TABLE_ROWS : report->limit;
        TRY(grouping_find(g_array_index(tables, struct section, i).title, &other.grouping));
        SCOPED(breakdown) struct breakdown *rows = NULL;
        TRY(report_rows(&other, false, &rows));
        if (other.grouping != report->grouping)
            TRY(text_write_rows(page, &other, rows));
    }
    return NULL;
}

static struct error *write_snapshot(const struct summary *summary, FILE *out)
{
    SCOPED(parties) struct parties *parties = NULL;
    TRY(parties_collect(summary->result, false, &parties));
    SCOPED(page) struct page page = page_create(out);
    page_write(&page, STYLE_STRONG, "%u thread%s", parties->all->len,
               parties->all->len == 1 ? "" : "s");
    page_end_line(&page);
    write_run(&page, summary->result);
    findings_write_text(&page, summary->findings, false);
    snapshot_write(&page, parties);
    return NULL;
}

struct error *report_write_text(const struct report *report, FILE *out)
{
    const struct summary *summary = report->summary;
    const struct result *result = summary->result;
    if (result_is_snapshot(result))
        return write_snapshot(summary, out);
    /* A measurement that fixes its number of rows wants one screen. */
    struct report brief = *report;
    bool is_brief = summary->measurement->row_limit && report->limit < 0 && !report->wants_all &&
                    !report->is_grouping_chosen && !*report->columns &&
                    g_str_equal(report->grouping->name, "function");
    brief.hides_trifles = report->limit < 0;
    brief.is_brief = is_brief;
    brief.limit = is_brief ? summary->measurement->row_limit : report->limit;
    report = &brief;
    bool is_by_process = g_str_equal(report->grouping->name, "process");
    SCOPED(breakdown)
    struct breakdown *rows = NULL, *phases = NULL, *processes = NULL, *series = NULL;
    TRY(report_rows(report, false, &rows));
    TRY(arrange_rows(&report->arrangement, rows));
    TRY(report_intervals(report, false, &series));
    TRY(rows_by(report, "phase", rows, &phases));
    bool is_whole = !is_brief && !report->is_table_only;
    if (is_by_process || (result->processes->len > result->runs->len && is_whole))
        TRY(rows_by(report, "process", rows, &processes));

    SCOPED(page) struct page page = page_create(out);
    text_write_headline(&page, summary);
    write_run(&page, result);
    if (!summary->filter)
        write_startup(&page, phases);
    findings_write_text(&page, summary->findings, false);
    if (report->grouping->key_of_run) {
        SCOPED(breakdown) struct breakdown *ranks = NULL;
        TRY(report_rows(report, false, &ranks));
        TRY(imbalance_write_text(&page, ranks));
    }
    /* Ranks are no repeats of one experiment. */
    if (result_run(result, 1)->rank < 0)
        text_write_spreads(&page, summary);
    bool has_more = false;
    if (!report->is_table_only)
        has_more = text_write_figures(&page, summary, is_brief);
    if (series)
        text_write_series(&page, series);
    TRY(text_write_rows(&page, report, rows));
    if (report->is_grouping_chosen && report->grouping->locate && !has_rows(rows) && !is_by_process)
        write_lack(&page, report->grouping);
    TRY(callers_write_text(&page, report));
    TRY(write_other_tables(&page, report));
    TRY(write_regions(&page, report));
    if (processes)
        text_write_processes(&page, processes,
                             is_by_process ? MAX(report->limit, 0) : DEFAULT_PROCESSES);
    if (is_whole)
        write_settings(&page, result->settings);
    page_write_footnotes(&page);
    if (has_more)
        page_wrap(&page, STYLE_FAINT, 0, "'assay report --all' has all figures, and more rows.");
    if (report->is_table_only)
        return NULL;
    text_write_next_steps(&page, summary);
    return advice_write_top(&page, report->summary, is_brief);
}
