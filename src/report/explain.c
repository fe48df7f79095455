#include "report/explain.h"

#include "plan/plan.h"
#include "report/json_values.h"

enum {
    FACT_INDENT = 13,
    FIGURE_INDENT = 29,
    MEASUREMENT_INDENT = 14
};

void explain_line(struct page *page, int indent, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    page_write(page, STYLE_PLAIN, "  %s", name);
    if (page->column + 2 > indent)
        page_end_line(page);
    page_move_to(page, indent);
    page_wrap(page, STYLE_PLAIN, indent, text);
}

static const char *summary_of(const struct definition *definition)
{
    return *definition->summary ? definition->summary : "(no summary)";
}

void explain_list(struct page *page, const struct definitions *definitions, unsigned kinds)
{
    const GPtrArray *defined = definitions_all(definitions);
    for (guint i = 0; i < defined->len; i++) {
        const struct definition *it = defined->pdata[i];
        if (it->kind & kinds)
            explain_line(page, kinds & DEFINITION_FIGURE ? FIGURE_INDENT : MEASUREMENT_INDENT,
                         it->name, summary_of(it));
    }
}

static void list_sources(const struct definitions *definitions, const struct definition *definition,
                         struct names *names)
{
    FOR_EACH_NAME (name, names_of(definition->from))
        names_add(names, name);
    for (size_t i = 0; definition->kind == DEFINITION_MEASUREMENT && plan_sources[i]; i++) {
        if (plan_source_suits(definitions, plan_sources[i]->name, definition))
            names_add(names, plan_sources[i]->name);
    }
}

/* What a measurement shows, or a metric is computed from. */
static void list_figures(const struct definitions *definitions, const struct definition *definition,
                         struct names *names)
{
    if (definition->kind == DEFINITION_MEASUREMENT)
        measurement_list_figures(definitions, definition, names);
    else if (definition->kind == DEFINITION_METRIC)
        formula_list_inputs(definitions, definition, names);
    FOR_EACH_NAME (name, names_of(definition->columns))
        names_add_once(names, name);
}

static void write_names(struct page *page, const char *title, struct names names)
{
    g_autofree char *text = g_strjoinv(", ", (char **)names_of(names));
    explain_line(page, FACT_INDENT, title, text);
}

void explain_text(struct page *page, const struct definitions *definitions,
                  const struct definition *definition)
{
    SCOPED(names) struct names sources = { 0 }, figures = { 0 };
    list_sources(definitions, definition, &sources);
    list_figures(definitions, definition, &figures);

    page_write(page, STYLE_STRONG, "%s", definition->name);
    page_write(page, STYLE_PLAIN, ", a %s: ", definition_kind_name(definition->kind));
    page_wrap(page, STYLE_PLAIN, 0, summary_of(definition));
    page_end_line(page);
    explain_line(page, FACT_INDENT, "details", definition->details);
    explain_line(page, FACT_INDENT, "formula", definition->formula);
    explain_line(page, FACT_INDENT, "unit", definition->unit);
    write_names(page, "aliases", definition->aliases);
    write_names(page, "requires", definition->required);
    write_names(page, "sources", sources);
    explain_line(page, FACT_INDENT, "file", definition->is_built_in ? NULL : definition->file);
    if (names_count(figures))
        page_heading(page, definition->kind == DEFINITION_METRIC ? "Inputs" : "Reports");
    FOR_EACH_NAME (name, names_of(figures)) {
        const struct definition *figure = definitions_find(definitions, DEFINITION_FIGURE, name);
        explain_line(page, FIGURE_INDENT, name, summary_of(figure));
        g_autofree char *formula =
            figure->formula ? g_strconcat("= ", figure->formula, NULL) : NULL;
        explain_line(page, FIGURE_INDENT, "", formula);
    }
    if (g_strcmp0(definition->by, "interval") == 0) {
        page_heading(page, "Event sets, for --set");
        explain_list(page, definitions, DEFINITION_SET);
    }
}

json_t *explain_json(const struct definitions *definitions, const struct definition *definition)
{
    SCOPED(names) struct names sources = { 0 }, figures = { 0 };
    list_sources(definitions, definition, &sources);
    list_figures(definitions, definition, &figures);
    return json_pack(
        "{ss ss so so so so so so so so}", "name", definition->name, "kind",
        definition_kind_name(definition->kind), "summary", json_from_text(definition->summary),
        "details", json_from_text(definition->details), "formula",
        json_from_text(definition->formula), "unit", json_from_text(definition->unit), "aliases",
        json_from_list(names_of(definition->aliases)), "requires",
        json_from_list(names_of(definition->required)), "sources",
        json_from_list(names_of(sources)), "figures", json_from_list(names_of(figures)));
}
