/* The options of all commands. A new one is a field here and a row in options.c. */
#pragma once

#include "base/containers.h"
#include "base/error.h"
#include "cli/abilities.h"
#include "report/page.h"

struct options {
    const char *interval;
    struct names sets;
    const char *const *operands; /* what is not an option; ends in NULL */
    const char *const *program;  /* what follows "--", for a command that takes both; or NULL */
    bool help;
    struct names definition_files;

    const char *output;
    bool force, quiet, exact, timed, repeatable;
    const char *cpu;
    struct names only, kept_variables, included_processes, excluded_processes;
    struct names model, expectations;
    bool in_flight, false_sharing;
    bool call_paths;
    struct names covered_modules;
    struct names events;
    const char *pid, *duration, *pin, *mode, *repeat, *frequency;
    bool whole_system, hardware, passes;

    const char *format, *by, *limit;
    struct names columns;
    const char *sort, *min_share, *up_to, *context;
    bool reverses, is_cumulative, shows_source, shows_code;
    struct names threads, modules, functions, source_directories;
    struct names upper_limits, lower_limits, limit_files, ignored;
    bool all;
    bool lists_cpus, lists_quantities;
    const char *vendor_files;

    GStringChunk *strings;
};

/* `command` is a command's name, or "measure" for any measurement, whose options end at the first
 * operand. argv[0] is skipped. */
MUST_CHECK struct error *options_parse(const char *command, int argc, char **argv,
                                       struct options *ret);
void release_options(struct options *options);

enum option_type {
    FLAG,
    TEXT,
    LIST,       /* may be repeated */
    COMMA_LIST, /* or be given several values at once */
};

/* Help, manual pages and completion all come from these. */
struct option_spec {
    const char *commands; /* between spaces; NULL for all */
    const char *name;
    char letter;
    enum option_type type;
    size_t offset;
    const char *value; /* FILE, DIRECTORY and the like decide what is completed */
    const char *help;  /* for a FORMAT or MODE, it lists the choices: "a (the default), b or c" */
    unsigned needs;    /* of a measurement, as enum ability: one of its sources, and all the rest */
};

/* The first if `previous` is NULL, and NULL after the last. */
const struct option_spec *options_next(const char *command, const struct option_spec *previous);
#define FOR_EACH_OPTION(spec, command) \
    for (const struct option_spec *(spec) = NULL; ((spec) = options_next(command, spec));)

/* Whether help and completion have it. A command has ALL_ABILITIES. */
bool option_is_listed(const struct option_spec *spec, unsigned abilities);
/* An option that was given to a measurement with these abilities and is not listed, or NULL. */
const struct option_spec *options_find_misfit(const struct options *options, unsigned abilities);
void options_explain(struct page *page, const char *command, unsigned abilities);
