#include "plan/rules.h"

#include "base/embedded.h"
#include "base/numeral.h"
#include "base/suggest.h"

#include <string.h>

enum {
    DEFAULT_LIMIT = 3,
    MAX_LIMIT = 1000,
    MAX_RULES = 1024
};

static const struct {
    const char *section, *folder;
} families[RULE_FAMILY_COUNT] = {
    [RULES_CHECK] = { "check", "checks/" },
    [RULES_ADVICE] = { "advice", "advice/" },
};

#define DESCRIBE_FACT(identifier, name, is_text) { name, is_text },
static const struct {
    const char *name;
    bool is_text;
} facts[] = { RULE_FACTS(DESCRIBE_FACT) };

enum fact fact_find(const char *word, bool is_text, const char **argument)
{
    for (enum fact fact = 0; fact < FACT_NONE; fact++) {
        const char *name = facts[fact].name;
        if (*name != *word || facts[fact].is_text != is_text || !g_str_has_prefix(word, name))
            continue;
        size_t length = strlen(name);
        if ((name[length - 1] == '.') != (word[length] != '\0'))
            continue;
        if (argument)
            *argument = word + length;
        return fact;
    }
    return FACT_NONE;
}

static bool is_numeric_fact(const char *word)
{
    return fact_find(word, false, NULL) != FACT_NONE;
}

struct definition rule_formula(const struct rule *rule, const char *text)
{
    return (struct definition){ .kind = DEFINITION_METRIC,
                                .name = rule->name,
                                .file = rule->file,
                                .line = rule->line,
                                .formula = text,
                                .is_variable = is_numeric_fact };
}

char *rule_id(const struct rule *rule)
{
    return g_strndup(rule->name, strcspn(rule->name, "."));
}

static struct error *read_limit(const char *value, unsigned *ret)
{
    guint64 limit;
    if (!g_ascii_string_to_unsigned(value, 10, 1, MAX_LIMIT, &limit, NULL))
        return error_create("give a whole number from 1 to 1000", "the limit cannot be '%s'",
                            value);
    *ret = limit;
    return NULL;
}

static struct error *apply_entry(struct rule *rule, const struct ini_entry *entry)
{
    static const char *const severities[] = { "note", "warning", "error", NULL };
    static const char *const bounds[] = { "cpu", "functions", "wall", NULL };
    const struct {
        const char *name, **text;
        bool is_of_advice;
    } keys[] = {
        { "each", &rule->each },
        { "when", &rule->when },
        { "gain", &rule->gain },
        { "text", &rule->text },
        { "next", &rule->next },
        { "severity" },
        { "limit" },
        { "title", &rule->title, true },
        { "change", &rule->change, true },
        { "expect", &rule->expect, true },
        { "weight", &rule->weight, true },
        { "minus", &rule->minus, true },
        { "callees", &rule->callees, true },
        { "needs", &rule->needs, true },
        { "bound", NULL, true },
        { "least", NULL, true },
    };
    const char *names[G_N_ELEMENTS(keys) + 1] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        names[i] = keys[i].is_of_advice && rule->family != RULES_ADVICE ? NULL : keys[i].name;
    unsigned key;
    TRY(choice_find("key", entry->key, names, &key));
    if (keys[key].text) {
        *keys[key].text = *entry->value || !keys[key].is_of_advice ? entry->value : NULL;
        return NULL;
    }
    if (g_str_equal(names[key], "severity"))
        return choice_find("severity", entry->value, severities, &rule->severity);
    if (g_str_equal(names[key], "bound"))
        return choice_find("bound", entry->value, bounds, &rule->bound);
    if (g_str_equal(names[key], "limit"))
        return read_limit(entry->value, &rule->limit);
    return numeral_read_percent(entry->value, &rule->least)
               ? NULL
               : error_create("give a percentage from 0 to 100", "'least' cannot be '%s'",
                              entry->value);
}

static void put(GArray *rules, const struct rule *rule)
{
    guint i = 0;
    for (; i < rules->len; i++) {
        const struct rule *other = &g_array_index(rules, struct rule, i);
        if (other->family == rule->family && other->name == rule->name)
            break;
    }
    g_array_set_size(rules, MAX(rules->len, i + 1));
    g_array_index(rules, struct rule, i) = *rule;
}

static struct error *check_whole(const GArray *rules, const struct rule *rule)
{
    const char *name = rule->name;
    if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "._-")])
        return error_create("use letters, digits and dashes, as in [check low-ipc]",
                            "a rule needs one plain name");
    if (!rule->when || !rule->text)
        return error_create("give it lines such as 'when = loads > stores' and 'text = ...'",
                            "rule '%s' has no '%s'", name, rule->when ? "text" : "when");
    if (!rule->callees != (g_ascii_strcasecmp(rule->each, "caller") != 0) ||
        (rule->callees && !rule->weight))
        return error_create("give it 'each = caller', 'callees = malloc' and 'weight = time.cpu'",
                            "rule '%s' has only some of what rows by caller need", name);
    if (rule->least > 0 && !rule->gain)
        return error_create("give it a 'gain' in seconds", "rule '%s' has 'least' but no gain",
                            name);
    return rules->len < MAX_RULES
               ? NULL
               : error_create("remove some", "there are over %d rules", MAX_RULES);
}

struct error *rules_add_section(GArray *rules, const char *file, const struct ini_section *section,
                                bool *ret)
{
    g_autofree char *title = g_strstrip(g_ascii_strdown(section->title, -1));
    size_t length = strcspn(title, " \t");
    struct rule rule = { .file = file,
                         .line = section->line,
                         .each = "total",
                         .severity = SEVERITY_WARNING,
                         .limit = DEFAULT_LIMIT };
    while (rule.family < RULE_FAMILY_COUNT &&
           (strlen(families[rule.family].section) != length ||
            !g_str_has_prefix(title, families[rule.family].section)))
        rule.family++;
    *ret = rule.family < RULE_FAMILY_COUNT;
    if (!*ret)
        return NULL;
    rule.name = g_intern_string(g_strchug(title + length));
    for (guint i = 0; i < section->entries->len; i++) {
        const struct ini_entry *entry = &g_array_index(section->entries, struct ini_entry, i);
        TRY(error_at(file, entry->line, apply_entry(&rule, entry)));
    }
    TRY(error_at(file, section->line, check_whole(rules, &rule)));
    put(rules, &rule);
    return NULL;
}

struct error *rules_load(struct definitions *definitions, enum rule_family family, bool built_in,
                         GArray **ret)
{
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(struct rule));
    for (const struct embedded_file *file = embedded_files; built_in && file->name; file++) {
        if (!g_str_has_prefix(file->name, families[family].folder))
            continue;
        g_autoptr(GArray) sections = NULL;
        TRY(ini_file_parse(file->name, file->bytes, definitions->strings, &sections));
        for (guint i = 0; i < sections->len; i++)
            TRY(rules_add_section(rules, file->name,
                                  &g_array_index(sections, struct ini_section, i), &(bool){ 0 }));
    }
    for (guint i = 0; i < definitions->user_rules->len; i++) {
        const struct rule *rule = &g_array_index(definitions->user_rules, struct rule, i);
        if (rule->family == family)
            put(rules, rule);
    }
    *ret = g_steal_pointer(&rules);
    return NULL;
}

GPtrArray *rule_list_formulas(const struct rule *rule)
{
    GPtrArray *formulas = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_NAME (formula, ((const char *[]){ rule->when, rule->gain, NULL }))
        g_ptr_array_add(formulas, g_strdup(formula));
    FOR_EACH_NAME (template, ((const char *[]){ rule->text, rule->next ?: "", rule->change ?: "",
                                                rule->expect, NULL })) {
        for (const char *start, *rest = template;;) {
            g_autofree char *inside = headline_next_name(rest, &start, &rest);
            if (!inside)
                break;
            if (fact_find(inside, true, NULL) == FACT_NONE)
                g_ptr_array_add(formulas, g_steal_pointer(&inside));
        }
    }
    return formulas;
}

static struct error *verify_formula(struct calculator *calculator,
                                    const struct definitions *definitions, const struct rule *rule,
                                    const char *text)
{
    struct definition definition = rule_formula(rule, text);
    SCOPED(formula) struct formula *formula = NULL;
    TRY(formula_compile(calculator, definitions, &definition, &formula));
    FOR_EACH_NAME (input, names_of(formula->inputs)) {
        const char *name = NULL;
        enum fact fact = fact_find(input, false, &name);
        if ((fact == FACT_TOTAL || fact == FACT_RUNNING || fact == FACT_EVENT_GIVES) &&
            !definitions_find(definitions, DEFINITION_QUANTITY, name))
            return error_at(rule->file, rule->line,
                            definitions_unknown(definitions, DEFINITION_QUANTITY, name));
    }
    return NULL;
}

struct error *rule_verify(struct calculator *calculator, const struct definitions *definitions,
                          const struct rule *rule)
{
    g_autoptr(GPtrArray) formulas = rule_list_formulas(rule);
    for (guint i = 0; i < formulas->len; i++)
        TRY(verify_formula(calculator, definitions, rule, formulas->pdata[i]));
    g_autofree char *both = g_strjoin(" ", rule->weight ?: "", rule->minus, NULL);
    g_autofree char *weights = g_ascii_strdown(both, -1);
    g_auto(GStrv) names = g_strsplit_set(weights, " \t,", -1);
    for (char **name = names; *name; name++) {
        if (**name && !definitions_find(definitions, DEFINITION_QUANTITY, *name))
            return error_at(rule->file, rule->line,
                            definitions_unknown(definitions, DEFINITION_QUANTITY, *name));
    }
    return NULL;
}
