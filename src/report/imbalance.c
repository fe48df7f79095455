#include "report/imbalance.h"

#include "analysis/ranks.h"
#include "analysis/statistics.h"
#include "report/json_values.h"
#include "report/numbers.h"

#include <math.h>

enum {
    CELL = 12
};

/* How far the largest is above the mean, in percent. */
static long double imbalance_of(struct statistics it)
{
    return it.mean > 0 ? 100 * (it.maximum / it.mean - 1) : it.maximum == 0 ? 0 : NAN;
}

static void write_line(struct page *page, enum style style, const char *const *cells,
                       const char *name)
{
    int end = 0;
    FOR_EACH_NAME (cell, cells)
        page_write_right(page, style, end += CELL, cell);
    page_move_to(page, page->column + 2);
    page_write_fitted(page, style, MAX(page->width - page->column, 1), name);
    page_end_line(page);
}

static void write_slowest(struct page *page, const struct breakdown *rows,
                          const struct slowest *slowest)
{
    const struct definition *figure = slowest->judged_by->definition;
    SCOPED(description)
    struct description rank = breakdown_describe(rows, slowest->row, DEMANGLE_NAME);
    g_autofree char *text = g_strdup_printf(
        "The slowest is rank %s, on %s, by %s%s: %s, against a mean of %s in the others.",
        rank.fields[0].text, rank.fields[1].text ?: "an unknown host", figure->name,
        slowest->is_without_mpi ? " outside MPI" : "",
        numeral_in_unit(slowest->own, figure->unit, true).text,
        numeral_in_unit(slowest->others, figure->unit, true).text);
    page_end_line(page);
    page_wrap(page, STYLE_STRONG, 0, text);
    for (guint i = 0; i < slowest->differences->len; i++) {
        const struct difference *it = &g_array_index(slowest->differences, struct difference, i);
        if (i == 0)
            write_line(page, STYLE_FAINT,
                       (const char *const[]){ "excess", "this rank", "the others", NULL },
                       "function");
        write_line(
            page, STYLE_PLAIN,
            (const char *const[]){ numeral_in_unit(it->own - it->others, figure->unit, true).text,
                                   numeral_in_unit(it->own, figure->unit, true).text,
                                   numeral_in_unit(it->others, figure->unit, true).text, NULL },
            it->function.fields[0].text);
    }
}

struct error *imbalance_write_text(struct page *page, const struct breakdown *rows)
{
    SCOPED(slowest) struct slowest slowest = { 0 };
    TRY(slowest_find(rows, &slowest));
    for (guint i = 0; i < rows->columns->len; i++) {
        const struct definition *figure = breakdown_column(rows, i)->definition;
        struct statistics it = statistics_of(rows, i);
        if (i == 0) {
            page_heading(page, "Across ranks");
            write_line(page, STYLE_FAINT,
                       (const char *const[]){ "minimum", "mean", "maximum", "imbalance", NULL },
                       "");
        }
        write_line(page, STYLE_PLAIN,
                   (const char *const[]){ numeral_in_unit(it.minimum, figure->unit, true).text,
                                          numeral_in_unit(it.mean, figure->unit, true).text,
                                          numeral_in_unit(it.maximum, figure->unit, true).text,
                                          numeral_percent(imbalance_of(it)).text, NULL },
                   figure->name);
    }
    if (slowest.row)
        write_slowest(page, rows, &slowest);
    return NULL;
}

static json_t *slowest_json(const struct slowest *slowest)
{
    json_t *functions = json_array();
    for (guint i = 0; i < slowest->differences->len; i++) {
        const struct difference *it = &g_array_index(slowest->differences, struct difference, i);
        json_array_append_new(
            functions,
            json_pack("{so so so so}", "function", json_from_text(it->function.fields[0].text),
                      "module", json_from_text(it->function.fields[1].text), "value",
                      json_from_number(it->own), "others", json_from_number(it->others)));
    }
    return json_pack("{sI so sb so so so}", "rank", (json_int_t)slowest->row->key.number, "by",
                     json_from_text(slowest->judged_by->definition->name), "without_mpi",
                     slowest->is_without_mpi, "value", json_from_number(slowest->own), "others",
                     json_from_number(slowest->others), "functions", functions);
}

struct error *imbalance_json(const struct breakdown *rows, json_t **ret)
{
    SCOPED(slowest) struct slowest slowest = { 0 };
    TRY(slowest_find(rows, &slowest));
    json_t *figures = json_object();
    for (guint i = 0; i < rows->columns->len; i++) {
        struct statistics it = statistics_of(rows, i);
        json_set_by_text(figures, breakdown_column(rows, i)->definition->name,
                         json_pack("{so so so so}", "minimum", json_from_number(it.minimum), "mean",
                                   json_from_number(it.mean), "maximum",
                                   json_from_number(it.maximum), "imbalance_percent",
                                   json_from_number(imbalance_of(it))));
    }
    *ret = json_pack("{so so}", "statistics", figures, "slowest",
                     slowest.row ? slowest_json(&slowest) : json_null());
    return NULL;
}
