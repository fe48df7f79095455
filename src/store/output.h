/* Where a result goes. It is written with no name and gets one only when it is whole, so a reader
 * never sees half of it and a killed assay leaves nothing behind. */
#pragma once

#include "base/error.h"
#include "base/scoped.h"

#include <stdbool.h>

#define RESULT_DIRECTORY ".assay"
#define RESULT_SUFFIX ".assay"

struct output {
    char *path;
    int descriptor;
    bool replace;   /* --force */
    bool generated; /* we chose the path */
    bool is_scratch;
};

/* Fails now if the result could not be saved later. With a NULL `path`, chooses a new file in
 * RESULT_DIRECTORY whose name starts with `stem`. */
MUST_CHECK struct error *output_create(const char *path, const char *stem, bool replace,
                                       struct output **ret);
/* A result that never gets a name. It can be opened at `path` until the output is destroyed. */
MUST_CHECK struct error *output_create_scratch(struct output **ret);
void output_destroy(struct output *output); /* accepts NULL */
DEFINE_SCOPED(output, output_destroy)

/* Fails if the result would take the place of `input`, which may be NULL. */
MUST_CHECK struct error *output_spare(const struct output *output, const char *input);

/* Gives the file its name. If that has been taken meanwhile, or can no longer be had, the result is
 * saved under another, which `path` then holds; that is an error if the user chose the name. */
MUST_CHECK struct error *output_publish(struct output *output);

/* The error for a write to `output` that failed with errno `number`. */
MUST_CHECK struct error *output_error(const struct output *output, int number);
