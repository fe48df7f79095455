#include "report/html/cells.h"

#include "report/arrangement.h"
#include "report/numbers.h"

#include <math.h>

void cell_name(const char *name, FILE *out)
{
    fprintf(out, ",\n\"%s\":", name);
}

void cell_member(const char *name, json_t *value, FILE *out)
{
    cell_name(name, out);
    json_write(value, out);
}

void cell_number(long double value, FILE *out)
{
    fputs_unlocked(isfinite(value) ? numeral_plain(value).text : "null", out);
}

json_t *json_from_column(const struct breakdown *rows, const struct column *column)
{
    const struct definition *it = column->definition;
    return json_add_provenance(json_pack("{so so so so sb so}", "name", json_from_text(it->name),
                                         "heading", json_from_text(it->heading ?: it->name),
                                         "summary", json_from_text(it->summary), "unit",
                                         json_from_text(it->unit), "additive", column->is_additive,
                                         "total", json_from_number(column_total(rows, column))),
                               &column->provenance);
}

json_t *json_from_columns(const struct breakdown *rows)
{
    json_t *array = json_array();
    for (guint i = 0; i < rows->columns->len; i++)
        json_array_append_new(array, json_from_column(rows, breakdown_column(rows, i)));
    return array;
}

void cell_values(const struct breakdown *rows, const struct row *row, FILE *out)
{
    fputc_unlocked('[', out);
    for (guint i = 0; i < rows->columns->len; i++) {
        cell_separate(i, out);
        cell_number(breakdown_value(rows, row, i), out);
    }
    fputc_unlocked(']', out);
}
