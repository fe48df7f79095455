/* Finds the command, prints help and errors, and chooses the exit status. */
#include "cli/commands.h"

#include "base/shortage.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/complete.h"
#include "cli/mishaps.h"
#include "counters/counter.h"
#include "report/explain.h"

#include <errno.h>

/* clang-format off */
static const struct command commands[] = {
    { "report", command_report, "[FILE]", "show a result; by default the newest in .assay/", "--by line --format csv" },
    { "annotate", command_annotate, "[FILE]", "source lines and instructions, with their values", "--function solve" },
    { "advise", command_advise, "[FILE or DIRECTORY...]", "what to change, from all the latest results of a program", "--format json" },
    { "export", command_export, "[FILE]", "write a result for another viewer, on standard output", "--format pprof > profile.pb.gz" },
    { "diff", command_diff, "[OLD [NEW]]", "what changed between two results, and where; a gate for CI", "main.assay new.assay --fail-above instructions=2%" },
    { "merge", command_merge, "FILE or DIRECTORY...", "join runs, or the ranks of an MPI job, into one result", "job.rank*.assay -o job.assay" },
    { "validate", command_validate, "[EVENT or METRIC...] [-- PROGRAM]", "test this machine's counters and models against known answers", "instructions fp.ops r01c2" },
    { "events", command_events, "[PATTERN, EVENT or CODE]", "search the catalogue of hardware events, or decode a raw code", "0x060006a3 --cpu sandybridge" },
    { "import", command_import, "[FILE]", "make a result from the output of perf, LIKWID or PAPI", "stat.txt --cpu haswell -o stat.assay" },
    { "check", command_check, "[FILE]", "can these counts be believed? Reads a result, or what import reads", "stat.txt --cpu haswell" },
    { "info", command_info, "[NAME]", "what can be measured here; or explain one measurement or metric", "fp.ops_per_byte" },
};
/* clang-format on */

enum {
    COMMAND_COUNT = G_N_ELEMENTS(commands),
    SUMMARY_INDENT = 14
};

static void write_overview(FILE *out, const struct definitions *definitions)
{
    SCOPED(page) struct page page = page_create(out);
    fputs("assay shows where a program loses its time, and how far to trust each number.\n\n"
          "usage: assay MEASUREMENT [options] -- PROGRAM [ARGUMENT...]\n"
          "       assay -- PROGRAM [ARGUMENT...]       (the same as overview)\n"
          "       assay COMMAND [options]\n",
          out);
    page_heading(&page, "Measurements");
    explain_list(&page, definitions, DEFINITION_MEASUREMENT);
    page_heading(&page, "Commands");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        explain_line(&page, SUMMARY_INDENT, commands[i].name, commands[i].summary);
    page_heading(&page, "Example");
    fputs("  assay count -- ls -l\n  assay report --by module\n\n"
          "'assay NAME --help' lists the options of each; --version gives the version.\n",
          out);
}

static void write_help(const struct command *command, const char *option_set, unsigned abilities)
{
    SCOPED(page) struct page page = page_create(stdout);
    printf("usage: assay %s [options] %s\n\n", command->name, command->operands);
    page_wrap(&page, STYLE_PLAIN, 0, command->summary);
    page_heading(&page, "Options");
    options_explain(&page, option_set, abilities);
    page_heading(&page, "Example");
    page_write(&page, STYLE_PLAIN, "  assay %s %s", command->name, command->example);
    page_end_line(&page);
}

static struct error *run_command(const struct command *command, int argc, char **argv, int *ret)
{
    SCOPED(options) struct options options = { 0 };
    TRY(options_parse(command->name, argc, argv, &options));
    if (!options.help)
        return command->run(&options, ret);
    write_help(command, command->name, ALL_ABILITIES);
    return NULL;
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
    }
    return NULL;
}

static struct error *unknown_command(const struct definitions *definitions, const char *name)
{
    /* Other tools' words, for which the nearest spelling or a program of that name misleads. */
    static const char *const habits[][2] = {
        { "record", "profile" }, { "stat", "count" },   { "list", "events" },
        { "script", "export" },  { "mem", "dcache" },   { "c2c", "dcache --false-sharing" },
        { "sched", "wait" },     { "-V", "--version" }, { "-v", "--version" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
        if (g_str_equal(habits[i][0], name)) {
            g_autofree char *meant = g_strdup_printf("did you mean '%s'?", habits[i][1]);
            return error_create(meant, "unknown measurement or command '%s'", name);
        }
    }
    SCOPED(names) struct names known = { 0 };
    definitions_list(definitions, DEFINITION_MEASUREMENT, &known);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        names_add(&known, commands[i].name);
    names_add(&known, "help");
    names_add(&known, "--help");
    names_add(&known, "--version");
    bool is_near = suggest(name, names_of(known));
    g_autofree char *program = is_near ? NULL : g_find_program_in_path(name);
    g_autofree char *remedy = g_strdup_printf(
        "write 'assay -- %s' for an overview; 'assay --help' lists the other measurements", name);
    if (program || strchr(name, '/'))
        return error_create(remedy, "no measurement is named");
    if (name[0] == '-' && !is_near)
        return error_create("name it first, as in: assay count -- PROGRAM",
                            "no measurement is named");
    return error_unknown("measurement or command", name, names_of(known),
                         "'assay --help' lists them");
}

/* In `assay -q count -- ls`, count is not the program. */
static struct error *require_name_first(const struct definitions *definitions,
                                        const char *const *operands)
{
    const char *word = operands[0];
    if (!word || g_str_equal(operands[-1], "--") ||
        !(find_command(word) || definitions_find(definitions, DEFINITION_MEASUREMENT, word)))
        return NULL;
    g_autofree char *remedy = g_strdup_printf("write 'assay %s' first, and then the options", word);
    return error_create(remedy, "'%s' comes after an option", word);
}

/* `failure_status` is set for a name that turns out to be a measurement, or is used as one. */
static struct error *run_measurement(int argc, char **argv, bool is_named, int *ret,
                                     int *failure_status)
{
    const char *name = argv[0];
    SCOPED(options) struct options options = { 0 };
    static struct definitions *definitions; /* left to the exit, which frees them sooner */
    g_autoptr(error_value) option_error = options_parse("measure", argc, argv, &options);
    g_autoptr(error_value) definition_error = open_definitions(&options, &definitions);
    const struct definition *measurement =
        definitions ? definitions_find(definitions, DEFINITION_MEASUREMENT, name) : NULL;
    if (measurement || g_strv_contains((const char *const *)argv, "--"))
        *failure_status = EXIT_MEASUREMENT_FAILED;
    if (definition_error)
        return g_steal_pointer(&definition_error);
    if (!measurement)
        return unknown_command(definitions, name);
    if (option_error)
        return g_steal_pointer(&option_error);
    if (!is_named)
        TRY(require_name_first(definitions, options.operands));
    if (!options.help)
        return command_measure(definitions, measurement, &options, ret);

    g_autofree char *example = g_strconcat("-- ", measurement->example ?: "./program", NULL);
    write_help(&(struct command){ measurement->name, NULL, "-- PROGRAM [ARGUMENT...]",
                                  measurement->summary, example },
               "measure", abilities_of(definitions, measurement));
    printf("\n'assay info %s' explains what it reports.\n", measurement->name);
    return NULL;
}

static bool names_a_target(char **words)
{
    FOR_EACH_NAME (word, (const char *const *)words) {
        if (g_str_equal(word, "--") || g_str_has_prefix(word, "-p") ||
            g_str_has_prefix(word, "--pid"))
            return true;
    }
    return false;
}

static struct error *dispatch(int argc, char **argv, int *ret, int *failure_status)
{
    static const char *const help_words[] = { "--help", "-h", "help", NULL };
    bool wants_help = argc > 0 && g_strv_contains(help_words, argv[0]);
    if (wants_help && argc > 1 && !g_strv_contains(help_words, argv[1]))
        return dispatch(2, (char *[]){ argv[1], "--help", NULL }, ret, failure_status);
    if (wants_help || argc <= 0) {
        SCOPED(definitions) struct definitions *definitions = NULL;
        TRY(open_definitions(&(struct options){ 0 }, &definitions));
        write_overview(wants_help ? stdout : stderr, definitions);
        *ret = wants_help ? 0 : EXIT_BAD_INPUT;
        return NULL;
    }
    if (g_str_equal(argv[0], "--version")) {
        puts("assay " ASSAY_VERSION);
        return NULL;
    }
    if (g_str_equal(argv[0], "--complete"))
        return complete(commands, COMMAND_COUNT, argv + 1);
    const struct command *command = find_command(argv[0]);
    if (command)
        return run_command(command, argc, argv, ret);
    if (argv[0][0] != '-' || !names_a_target(argv))
        return run_measurement(argc, argv, true, ret, failure_status);
    g_autofree char **words = g_new(char *, argc + 2);
    words[0] = "overview";
    memcpy(words + 1, argv, (argc + 1) * sizeof(*argv));
    return run_measurement(argc + 1, words, false, ret, failure_status);
}

static void print_error(const struct error *error)
{
    g_autofree char *cause = text_printable(error->cause);
    g_autofree char *remedy = error->remedy ? text_printable(error->remedy) : NULL;
    fprintf(stderr, "assay: %s%s%s\n", cause, remedy ? "\n       " : "", remedy ?: "");
}

int main(int argc, char **argv)
{
    static int failure_status = EXIT_BAD_INPUT;
    int status = 0;
    mishaps_prepare(&failure_status);
    if (*(getenv("ASSAY_NO_PMU") ?: ""))
        counter_hide_pmu();
    g_autoptr(error_value) error = dispatch(argc - 1, argv + 1, &status, &failure_status);
    if (!error && (fflush(stdout) || ferror(stdout)))
        error = error_from_errno(errno, "check where standard output goes", "cannot print");
    int shortage = shortage_take();
    if (!error && shortage)
        error = error_from_errno(shortage, NULL, "names or lines may be missing above");
    if (!error)
        return status;
    print_error(error);
    return error->kind == ERROR_PROGRAM_NOT_FOUND      ? EXIT_NOT_FOUND
           : error->kind == ERROR_PROGRAM_CANNOT_START ? EXIT_CANNOT_START
                                                       : failure_status;
}
