#include "report/annotation.h"

#include "report/json_values.h"

#include <inttypes.h>

static json_t *json_from_values(const struct annotations *all,
                                const struct annotated_values *values)
{
    json_t *object = values->of_column ? json_object() : json_null();
    for (guint i = 0; values->of_column && i < all->columns->columns->len; i++)
        json_set_by_text(object, breakdown_column(all->columns, i)->definition->name,
                         json_from_number(values->of_column[i]));
    return object;
}

static json_t *json_from_lines(const struct annotations *all, const GArray *lines)
{
    json_t *array = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const struct annotated_line *it = &g_array_index(lines, struct annotated_line, i);
        json_array_append_new(array, json_pack("{so sI so sb so}", "file", json_from_text(it->file),
                                               "line_number", (json_int_t)it->number, "text",
                                               json_from_text(it->text), "hot", it->values.is_hot,
                                               "values", json_from_values(all, &it->values)));
    }
    return array;
}

static json_t *json_from_instructions(const struct annotations *all, const GArray *instructions)
{
    json_t *array = json_array();
    for (guint i = 0; i < instructions->len; i++) {
        const struct annotated_instruction *it =
            &g_array_index(instructions, struct annotated_instruction, i);
        json_array_append_new(array, json_pack("{so so so so sb sb so}", "address",
                                               json_sprintf("0x%" PRIx64, it->address), "text",
                                               json_from_text(it->text), "file",
                                               json_from_text(it->file), "line_number",
                                               it->file ? json_integer(it->line) : json_null(),
                                               "target", it->is_target, "hot", it->values.is_hot,
                                               "values", json_from_values(all, &it->values)));
    }
    return array;
}

json_t *json_from_annotations(const struct annotations *all, const struct annotation_view *view)
{
    json_t *columns = json_object(), *functions = json_array();
    for (guint i = 0; i < all->columns->columns->len; i++) {
        const struct column *column = breakdown_column(all->columns, i);
        json_t *object = json_pack("{sb so}", "additive", column->is_additive, "unit",
                                   json_from_text(column->definition->unit));
        json_set_by_text(columns, column->definition->name,
                         json_add_provenance(object, &column->provenance));
    }
    for (guint i = 0; i < MIN(all->functions->len, view->limit ?: G_MAXUINT); i++) {
        const struct annotation *it = all->functions->pdata[i];
        json_t *object = json_pack("{so so so so so}", "function", json_from_text(it->name),
                                   "module", json_from_text(it->module), "address",
                                   json_sprintf("0x%" PRIx64, it->key.number), "values",
                                   json_from_values(all, &it->values), "notices",
                                   json_from_list(names_of(it->notices)));
        if (view->has_source)
            json_object_set_new(object, "lines", json_from_lines(all, it->lines));
        if (view->has_code)
            json_object_set_new(object, "instructions",
                                json_from_instructions(all, it->instructions));
        json_array_append_new(functions, object);
    }
    return json_pack("{si so so}", "schema", 1, "columns", columns, "functions", functions);
}
