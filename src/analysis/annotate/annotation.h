/* Functions as source lines and as instructions, with the values of each. */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/originals.h"

enum {
    HOT_PERCENT = 10 /* of its function's first column makes a line or instruction hot */
};

struct annotated_values {
    long double *of_column; /* NULL where nothing was counted */
    bool is_hot;
};

struct annotated_line {
    const char *file;
    uint32_t number;
    const char *text; /* as it is in the file; NULL if that cannot be shown */
    struct annotated_values values;
};

struct annotated_instruction {
    uint64_t address;
    char *text;       /* NULL if the binary cannot be shown */
    const char *file; /* or NULL */
    uint32_t line;
    bool is_target; /* of a jump within the function */
    struct annotated_values values;
};

struct annotation {
    struct row_key key; /* as a row by function */
    char *name;
    const char *module;
    struct annotated_values values;
    GArray *lines; /* by file, the function's own first, and number; with lines around them */
    GArray *instructions; /* by address */
    struct names notices; /* sentences on what is left out or doubtful */
};

struct annotations {
    struct breakdown *columns; /* for breakdown_column */
    GPtrArray *functions;      /* struct annotation, largest first */
    struct originals originals;
    GStringChunk *strings;
};

struct annotation_request {
    const GArray *functions; /* struct row_key: from rows by function, or from functions_find */
    const char *const *columns;
    unsigned context; /* how many lines to show around those that have code */
    struct source_search search;
};

/* Reads the result's values three times, however many functions there are. */
MUST_CHECK struct error *annotations_create(struct summary *summary,
                                            const struct annotation_request *request,
                                            struct annotations **ret);
void annotations_destroy(struct annotations *annotations); /* accepts NULL */
DEFINE_SCOPED(annotations, annotations_destroy)
