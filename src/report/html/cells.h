/* The small parts of the page's data. It is written as it is made, as there is too much of it to
 * hold as Jansson values. */
#pragma once

#include "analysis/breakdown.h"
#include "report/json_values.h"

/* The comma before any item of an array but the first. */
static inline void cell_separate(guint index, FILE *out)
{
    if (index)
        fputc_unlocked(',', out);
}

/* A comma, and the name of a member that is not an object's first. */
void cell_name(const char *name, FILE *out);
void cell_member(const char *name, json_t *value, FILE *out); /* releases `value` */

void cell_number(long double value, FILE *out); /* NAN gives null */

/* `rows` are those that have the column. */
json_t *json_from_column(const struct breakdown *rows, const struct column *column);
json_t *json_from_columns(const struct breakdown *rows);
void cell_values(const struct breakdown *rows, const struct row *row, FILE *out);
