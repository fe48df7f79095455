#include "cli/commands.h"

#include "analysis/invocation.h"
#include "analysis/related.h"
#include "base/numeral.h"
#include "base/text.h"
#include "report/advice.h"
#include "report/json_values.h"
#include "store/output.h"

#include <math.h>

static const struct result *result_at(const GPtrArray *summaries, guint index)
{
    return ((const struct summary *)summaries->pdata[index])->result;
}

static struct error *add_summary(const char *path, const struct options *options,
                                 GPtrArray *summaries)
{
    struct summary *summary;
    TRY(summary_open(path, names_of(options->definition_files), &summary));
    g_ptr_array_add(summaries, summary);
    const char *difference = results_differ(result_at(summaries, 0), summary->result);
    return difference ? error_create("ask for advice on each alone", "%s and %s differ in their %s",
                                     result_at(summaries, 0)->path, path, difference)
                      : NULL;
}

static struct error *add_latest(const char *directory, const struct options *options,
                                GPtrArray *summaries)
{
    g_autoptr(GPtrArray) paths = NULL;
    TRY(results_find_latest(directory, &paths));
    for (guint i = 0; i < paths->len; i++)
        TRY(add_summary(paths->pdata[i], options, summaries));
    return NULL;
}

static void write_json(const GPtrArray *summaries, const struct counsel *counsel)
{
    json_t *results = json_array(), *wanted = json_array();
    for (guint i = 0; i < summaries->len; i++) {
        const struct result *result = result_at(summaries, i);
        json_array_append_new(
            results, json_pack("{so so}", "file", json_from_text(result->path), "measurement",
                               json_from_text(result_run(result, 1)->measurement)));
    }
    for (guint i = 0; i < counsel->wanted->len; i++)
        json_array_append_new(wanted, json_from_text(counsel->wanted->pdata[i]));
    json_write_document(json_pack("{si so so so sb so so}", "schema", 1, "command",
                                  json_from_list(result_run(result_at(summaries, 0), 1)->command),
                                  "results", results, "seconds", json_from_number(counsel->seconds),
                                  "is_timed", counsel->is_timed, "findings",
                                  json_from_advice(counsel), "unmeasured", wanted),
                        stdout);
}

static void write_basis(struct page *page, const GPtrArray *summaries,
                        const struct counsel *counsel)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Tried %u rule%s on the result%s of", counsel->applied_rules,
                    counsel->applied_rules == 1 ? "" : "s", summaries->len == 1 ? "" : "s");
    for (guint i = 0; i < summaries->len; i++)
        g_string_append_printf(text, "%s %s", i ? "," : "",
                               result_run(result_at(summaries, i), 1)->measurement);
    if (counsel->is_timed)
        g_string_append_printf(text, ". The run takes %s s, and %s s of CPU time",
                               numeral_grouped(counsel->wall_seconds).text,
                               numeral_grouped(counsel->seconds).text);
    else
        g_string_append(text, ". The run's true time is only estimated: 'assay profile' or --timed "
                              "would measure it");
    g_string_append(text, counsel->advice->len ? ". Gains are estimates, and may overlap." : ".");
    page_wrap(page, STYLE_FAINT, 0, text->str);
}

static void write_text(const GPtrArray *summaries, const struct counsel *counsel)
{
    SCOPED(page) struct page page = page_create(stdout);
    g_autofree char *command = invocation_text(result_at(summaries, 0));
    guint count = counsel->advice->len;
    if (count)
        page_write(&page, STYLE_STRONG, "%u change%s to try", count, count == 1 ? "" : "s");
    else
        page_write(&page, STYLE_STRONG, "No rule finds a change worth making");
    page_write(&page, STYLE_PLAIN, "%s", *command ? ": " : "");
    page_write_fitted(&page, STYLE_PLAIN, MAX(page.width - page.column, 1), command);
    page_end_line(&page);
    write_basis(&page, summaries, counsel);
    advice_write_text(&page, counsel);
    if (!count && *command)
        page_wrap(&page, STYLE_PLAIN, 0,
                  "To look for yourself, 'assay annotate' shows the hot lines.");
    for (guint i = 0; i < counsel->wanted->len; i++) {
        if (i == 0)
            page_heading(&page, "Other rules need these measurements");
        page_write(&page, STYLE_PLAIN, "  assay %s -- %s", (char *)counsel->wanted->pdata[i],
                   *command ? command : "PROGRAM");
        page_end_line(&page);
    }
}

struct error *command_advise(const struct options *options, int *ret)
{
    bool as_json;
    TRY(wants_json(options, &as_json));
    g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func((GDestroyNotify)summary_close);
    if (!options->operands[0])
        TRY(add_latest(RESULT_DIRECTORY, options, summaries));
    FOR_EACH_NAME (path, options->operands)
        TRY((g_file_test(path, G_FILE_TEST_IS_DIR) ? add_latest : add_summary)(path, options,
                                                                               summaries));
    SCOPED(counsel) struct counsel *counsel = NULL;
    TRY(counsel_create(summaries, options->all, &counsel));
    (as_json ? write_json : write_text)(summaries, counsel);
    for (guint i = 0; i < counsel->advice->len; i++) {
        if (counsel_advice(counsel, i)->severity == SEVERITY_ERROR)
            *ret = EXIT_FINDING;
    }
    return NULL;
}
