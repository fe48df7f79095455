/* Quantities, metrics and measurements, from data/ and from users' files (docs/definitions.md). */
#pragma once

#include "base/containers.h"
#include "base/error.h"
#include "base/scoped.h"

enum definition_kind {
    DEFINITION_QUANTITY = 1 << 0,
    DEFINITION_METRIC = 1 << 1,
    DEFINITION_MEASUREMENT = 1 << 2,
    DEFINITION_SET = 1 << 3,
    DEFINITION_FIGURE = DEFINITION_QUANTITY | DEFINITION_METRIC,
    DEFINITION_ANY = DEFINITION_FIGURE | DEFINITION_MEASUREMENT | DEFINITION_SET,
};

enum trait {
    TRAIT_CONSTANT = 1 << 0,    /* a quantity whose total holds for every row */
    TRAIT_ADDITIVE = 1 << 1,    /* a metric whose rows add up to its total */
    TRAIT_UPPER_BOUND = 1 << 2, /* the truth may be far less */
    TRAIT_LEVEL = 1 << 3,       /* a quantity that each interval has a reading of; never summed */
    TRAIT_FLAG = 1 << 4,        /* a quantity that a place has once, in however many runs */
    TRAIT_URGENT = 1 << 5,      /* as a table's second column, it orders the rows with the first */
};

/* A group of lines in a report. */
struct section {
    const char *title;
    struct names names;
    bool is_parts;    /* the first name is a whole, and the others are shown as shares of it */
    const char *text; /* if it is given in words, with {names} */
};

/* Texts that a file does not give are NULL. */
struct definition {
    enum definition_kind kind;
    const char *name, *summary, *details;
    const char *file; /* for errors */
    int line;
    bool is_built_in;
    const struct ini_section *unread; /* a built-in one has only its kind and name until needed */

    /* Quantities and metrics. */
    const char *unit, *heading; /* a heading is a short name for a table's column */
    struct names from;          /* quantities: the sources that can give it */
    /* For a formula of a rule: tells the words that are inputs without being quantities. */
    bool (*is_variable)(const char *word);
    const char *formula; /* metrics */
    unsigned traits;     /* enum trait */

    /* Measurements; a set has only the lists. */
    const char *headline, *example;
    const char *by; /* the grouping of its reports, if not by function */
    struct names aliases, required, columns;
    GArray *sections;
    GArray *tables;     /* struct section: columns for the grouping that is its title */
    GArray *next_steps; /* struct section: words that apply if the metric in the title is above 0 */
    unsigned row_limit; /* 0 for the usual number */
};

struct definition_file {
    const char *name, *text;
};

struct definitions {
    /* These hold unread definitions too: use definitions_find and definitions_all. */
    GPtrArray *listed;
    GHashTable *figures, *measurements, *sets;
    GPtrArray *outlines; /* of the built-in files */
    bool is_resolved;
    GArray *user_rules; /* struct rule */
    GArray *user_files; /* struct definition_file */
    GStringChunk *strings;
};

/* Loads the built-in definitions. Then add files, where a later definition replaces an earlier
 * one, and call definitions_resolve. */
MUST_CHECK struct error *definitions_create(struct definitions **ret);
void definitions_destroy(struct definitions *definitions); /* accepts NULL */
DEFINE_SCOPED(definitions, definitions_destroy)

MUST_CHECK struct error *definitions_add_text(struct definitions *definitions, const char *name,
                                              const char *text);

/* Adds the files in the user's configuration directory and then `paths`. Expands patterns, and
 * checks that every name and formula is sound. */
MUST_CHECK struct error *definitions_resolve(struct definitions *definitions,
                                             const char *const *paths);

/* What definitions_resolve does to one measurement or set. */
MUST_CHECK struct error *definition_expand(const struct definitions *definitions,
                                           struct definition *definition);

/* `kinds` is a set of enum definition_kind. Measurements are also found by their aliases. */
const struct definition *definitions_find(const struct definitions *definitions, unsigned kinds,
                                          const char *name);
/* In order of first definition. This reads them all, so keep it out of a measurement's way. */
const GPtrArray *definitions_all(const struct definitions *definitions);
void definitions_list(const struct definitions *definitions, unsigned kinds, struct names *names);
MUST_CHECK struct error *definitions_unknown(const struct definitions *definitions, unsigned kinds,
                                             const char *name);
const char *definition_kind_name(enum definition_kind kind);

/* Whether several runs have the largest of their totals, and not the sum. */
bool quantity_is_level(const void *definitions, const char *name);

/* Appends every quantity and metric that a measurement shows, and the quantities behind those. */
void measurement_list_figures(const struct definitions *definitions,
                              const struct definition *measurement, struct names *names);

/* Finds the next {name} in a headline. Returns it for g_free, or NULL if there is none. */
char *headline_next_name(const char *text, const char **start, const char **end);
