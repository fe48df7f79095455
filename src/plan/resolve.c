/* The part of definitions.h that looks across definitions, once all have been read. */
#include "plan/definitions.h"

#include "base/suggest.h"
#include "base/text_file.h"
#include "plan/rules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_DEFINITIONS = 4096,
    MAX_SECTIONS = 64
};

static struct error *add_file(struct definitions *definitions, const char *path)
{
    g_autofree char *text = NULL;
    TRY(text_file_read(path, &text));
    return definitions_add_text(definitions, path, text);
}

static struct error *add_personal_files(struct definitions *definitions)
{
    g_auto(GStrv) paths = text_files_personal("assay");
    for (char **path = paths; *path; path++)
        TRY(add_file(definitions, *path));
    return NULL;
}

struct error *definitions_unknown(const struct definitions *definitions, unsigned kinds,
                                  const char *name)
{
    SCOPED(names) struct names known = { 0 };
    definitions_list(definitions, kinds, &known);
    const char *kind = kinds == DEFINITION_ANY      ? "measurement, metric or quantity"
                       : kinds == DEFINITION_FIGURE ? "quantity or metric"
                                                    : definition_kind_name(kinds);
    return error_unknown(kind, name, names_of(known), "'assay info --all' lists them");
}

/* A pattern's * stays within one dotted part of a name. */
static bool matches(const char *pattern, const char *name)
{
    if (*pattern != '*' && *pattern != *name)
        return false;
    size_t fixed = strcspn(pattern, "*");
    if (strncmp(pattern, name, fixed) != 0)
        return false;
    g_autofree char *slashed_pattern = g_strdelimit(g_strdup(pattern), ".", '/');
    g_autofree char *slashed_name = g_strdelimit(g_strdup(name), ".", '/');
    return !fnmatch(slashed_pattern, slashed_name, FNM_PATHNAME);
}

static struct error *expand(const struct definitions *definitions, unsigned kinds,
                            struct names *names)
{
    SCOPED(names) struct names patterns = *names;
    *names = (struct names){ 0 };
    FOR_EACH_NAME (pattern, names_of(patterns)) {
        bool is_known = definitions_find(definitions, kinds, pattern);
        if (is_known)
            names_add_once(names, pattern);
        bool has_star = strchr(pattern, '*');
        for (guint i = 0; has_star && i < definitions->listed->len; i++) {
            const struct definition *candidate = definitions->listed->pdata[i];
            if (candidate->kind & kinds && matches(pattern, candidate->name)) {
                names_add_once(names, candidate->name);
                is_known = true;
            }
        }
        if (!is_known)
            return definitions_unknown(definitions, kinds, pattern);
    }
    return NULL;
}

char *headline_next_name(const char *text, const char **start, const char **end)
{
    *start = text ? strchr(text, '{') : NULL;
    const char *close = *start ? strchr(*start, '}') : NULL;
    if (!close)
        return NULL;
    *end = close + 1;
    return g_ascii_strdown(*start + 1, close - *start - 1);
}

static struct error *expand_sections(const struct definitions *definitions, GArray *sections)
{
    for (guint i = 0; i < sections->len; i++) {
        struct section *section = &g_array_index(sections, struct section, i);
        TRY(expand(definitions, DEFINITION_FIGURE, &section->names));
        if (!names_count(section->names))
            return error_create("list quantities or metrics after the =", "'%s' lists nothing",
                                section->title);
    }
    return NULL;
}

static struct error *resolve_measurement(const struct definitions *definitions,
                                         struct definition *measurement)
{
    if (!measurement->sections->len)
        return error_create("add a line such as: show Totals = instructions loads",
                            "measurement '%s' shows nothing", measurement->name);
    if (measurement->sections->len > MAX_SECTIONS)
        return error_create("split it", "measurement '%s' shows over %d groups", measurement->name,
                            MAX_SECTIONS);
    TRY(expand(definitions, DEFINITION_QUANTITY, &measurement->required));
    TRY(expand(definitions, DEFINITION_FIGURE, &measurement->columns));
    TRY(expand_sections(definitions, measurement->sections));
    TRY(expand_sections(definitions, measurement->tables));
    TRY(expand_sections(definitions, measurement->next_steps));
    for (const char *start, *rest = measurement->headline;;) {
        g_autofree char *name = headline_next_name(rest, &start, &rest);
        if (!name)
            return NULL;
        if (!definitions_find(definitions, DEFINITION_FIGURE, name))
            return definitions_unknown(definitions, DEFINITION_FIGURE, name);
    }
}

struct error *definition_expand(const struct definitions *definitions,
                                struct definition *definition)
{
    struct error *error = NULL;
    if (definition->kind == DEFINITION_MEASUREMENT)
        error = resolve_measurement(definitions, definition);
    else if (definition->kind == DEFINITION_SET)
        error = expand(definitions, DEFINITION_FIGURE, &definition->columns)
                    ?: expand(definitions, DEFINITION_QUANTITY, &definition->required);
    return error_at(definition->file, definition->line, error);
}

struct error *definitions_resolve(struct definitions *definitions, const char *const *paths)
{
    TRY(add_personal_files(definitions));
    FOR_EACH_NAME (path, paths)
        TRY(add_file(definitions, path));
    if (definitions->listed->len > MAX_DEFINITIONS)
        return error_create("remove some", "there are over %d definitions", MAX_DEFINITIONS);

    /* A user's definition can break a built-in one, and that is to be an error at once. */
    if (definitions->user_files->len)
        definitions_all(definitions);

    SCOPED(calculator) struct calculator *calculator = calculator_create();
    for (guint i = 0; i < definitions->listed->len; i++) {
        struct definition *it = definitions->listed->pdata[i];
        /* Tests check the built-in formulas, so that every run need not. */
        SCOPED(formula) struct formula *formula = NULL;
        if (it->kind == DEFINITION_METRIC && !it->is_built_in)
            TRY(formula_compile(calculator, definitions, it, &formula));
        if (!it->unread)
            TRY(definition_expand(definitions, it));
    }
    definitions->is_resolved = true;
    for (guint i = 0; i < definitions->user_rules->len; i++)
        TRY(rule_verify(calculator, definitions,
                        &g_array_index(definitions->user_rules, struct rule, i)));
    return NULL;
}

static void list_sections(const GArray *sections, struct names *names)
{
    for (guint i = 0; i < sections->len; i++) {
        FOR_EACH_NAME (name, names_of(g_array_index(sections, struct section, i).names))
            names_add_once(names, name);
    }
}

void measurement_list_figures(const struct definitions *definitions,
                              const struct definition *measurement, struct names *names)
{
    FOR_EACH_NAME (name, names_of(measurement->columns))
        names_add_once(names, name);
    FOR_EACH_NAME (name, names_of(measurement->required))
        names_add_once(names, name);
    list_sections(measurement->sections, names);
    list_sections(measurement->tables, names);
    list_sections(measurement->next_steps, names);
    for (const char *start, *rest = measurement->headline;;) {
        g_autofree char *name = headline_next_name(rest, &start, &rest);
        if (!name)
            break;
        names_add_once(names, definitions_find(definitions, DEFINITION_FIGURE, name)->name);
    }
    for (unsigned i = 0; i < names_count(*names); i++) {
        const struct definition *metric =
            definitions_find(definitions, DEFINITION_METRIC, names_of(*names)[i]);
        if (metric)
            formula_list_inputs(definitions, metric, names);
    }
}
