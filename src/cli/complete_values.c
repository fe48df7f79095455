/* The candidates for an option's value or an operand, from the tables that will judge them. */
#include "cli/complete.h"

#include "cpus/cpus.h"
#include "events/listing.h"
#include "store/output.h"

#include <glob.h>

static bool succeeds(struct error *error)
{
    bool is_success = !error;
    error_destroy(error);
    return is_success;
}

void offer_definitions(struct completion *completion, unsigned kinds)
{
    const GPtrArray *defined = definitions_all(completion->definitions);
    for (guint i = 0; i < defined->len; i++) {
        const struct definition *definition = defined->pdata[i];
        if (definition->kind & kinds)
            offer(completion, definition->name, definition->summary);
    }
}

/* Help such as "what counters cover: user (the default), kernel or both; a remark". */
static void offer_choices(struct completion *completion, const char *help)
{
    g_autoptr(GRegex) prose = g_regex_new("^[^;]*:|;.*|\\(.*?\\)|\\bor\\b", 0, 0, NULL);
    g_autofree char *list = g_regex_replace_literal(prose, help, -1, 0, ",", 0, NULL);
    g_auto(GStrv) choices = g_strsplit(list, ",", -1);
    for (char **choice = choices; *choice; choice++) {
        if (!strchr(g_strstrip(*choice), ' '))
            offer(completion, *choice, NULL);
    }
}

static void offer_groupings(struct completion *completion)
{
    SCOPED(names) struct names names = grouping_names();
    FOR_EACH_NAME (name, names_of(names))
        offer(completion, name, NULL);
}

static void offer_cpus(struct completion *completion, bool are_modelled)
{
    g_auto(GStrv) modelled = are_modelled ? cpu_names() : NULL;
    for (char **name = modelled; name && *name; name++)
        offer(completion, *name, NULL);
    SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
    g_autoptr(GPtrArray) all = NULL;
    if (are_modelled || !succeeds(catalogue_processors(catalogue, &all)))
        return;
    for (guint i = 0; i < all->len; i++) {
        const struct processor *processor = all->pdata[i];
        offer(completion, processor->name, processor->cores[0]->title);
    }
}

static void offer_events(struct completion *completion)
{
    SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
    const struct processor *processor;
    if (!succeeds(processor_find(catalogue, completion->options->cpu, &processor)))
        return;
    for (unsigned c = 0; c <= processor->core_count; c++) {
        g_autoptr(GArray) events =
            c ? events_matching(processor->cores[c - 1], "") : events_generic(processor->cores[0]);
        for (guint i = 0; i < events->len; i++) {
            const struct event *event = &g_array_index(events, struct event, i);
            offer(completion, c ? event->name : event->spelling, event->description);
        }
    }
}

/* The functions or modules in the result that is named, or else the newest. */
static void offer_rows(struct completion *completion, const char *grouping)
{
    struct report report;
    SCOPED(summary) struct summary *summary = NULL;
    SCOPED(breakdown) struct breakdown *rows = NULL;
    if (!succeeds(read_report_options(&(struct options){ .by = grouping }, &report)
                      ?: open_summary(completion->options, &summary)
                      ?: report_set_summary(&report, summary)
                      ?: report_rows(&report, false, &rows)))
        return;
    for (guint i = 0; i < rows->rows->len; i++) {
        SCOPED(description)
        struct description row = breakdown_describe(rows, rows->rows->pdata[i], DEMANGLE_NAME);
        offer(completion, row.fields[0].text ?: "", NULL);
    }
}

void offer_values(struct completion *completion, const struct option_spec *option)
{
    const char *name = option->name, *value = option->value;
    bool is_for_a_run = strstr(option->commands ?: "", " measure ");
    if (g_str_equal(value, "FILE") || g_str_equal(value, "PATH")) {
        completion->kind = "files";
    } else if (g_str_equal(value, "DIRECTORY")) {
        completion->kind = "directories";
    } else if (g_str_equal(value, "PID")) {
        completion->kind = "pids";
    } else if (g_str_equal(value, "FORMAT") || g_str_equal(value, "MODE")) {
        offer_choices(completion, option->help);
    } else if (g_str_equal(name, "by")) {
        offer_groupings(completion);
    } else if (g_str_equal(name, "cpu")) {
        offer_cpus(completion, is_for_a_run);
    } else if (g_str_equal(name, "event")) {
        offer_events(completion);
    } else if (g_str_equal(name, "set")) {
        offer_definitions(completion, DEFINITION_SET | DEFINITION_FIGURE);
    } else if (g_str_equal(name, "columns") || g_str_equal(name, "sort") ||
               g_str_equal(value, "LIMIT")) {
        offer_definitions(completion, DEFINITION_FIGURE);
    } else if (!is_for_a_run && (g_str_equal(name, "function") || g_str_equal(name, "module"))) {
        offer_rows(completion, name);
    } else if (g_str_equal(name, "keep-env")) {
        g_auto(GStrv) variables = g_listenv();
        for (char **variable = variables; *variable; variable++)
            offer(completion, *variable, NULL);
    }
}

/* Shells pass over the hidden directory in which most results are. */
static void offer_saved_results(struct completion *completion)
{
    glob_t saved = { 0 };
    glob(RESULT_DIRECTORY "/*" RESULT_SUFFIX, 0, NULL, &saved);
    for (size_t i = 0; i < saved.gl_pathc; i++)
        offer(completion, saved.gl_pathv[i], NULL);
    globfree(&saved);
}

void offer_operands(struct completion *completion, const struct command *command)
{
    if (strstr(command->operands, "EVENT"))
        offer_events(completion);
    if (strstr(command->operands, "METRIC"))
        offer_definitions(completion, DEFINITION_FIGURE);
    if (strstr(command->operands, "NAME"))
        offer_definitions(completion, DEFINITION_ANY);
    if (!strstr(command->operands, "FILE") && !strstr(command->operands, "OLD"))
        return;
    bool reads_imports = command->run == command_import || command->run == command_check;
    completion->kind = reads_imports ? "files" : "results";
    if (command->run != command_import)
        offer_saved_results(completion);
}
