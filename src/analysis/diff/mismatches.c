#include "analysis/diff/mismatches.h"

#include "base/text.h"

struct search {
    struct comparison *comparison;
    const char *const *ignored;
};

/* Takes over `text`. */
static void add_finding(struct search *search, const char *topic, enum severity severity,
                        char *text)
{
    GStringChunk *strings = search->comparison->strings;
    g_autofree char *id = g_strconcat("different-", topic, NULL);
    struct finding finding = { g_string_chunk_insert(strings, id), severity,
                               g_string_chunk_insert(strings, text) };
    GArray *findings = search->comparison->findings;
    guint place = findings->len;
    while (place && g_array_index(findings, struct finding, place - 1).severity < severity)
        place--;
    g_array_insert_val(findings, place, finding);
    search->comparison->is_comparable &= severity != SEVERITY_ERROR;
    g_free(text);
}

static void add_mismatch(struct search *search, const char *topic, const char *text)
{
    if (g_strv_contains(search->ignored, topic))
        add_finding(search, topic, SEVERITY_WARNING, g_strdup(text));
    else
        add_finding(
            search, topic, SEVERITY_ERROR,
            g_strdup_printf("%s Measure again, or accept it with --ignore %s.", text, topic));
}

static void require_equal(struct search *search, const char *topic, const char *old,
                          const char *new)
{
    if (g_strcmp0(old, new) == 0)
        return;
    g_autofree char *text = g_strdup_printf("The runs differ in %s: %s before, and %s now.", topic,
                                            old ?: "none", new ?: "none");
    add_mismatch(search, topic, text);
}

static void compare_settings(struct search *search, const struct result *old,
                             const struct result *new)
{
    /* These change how well a value is known, show in its source, or are only worth a note. */
    static const char *const harmless[] = { "timed", "passes", "mean_of", "stdin", NULL };
    /* If only one run was repeatable, that says it all. */
    static const char *const fixed[] = {
        "addresses",          "cpu",          "cpu_count", "cpu_id",
        "environment_sha256", "random_bytes", "streams",   NULL
    };
    bool is_one_fixed =
        !result_find_setting(old, "repeatable") != !result_find_setting(new, "repeatable");
    SCOPED(names) struct names names = { 0 };
    FOR_EACH_SIDE(side)
    {
        const GArray *settings = (side == OLD ? old : new)->settings;
        for (guint i = 0; i < settings->len; i++)
            names_add_once(&names, g_array_index(settings, struct stored_text, i).name);
    }
    FOR_EACH_NAME (name, names_of(names)) {
        /* A run that opened no counter has no mode. */
        const char *unset = g_str_equal(name, "mode") ? "user" : NULL;
        if (!g_strv_contains(harmless, name) && !(is_one_fixed && g_strv_contains(fixed, name)))
            require_equal(search, name, result_find_setting(old, name) ?: unset,
                          result_find_setting(new, name) ?: unset);
    }
    /* A repeatable run sees nothing of the real CPU. */
    if (!result_find_setting(old, "repeatable") || !result_find_setting(new, "repeatable"))
        require_equal(search, "processor", result_run(old, 1)->processor,
                      result_run(new, 1)->processor);
}

/* Of the first run that failed, if one did. */
static int status_of_runs(const struct result *result)
{
    int status = 0;
    for (guint number = 1; !status && number < result->runs->len; number++)
        status = result_run(result, number)->exit_status;
    return status;
}

static void check_whole(struct search *search, enum side side)
{
    const struct summary *summary = search->comparison->summaries[side];
    const char *which = side == OLD ? "old" : "new";
    bool is_cut_short = false;
    for (guint number = 1; number < summary->result->runs->len; number++)
        is_cut_short |= result_run(summary->result, number)->cut_short;
    if (is_cut_short) {
        g_autofree char *text = g_strdup_printf("The %s run was cut short.", which);
        add_mismatch(search, "cut_short", text);
    }
    for (guint i = 0; i < summary->findings->len; i++) {
        const struct finding *finding = &g_array_index(summary->findings, struct finding, i);
        if (finding->severity != SEVERITY_ERROR)
            continue;
        g_autofree char *text = g_strdup_printf("In the %s result: %s", which, finding->text);
        add_mismatch(search, "errors", text);
    }
}

static char *unmeasured_processes(const struct comparison *comparison, enum side side)
{
    const struct result *result = comparison->summaries[side]->result;
    unsigned count = 0;
    for (guint number = 1; number < result->processes->len; number++) {
        const struct process *process = result_process(result, number);
        count += process->unmeasured && !result_find_setting(result, "process") &&
                 !result_find_setting(result, "skip_process");
    }
    return g_strdup_printf("%.3g", (double)count / comparison->repeats[side]);
}

static void note_libraries(struct search *search)
{
    const GPtrArray *modules = search->comparison->matching->modules;
    SCOPED(names) struct names rebuilt = { 0 };
    for (guint i = 0; i < modules->len; i++) {
        const struct module_pair *pair = modules->pdata[i];
        if (pair->is_library && pair->is_rebuilt)
            names_add_once(&rebuilt, module_pair_name(pair));
    }
    if (!names_count(rebuilt))
        return;
    g_autofree char *list = g_strjoinv(", ", (char **)names_of(rebuilt));
    add_finding(search, "libraries", SEVERITY_WARNING,
                g_strdup_printf("These libraries are other builds than before: %s. The rows by "
                                "module show their part in the change.",
                                list));
}

void mismatches_find(struct comparison *comparison, const char *const *ignored)
{
    struct search search = { comparison, ignored };
    const struct result *old = comparison->summaries[OLD]->result;
    const struct result *new = comparison->summaries[NEW]->result;
    const struct run *before = result_run(old, 1), *now = result_run(new, 1);
    comparison->is_comparable = true;
    require_equal(&search, "measurement", before->measurement, now->measurement);
    if (comparison->is_comparable) { /* or else these only follow from that */
        require_equal(&search, "source", before->source, now->source);
        compare_settings(&search, old, new);
    }
    g_autofree char *old_status = g_strdup_printf("%d", status_of_runs(old));
    g_autofree char *new_status = g_strdup_printf("%d", status_of_runs(new));
    require_equal(&search, "exit_status", old_status, new_status);
    g_autofree char *old_unmeasured = unmeasured_processes(comparison, OLD);
    g_autofree char *new_unmeasured = unmeasured_processes(comparison, NEW);
    require_equal(&search, "unmeasured_processes", old_unmeasured, new_unmeasured);
    FOR_EACH_SIDE(side)
    check_whole(&search, side);
    note_libraries(&search);
    if (before->command[0] && now->command[0] &&
        !g_strv_equal(before->command + 1, now->command + 1))
        add_finding(&search, "arguments", SEVERITY_NOTE,
                    g_strdup("The program was given other arguments than before."));
    if (g_strcmp0(result_find_setting(old, "stdin"), result_find_setting(new, "stdin")) != 0)
        add_finding(&search, "stdin", SEVERITY_NOTE,
                    g_strdup("The program's standard input was another file than before."));
}
