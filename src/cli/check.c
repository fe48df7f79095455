#include "cli/commands.h"

#include "report/findings.h"
#include "report/json_values.h"
#include "sources/import/import.h"
#include "store/output.h"
#include "store/saved.h"

/* What is not a result becomes one, in a file that never gets a name. */
static struct error *open_any(const char *path, const struct options *options, struct summary **ret)
{
    SCOPED(import) struct import *import = NULL;
    SCOPED(output) struct output *scratch = NULL;
    TRY(import_open(path, options->cpu, &import));
    struct summary_options choices = { names_of(options->definition_files), options->cpu, path };
    g_autofree char *copy = g_strdup_printf("/proc/self/fd/%d", import->descriptor);
    if (import_is_result(import))
        return summary_open_with(g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : copy, &choices,
                                 ret);
    TRY(output_create_scratch(&scratch));
    TRY(convert_import(import, NULL, scratch));
    return summary_open_with(scratch->path, &choices, ret);
}

static void write_json(const struct summary *summary, const char *path)
{
    json_write_document(json_pack("{si so so so}", "schema", 1, "file", json_from_text(path), "cpu",
                                  json_from_text(summary->checked_cpu), "findings",
                                  json_from_findings(summary->findings)),
                        stdout);
}

static void write_text(const struct summary *summary, const char *path)
{
    unsigned counts[SEVERITY_ERROR + 1] = { 0 }, events = summary->checked_events;
    bool lacks_cpu = false;
    for (guint i = 0; i < summary->findings->len; i++) {
        const struct finding *finding = &g_array_index(summary->findings, struct finding, i);
        counts[finding->severity]++;
        lacks_cpu |= g_str_equal(finding->id, "cpu-unknown");
    }
    SCOPED(page) struct page page = page_create(stdout);
    if (counts[SEVERITY_ERROR])
        page_wrap(&page, STYLE_ERROR, 0, "Some of these counts cannot be right.");
    else if (lacks_cpu)
        page_wrap(&page, STYLE_WARNING, 0,
                  "Some of these counts cannot be checked until --cpu names their CPU.");
    else if (counts[SEVERITY_WARNING])
        page_wrap(&page, STYLE_WARNING, 0,
                  "Nothing here is impossible, but take care with these counts.");
    else
        page_wrap(&page, STYLE_STRONG, 0,
                  events ? "Nothing here is impossible or suspect."
                         : "This result has no counters to check.");
    g_autofree char *scope =
        g_strdup_printf("%s: %u event%s, %u rules, CPU %s", path, events, events == 1 ? "" : "s",
                        summary->checked_rules, summary->checked_cpu ?: "unknown");
    page_wrap(&page, STYLE_FAINT, 0, events ? scope : path);
    findings_write_text(&page, summary->findings, true);
}

struct error *command_check(const struct options *options, int *ret)
{
    const char *path = options->operands[0];
    if (path && options->operands[1])
        return error_create("name one file", "unexpected argument '%s'", options->operands[1]);
    bool as_json;
    TRY(wants_json(options, &as_json));
    g_autofree char *newest = NULL;
    if (!path && !stdin_has_data())
        TRY(saved_results_newest(&newest));
    path = path ?: newest ?: "-";
    SCOPED(summary) struct summary *summary = NULL;
    TRY(open_any(path, options, &summary));
    (as_json ? write_json : write_text)(summary, path);
    const GArray *findings = summary->findings;
    if (findings->len && g_array_index(findings, struct finding, 0).severity == SEVERITY_ERROR)
        *ret = EXIT_FINDING;
    return NULL;
}
