/* One source file's record in lcov's tracefile. */
#pragma once

#include "store/result.h"

#include <stdio.h>

/* The columns of the rows by instruction. */
enum {
    EXECUTIONS,
    IS_FUNCTION,
    FUNCTION_REACHED,
    IS_LINE,
    LINE_REACHED,
    IS_BRANCH,
    TAKEN,
    COLUMN_COUNT
};

/* An instruction. */
struct item {
    const char *file;
    uint64_t line;
    struct place place;
    bool is_inlined;
    uint64_t values[COLUMN_COUNT];
};

/* The items are of one file, by line. */
void lcov_write_record(const struct result *result, const struct item *first,
                       const struct item *end, bool is_for_lcov2, FILE *out);
