#include "cli/options.h"

#include "base/scoped.h"
#include "base/suggest.h"
#include "report/explain.h"

#include <getopt.h>

#define FIELD(name) offsetof(struct options, name)

/* clang-format off */
static const struct option_spec specs[] = {
    { " measure import merge ", "output", 'o', TEXT, FIELD(output), "FILE", "where to save the result; the default is a new file in .assay/" },
    { " measure import merge ", "force", 0, FLAG, FIELD(force), NULL, "replace that file if it exists" },
    { " measure import merge ", "quiet", 'q', FLAG, FIELD(quiet), NULL, "print no report; the result is still complete" },
    { " measure ", "timed", 0, FLAG, FIELD(timed), NULL, "run the program again, natively, for true times and rates; that run gets the same input, and its output is dropped", BY_ENGINE | AS_A_WHOLE },
    { " measure ", "exact", 0, FLAG, FIELD(exact), NULL, "use the engine, or fail", BY_ENGINE },
    { " measure ", "hardware", 0, FLAG, FIELD(hardware), NULL, "use hardware counters, or fail", BY_COUNTERS | BY_SAMPLES | BESIDE_COUNTERS },
    { " measure ", "event", 'e', LIST, FIELD(events), "EVENT,...", "events in perf's, PAPI's or LIKWID's spelling; {a,b} keeps two in one group", BY_ENGINE | BY_COUNTERS | BY_SAMPLES | BY_KERNEL },
    { " measure ", "mode", 0, TEXT, FIELD(mode), "MODE", "what counters cover: user (the default), kernel or both", BY_COUNTERS | BY_SAMPLES | BY_KERNEL },
    { " measure ", "frequency", 'F', TEXT, FIELD(frequency), "HZ", "about this many samples in each second of CPU time; the default is 1000", BY_SAMPLES },
    { " measure ", "pid", 'p', TEXT, FIELD(pid), "PID", "measure this running process, until it ends or you press Ctrl-C", BY_COUNTERS | BY_SAMPLES | BY_THREADS | BY_KERNEL },
    { " measure ", "all-cpus", 'a', FLAG, FIELD(whole_system), NULL, "measure the whole system", BY_COUNTERS | BY_SAMPLES },
    { " measure ", "duration", 0, TEXT, FIELD(duration), "SECONDS", "end after this long; a program that assay started gets SIGTERM" },
    { " measure ", "pin", 0, TEXT, FIELD(pin), "CPUS", "bind the program to these CPUs, such as 2 or 0-3,8; with -a, measure only these" },
    { " measure ", "repeat", 'r', TEXT, FIELD(repeat), "N", "run the program N times, for mean, deviation and confidence interval", AS_A_WHOLE },
    { " measure ", "passes", 0, FLAG, FIELD(passes), NULL, "run the program once for each group of counters, in place of sharing them", BY_COUNTERS | AS_A_WHOLE },
    { " measure ", "only", 0, LIST, FIELD(only), "NAME", "measure only inside this function or region, and what it calls; may be repeated", BY_ENGINE },
    { " measure ", "paths", 0, FLAG, FIELD(call_paths), NULL, "keep whole call paths, for --by stack; slower", WITH_CALLS },
    { " measure ", "module", 0, COMMA_LIST, FIELD(covered_modules), "NAME,...", "the programs and libraries to cover, by name or pattern; by default those that are not the system's", WITH_COVERAGE },
    { " measure ", "process", 0, COMMA_LIST, FIELD(included_processes), "NAME,...", "measure only processes with these names or patterns", BY_ENGINE | BY_SAMPLES | BY_THREADS },
    { " measure ", "skip-process", 0, COMMA_LIST, FIELD(excluded_processes), "NAME,...", "leave out processes with these names or patterns", BY_ENGINE | BY_SAMPLES | BY_THREADS },
    { " measure ", "repeatable", 0, FLAG, FIELD(repeatable), NULL, "fix all that makes counts differ between runs and machines", BY_ENGINE },
    { " measure ", "keep-env", 0, COMMA_LIST, FIELD(kept_variables), "NAME,...", "environment variables that --repeatable passes on", BY_ENGINE },
    { " measure ", "cpu", 0, TEXT, FIELD(cpu), "NAME", "model this CPU's caches and TLBs, and hide the features that it lacks: haswell, x86-64-v3, ...", BY_ENGINE | BY_COUNTERS },
    { " measure ", "model", 0, COMMA_LIST, FIELD(model), "NAME=VALUE,...", "override sizes and ways, as in l1d=32K:8,dtlb2=1536:12,pages=4K; also l1i, l2, llc, line, dtlb1, itlb1 and itlb2", WITH_GEOMETRY },
    { " measure ", "in-flight", 0, FLAG, FIELD(in_flight), NULL, "also count the loads that wait for a fill under way; slower", WITH_FILLS },
    { " measure ", "false-sharing", 0, FLAG, FIELD(false_sharing), NULL, "also list the lines that several threads write; slower", WITH_SHARING },
    { " import check ", "cpu", 0, TEXT, FIELD(cpu), "NAME", "the CPU that the counts come from: haswell, znver4, GenuineIntel-6-3F, ..." },
    { " check advise ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default) or json" },
    { " measure ", "set", 'm', COMMA_LIST, FIELD(sets), "NAME,...", "event sets, metrics and quantities; 'assay info trace' lists the sets", IN_INTERVALS },
    { " measure ", "interval", 'I', TEXT, FIELD(interval), "TIME", "the length of an interval, as in 10ms or 2s; by default 100ms", IN_INTERVALS },
    { " report ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default), json, csv or html" },
    { " info ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default) or json" },
    { " measure report import diff ", "by", 0, TEXT, FIELD(by), "WHAT", "rows by function (the default), line, instruction, stack, call, file, directory, module, thread, process, phase, run, rank or interval; region, nesting or mark with libassay; data, access or sharing for misses; wait or lock; syscall or signal; total for no rows" },
    { " measure report import diff ", "limit", 'n', TEXT, FIELD(limit), "ROWS", "at most this many rows; 0 for all" },
    { " report diff annotate export ", "columns", 0, COMMA_LIST, FIELD(columns), "NAME,...", "quantities and metrics for each row; the first sorts" },
    { " report ", "all", 0, FLAG, FIELD(all), NULL, "show every figure of a measurement whose report is kept to one screen" },
    { " report ", "sort", 0, TEXT, FIELD(sort), "NAME", "sort by this quantity or metric, largest first, or by 'name'" },
    { " report ", "reverse", 0, FLAG, FIELD(reverses), NULL, "turn the order round" },
    { " report ", "min-share", 0, TEXT, FIELD(min_share), "PERCENT", "leave out rows with less of the total than this" },
    { " report ", "up-to", 0, TEXT, FIELD(up_to), "PERCENT", "keep only the largest rows that together reach this share" },
    { " report ", "cumulative", 0, FLAG, FIELD(is_cumulative), NULL, "add the share of all rows so far" },
    { " report annotate export ", "function", 0, LIST, FIELD(functions), "NAME", "only this function or pattern; may be repeated" },
    { " report annotate export ", "module", 0, COMMA_LIST, FIELD(modules), "NAME,...", "only these executables and libraries; patterns too" },
    { " report annotate export ", "thread", 0, COMMA_LIST, FIELD(threads), "NAME,...", "only the threads with these names, patterns or IDs" },
    { " annotate ", "limit", 'n', TEXT, FIELD(limit), "COUNT", "at most this many functions; without --function, the default is the 3 largest" },
    { " annotate ", "source", 0, FLAG, FIELD(shows_source), NULL, "show only the source" },
    { " annotate ", "disassembly", 0, FLAG, FIELD(shows_code), NULL, "show only the instructions" },
    { " annotate ", "context", 0, TEXT, FIELD(context), "LINES", "lines to show around those that have code; the default is 3" },
    { " report annotate ", "source-dir", 0, LIST, FIELD(source_directories), "DIRECTORY", "also look for source files here; may be repeated" },
    { " annotate ", "force", 0, FLAG, FIELD(force), NULL, "show source files though they have changed, and code that may have been patched" },
    { " annotate ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default) or json" },
    { " export ", "format", 0, TEXT, FIELD(format), "FORMAT", "pprof, callgrind, folded, speedscope, lcov or lcov2" },
    { " diff ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default), markdown, json, csv or html" },
    { " diff ", "fail-above", 0, LIST, FIELD(upper_limits), "LIMIT", "exit 1 on a rise of more than instructions=2% or =+5000, or a value above =1.5M; instructions@NAME=2% is for a function or region" },
    { " diff ", "fail-below", 0, LIST, FIELD(lower_limits), "LIMIT", "exit 1 on a fall of more than instructions=50% or =-5000, or a value below =1.5M" },
    { " diff ", "gate", 0, LIST, FIELD(limit_files), "FILE", "read limits from FILE, in lines such as: fail-above instructions=2%" },
    { " diff ", "ignore", 0, COMMA_LIST, FIELD(ignored), "NAME,...", "compare the runs though they differ in this: processor, exit_status, a setting, ..." },
    { " events ", "cpu", 0, TEXT, FIELD(cpu), "NAME", "ask about this CPU instead of this machine: haswell, neoverse-n1, GenuineIntel-6-3F, ..." },
    { " events ", "all", 0, FLAG, FIELD(all), NULL, "search every CPU" },
    { " events ", "quantities", 0, FLAG, FIELD(lists_quantities), NULL, "show which events give each quantity, or a PAPI preset" },
    { " events ", "cpus", 0, FLAG, FIELD(lists_cpus), NULL, "list the CPUs" },
    { " events ", "vendor-files", 0, TEXT, FIELD(vendor_files), "PATH", "take descriptions from the vendor's JSON files at or below PATH" },
    { " events ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default) or json" },
    { " validate ", "all", 0, FLAG, FIELD(all), NULL, "show the values on every kernel" },
    { " validate ", "expect", 0, LIST, FIELD(expectations), "ANSWER", "replace what one round of a kernel should count, as in chain:cycles=64" },
    { " validate ", "model", 0, COMMA_LIST, FIELD(model), "NAME=VALUE,...", "try these sizes for the models, as in llc=8M:16" },
    { " validate ", "passes", 0, FLAG, FIELD(passes), NULL, "run the program once for each group of counters, in place of sharing them" },
    { " validate ", "format", 0, TEXT, FIELD(format), "FORMAT", "text (the default) or json" },
    { " advise ", "all", 0, FLAG, FIELD(all), NULL, "also list the changes that would gain little" },
    { " info ", "all", 0, FLAG, FIELD(all), NULL, "list every metric and quantity too" },
    { NULL, "define", 0, LIST, FIELD(definition_files), "FILE", "read your own measurements and metrics from FILE" },
    { NULL, "help", 'h', FLAG, FIELD(help), NULL, "show this help" },
};
/* clang-format on */

enum {
    SPEC_COUNT = G_N_ELEMENTS(specs),
    FIRST_LONG_CODE = 256,
    HELP_INDENT = 27
};

static bool applies(const struct option_spec *spec, const char *command)
{
    g_autofree char *word = g_strconcat(" ", command, " ", NULL);
    return !spec->commands || strstr(spec->commands, word);
}

const struct option_spec *options_next(const char *command, const struct option_spec *previous)
{
    const struct option_spec *spec = previous ? previous + 1 : specs;
    while (spec < specs + SPEC_COUNT && !applies(spec, command))
        spec++;
    return spec < specs + SPEC_COUNT ? spec : NULL;
}

static struct error *apply(const struct option_spec *spec, const char *value,
                           struct options *options)
{
    void *field = (char *)options + spec->offset;
    if (spec->type == FLAG) {
        *(bool *)field = true;
    } else if (!*value || g_str_equal(value, "--")) {
        return error_create("give the value after it", "--%s needs a value: %s", spec->name,
                            spec->value);
    } else if (spec->type == TEXT) {
        *(const char **)field = value;
    } else if (spec->type == LIST) {
        names_add_once(field, value);
    } else {
        g_auto(GStrv) items = g_strsplit(value, ",", -1);
        for (char **item = items; *item; item++) {
            if (*g_strstrip(*item))
                names_add_once(field, g_string_chunk_insert(options->strings, *item));
        }
    }
    return NULL;
}

/* "it is for measurements, import, merge", or NULL if no command has such an option. */
static char *owners_of(const char *name)
{
    g_autoptr(GString) owners = g_string_new("");
    for (const struct option_spec *spec = specs; spec < specs + SPEC_COUNT; spec++) {
        if (spec->commands && g_str_equal(spec->name, name))
            g_string_append(owners, spec->commands + 1);
    }
    if (!owners->len)
        return NULL;
    g_string_replace(g_string_truncate(owners, owners->len - 1), " ", ", ", 0);
    g_string_replace(owners, "measure", "measurements", 0);
    return g_strconcat("it is for ", owners->str, NULL);
}

/* What to write in place of an option that other tools have, for g_free; or NULL. */
static char *replacement_of(const char *command, const char *typed)
{
    static const char *const formats[] = { "--json", "--csv", "--html", "--markdown", NULL };
    bool is_format = g_strv_contains(formats, typed), prints = false;
    FOR_EACH_OPTION (spec, command) {
        if (spec->offset != FIELD(format))
            continue;
        prints = true;
        if (is_format && strstr(spec->help, typed + 2))
            return g_strconcat("write --format ", typed + 2, NULL);
    }
    if (prints && (g_str_equal(typed, "-o") || g_str_equal(typed, "--output")))
        return g_strdup("this command prints to standard output, so write > FILE");
    if (!prints && (is_format || g_str_equal(typed, "--format")))
        return g_strdup("leave it out, and then give the result to 'assay report --format'");
    if (g_str_equal(command, "measure") &&
        (g_str_equal(typed, "-g") || g_str_equal(typed, "--call-graph")))
        return g_strdup("leave it out: 'assay profile' always records stacks");
    return NULL;
}

static struct error *unknown_option(const char *command, const char *argument)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_OPTION (spec, command)
        g_ptr_array_add(known, g_strconcat("--", spec->name, NULL));
    g_ptr_array_add(known, NULL);
    g_autofree char *typed = g_strndup(argument, strcspn(argument, "="));
    if (g_strv_contains((const char *const *)known->pdata, typed))
        return error_create("leave the value out", "%s takes no value", typed);
    g_autofree char *remedy = replacement_of(command, typed) ?: owners_of(typed + 2);
    if (remedy)
        return error_create(remedy, "unknown option '%s'", typed);
    return error_unknown("option", typed, (const char *const *)known->pdata,
                         "--help lists the options");
}

static const struct option_spec *spec_of(const char *command, int code)
{
    for (size_t i = 0; i < SPEC_COUNT; i++) {
        if (code == FIRST_LONG_CODE + (int)i ||
            (code && code == specs[i].letter && applies(&specs[i], command)))
            return &specs[i];
    }
    return NULL;
}

struct error *options_parse(const char *command, int argc, char **argv, struct options *ret)
{
    *ret = (struct options){ .strings = g_string_chunk_new(256) };
    struct option long_options[SPEC_COUNT + 1] = { 0 }, *next = long_options;
    g_autoptr(GString) letters = g_string_new(g_str_equal(command, "measure") ? "+:" : ":");
    for (size_t i = 0; i < SPEC_COUNT; i++) {
        if (!applies(&specs[i], command))
            continue;
        bool has_value = specs[i].type != FLAG;
        *next++ = (struct option){ specs[i].name, has_value, NULL, FIRST_LONG_CODE + (int)i };
        if (specs[i].letter)
            g_string_append_printf(letters, "%c%s", specs[i].letter, has_value ? ":" : "");
    }

    for (int i = 1; i < argc && g_str_equal(command, "validate"); i++) {
        if (g_str_equal(argv[i], "--")) {
            ret->program = (const char *const *)argv + i + 1;
            argv[argc = i] = NULL;
        }
    }
    for (int code; (code = getopt_long(argc, argv, letters->str, long_options, NULL)) != -1;) {
        const struct option_spec *spec = spec_of(command, code == ':' ? optopt : code);
        bool is_letter = optopt > 0 && optopt < FIRST_LONG_CODE;
        /* getopt is still within a word such as -by, which was meant to have two dashes. */
        const char *word = argv[optind] ?: "";
        bool lacks_dash = is_letter && *word == '-' && word[1] == optopt && word[2];
        if (!spec)
            return unknown_option(command, lacks_dash  ? word
                                           : is_letter ? (char[]){ '-', (char)optopt, '\0' }
                                                       : argv[optind - 1]);
        TRY(apply(spec, code == ':' ? "" : optarg, ret));
    }
    ret->operands = (const char *const *)argv + optind;
    return NULL;
}

void release_options(struct options *options)
{
    for (const struct option_spec *spec = specs; spec < specs + SPEC_COUNT; spec++) {
        if (spec->type == LIST || spec->type == COMMA_LIST)
            release_names((struct names *)((char *)options + spec->offset));
    }
    g_clear_pointer(&options->strings, g_string_chunk_free);
}

bool option_is_listed(const struct option_spec *spec, unsigned abilities)
{
    unsigned sources = spec->needs & BY_ANY_SOURCE;
    return (!sources || sources & abilities) && !(spec->needs & ~sources & ~abilities);
}

static bool is_given(const struct option_spec *spec, const struct options *options)
{
    const void *field = (const char *)options + spec->offset;
    return spec->type == FLAG   ? *(const bool *)field
           : spec->type == TEXT ? *(const char *const *)field != NULL
                                : names_count(*(const struct names *)field) > 0;
}

const struct option_spec *options_find_misfit(const struct options *options, unsigned abilities)
{
    FOR_EACH_OPTION (spec, "measure") {
        if (is_given(spec, options) && !option_is_listed(spec, abilities))
            return spec;
    }
    return NULL;
}

void options_explain(struct page *page, const char *command, unsigned abilities)
{
    FOR_EACH_OPTION (spec, command) {
        if (!option_is_listed(spec, abilities))
            continue;
        char letter[] = { spec->letter ? '-' : '\0', spec->letter, ',', ' ', '\0' };
        g_autofree char *form = g_strdup_printf("%s--%s%s%s", letter, spec->name,
                                                spec->value ? " " : "", spec->value ?: "");
        explain_line(page, HELP_INDENT, form, spec->help);
    }
}
