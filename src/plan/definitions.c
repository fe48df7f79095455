#include "plan/definitions.h"

#include "base/embedded.h"
#include "base/ini_file.h"
#include "base/suggest.h"
#include "isa/quantities.h"
#include "plan/rules.h"

#include <string.h>

enum key_type {
    KEY_TEXT,
    KEY_NAMES,
    KEY_TRAITS,
    KEY_SHOW,
    KEY_PARTS,
    KEY_TABLE,
    KEY_LINE,
    KEY_NEXT,
    KEY_NUMBER,
};

#define FIELD(name) offsetof(struct definition, name)
static const struct key {
    const char *name;
    unsigned kinds;
    enum key_type type;
    size_t offset;
} keys[] = {
    { "summary", DEFINITION_ANY, KEY_TEXT, FIELD(summary) },
    { "details", DEFINITION_ANY, KEY_TEXT, FIELD(details) },
    { "unit", DEFINITION_FIGURE, KEY_TEXT, FIELD(unit) },
    { "heading", DEFINITION_FIGURE, KEY_TEXT, FIELD(heading) },
    { "traits", DEFINITION_FIGURE, KEY_TRAITS, FIELD(traits) },
    { "from", DEFINITION_QUANTITY, KEY_NAMES, FIELD(from) },
    { "formula", DEFINITION_METRIC, KEY_TEXT, FIELD(formula) },
    { "headline", DEFINITION_MEASUREMENT, KEY_TEXT, FIELD(headline) },
    { "example", DEFINITION_MEASUREMENT, KEY_TEXT, FIELD(example) },
    { "by", DEFINITION_MEASUREMENT, KEY_TEXT, FIELD(by) },
    { "aliases", DEFINITION_MEASUREMENT | DEFINITION_SET, KEY_NAMES, FIELD(aliases) },
    { "requires", DEFINITION_MEASUREMENT | DEFINITION_SET, KEY_NAMES, FIELD(required) },
    { "columns", DEFINITION_MEASUREMENT | DEFINITION_SET, KEY_NAMES, FIELD(columns) },
    { "show", DEFINITION_MEASUREMENT, KEY_SHOW },
    { "parts", DEFINITION_MEASUREMENT, KEY_PARTS },
    { "table", DEFINITION_MEASUREMENT, KEY_TABLE },
    { "line", DEFINITION_MEASUREMENT, KEY_LINE },
    { "next", DEFINITION_MEASUREMENT, KEY_NEXT },
    { "rows", DEFINITION_MEASUREMENT, KEY_NUMBER, FIELD(row_limit) },
};

static const char *const kind_names[] = { "quantity", "metric", "measurement", "set", NULL };

const char *definition_kind_name(enum definition_kind kind)
{
    return kind_names[__builtin_ctz(kind)];
}

static void clear_section(void *section)
{
    release_names(&((struct section *)section)->names);
}

static GArray *create_sections(void)
{
    GArray *sections = g_array_new(false, false, sizeof(struct section));
    g_array_set_clear_func(sections, clear_section);
    return sections;
}

static void clear_definition(struct definition *definition)
{
    release_names(&definition->from);
    release_names(&definition->aliases);
    release_names(&definition->required);
    release_names(&definition->columns);
    g_clear_pointer(&definition->sections, g_array_unref);
    g_clear_pointer(&definition->tables, g_array_unref);
    g_clear_pointer(&definition->next_steps, g_array_unref);
}

static void free_definition(void *definition)
{
    clear_definition(definition);
    g_free(definition);
}

/* A quantity that is defined again is amended; anything else is replaced. */
static struct definition *define(struct definitions *definitions, enum definition_kind kind,
                                 const char *name)
{
    GHashTable *table = kind == DEFINITION_MEASUREMENT ? definitions->measurements
                        : kind == DEFINITION_SET       ? definitions->sets
                                                       : definitions->figures;
    struct definition *definition = g_hash_table_lookup(table, name);
    if (definition && kind == DEFINITION_QUANTITY && definition->kind == kind)
        return definition;
    if (!definition) {
        definition = g_new0(struct definition, 1);
        g_ptr_array_add(definitions->listed, definition);
        g_hash_table_insert(table, (void *)name, definition);
    }
    clear_definition(definition);
    *definition = (struct definition){ .kind = kind, .name = name, .summary = "" };
    if (kind == DEFINITION_MEASUREMENT) {
        definition->sections = create_sections();
        definition->tables = create_sections();
        definition->next_steps = create_sections();
    }
    return definition;
}

static const char *keep_lower_case(struct definitions *definitions, const char *text, size_t length)
{
    char *copy = g_string_chunk_insert_len(definitions->strings, text, (gssize)length);
    for (char *letter = copy; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    return copy;
}

/* Returns the first word of *text in lower case, or NULL, and moves past it. */
static const char *take_word(struct definitions *definitions, const char **text)
{
    static const char separators[] = " \t,;";
    const char *word = *text + strspn(*text, separators);
    size_t length = strcspn(word, separators);
    *text = word + length + strspn(word + length, separators);
    return length ? keep_lower_case(definitions, word, length) : NULL;
}

static struct names split_names(struct definitions *definitions, const char *text)
{
    struct names names = { 0 };
    for (const char *name; (name = take_word(definitions, &text));)
        names_add(&names, name);
    return names;
}

static struct error *read_traits(struct definitions *definitions, const char *text, unsigned *ret)
{
    static const char *const names[] = { "constant", "additive", "upper_bound", "level",
                                         "flag",     "urgent",   NULL };
    *ret = 0;
    for (const char *word; (word = take_word(definitions, &text));) {
        unsigned bit;
        TRY(choice_find("trait", word, names, &bit));
        *ret |= 1U << bit;
    }
    return NULL;
}

static struct error *read_number(const struct ini_entry *entry, unsigned *ret)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(entry->value, 10, 1, G_MAXINT, &number, NULL))
        return error_create("give a whole number above 0", "%s cannot be '%s'", entry->key,
                            entry->value);
    *ret = number;
    return NULL;
}

static void list_placeholders(struct definitions *definitions, const char *text,
                              struct names *names)
{
    for (const char *start;;) {
        g_autofree char *name = headline_next_name(text, &start, &text);
        if (!name)
            return;
        names_add(names, g_string_chunk_insert(definitions->strings, name));
    }
}

static struct error *apply_entry(struct definitions *definitions, struct definition *definition,
                                 const struct ini_entry *entry)
{
    const char *title = entry->key, *word = take_word(definitions, &title) ?: "";
    for (const struct key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        if (!(key->kinds & definition->kind) || !g_str_equal(key->name, word) ||
            (*title && key->offset))
            continue;
        void *field = (char *)definition + key->offset;
        if (key->type == KEY_TEXT) {
            *(const char **)field = entry->value;
        } else if (key->type == KEY_NAMES) {
            release_names(field);
            *(struct names *)field = split_names(definitions, entry->value);
        } else if (key->type == KEY_TRAITS) {
            return read_traits(definitions, entry->value, field);
        } else if (key->type == KEY_NUMBER) {
            return read_number(entry, field);
        } else if (key->type == KEY_LINE || key->type == KEY_NEXT) {
            struct section section = { title, .text = entry->value };
            if (key->type == KEY_NEXT)
                names_add(&section.names, keep_lower_case(definitions, title, strlen(title)));
            list_placeholders(definitions, entry->value, &section.names);
            g_array_append_val(
                key->type == KEY_NEXT ? definition->next_steps : definition->sections, section);
        } else {
            struct section section = { title, split_names(definitions, entry->value),
                                       key->type == KEY_PARTS };
            g_array_append_val(key->type == KEY_TABLE ? definition->tables : definition->sections,
                               section);
        }
        return NULL;
    }
    SCOPED(names) struct names known = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i].kinds & definition->kind)
            names_add(&known, keys[i].name);
    }
    return error_unknown("key", entry->key, names_of(known), NULL);
}

static struct error *begin_definition(struct definitions *definitions, const char *title,
                                      struct definition **ret)
{
    const char *kind = take_word(definitions, &title) ?: "", *name = take_word(definitions, &title);
    for (unsigned i = 0; kind_names[i]; i++) {
        if (!g_str_equal(kind, kind_names[i]))
            continue;
        if (!name || *title || !g_ascii_isalpha(*name) ||
            name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "._-")])
            return error_create("use letters, digits, dots and underscores, as in [metric my.rate]",
                                "a %s needs one plain name", kind);
        *ret = define(definitions, 1 << i, name);
        return NULL;
    }
    return error_unknown("kind of section", kind, kind_names, NULL);
}

static struct error *read_entries(struct definitions *definitions, struct definition *definition)
{
    const GArray *entries = ini_section_entries(g_steal_pointer(&definition->unread));
    for (guint i = 0; i < entries->len; i++) {
        const struct ini_entry *entry = &g_array_index(entries, struct ini_entry, i);
        TRY(error_at(definition->file, entry->line, apply_entry(definitions, definition, entry)));
    }
    return NULL;
}

/* Reads a built-in definition on first use. A fault is fatal: tests read them all. */
static const struct definition *complete(const struct definitions *definitions,
                                         struct definition *definition)
{
    if (!definition->unread)
        return definition;
    struct error *error = read_entries((struct definitions *)definitions, definition);
    if (!error && definitions->is_resolved)
        error = definition_expand(definitions, definition);
    if (error)
        g_error("%s", error->cause);
    return definition;
}

static struct error *add_sections(struct definitions *definitions, const char *file,
                                  const GArray *sections, bool is_built_in)
{
    for (guint i = 0; i < sections->len; i++) {
        const struct ini_section *section = &g_array_index(sections, struct ini_section, i);
        bool is_rule = false;
        if (!is_built_in)
            TRY(rules_add_section(definitions->user_rules, file, section, &is_rule));
        if (is_rule)
            continue;
        struct definition *definition = NULL;
        TRY(error_at(file, section->line,
                     begin_definition(definitions, section->title, &definition)));
        complete(definitions, definition); /* if it is being amended */
        definition->file = file;
        definition->line = section->line;
        definition->is_built_in = is_built_in;
        definition->unread = section;
        if (!is_built_in)
            TRY(read_entries(definitions, definition));
    }
    return NULL;
}

/* The classifier's list is the one account of what it counts. */
static void define_instruction_quantities(struct definitions *definitions)
{
#define DESCRIBE(identifier, name, meaning) { name, meaning },
    static const char *const described[][2] = { ISA_QUANTITIES(DESCRIBE) };
    for (size_t i = 0; i < G_N_ELEMENTS(described); i++) {
        struct definition *quantity = define(definitions, DEFINITION_QUANTITY, described[i][0]);
        quantity->summary = described[i][1];
        quantity->is_built_in = true;
        names_add(&quantity->from, "engine");
    }
}

struct error *definitions_create(struct definitions **ret)
{
    SCOPED(definitions) struct definitions *definitions = g_new(struct definitions, 1);
    *definitions = (struct definitions){
        .listed = g_ptr_array_new_with_free_func(free_definition),
        .outlines = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .figures = g_hash_table_new(g_str_hash, g_str_equal),
        .measurements = g_hash_table_new(g_str_hash, g_str_equal),
        .sets = g_hash_table_new(g_str_hash, g_str_equal),
        .user_rules = g_array_new(false, false, sizeof(struct rule)),
        .user_files = g_array_new(false, false, sizeof(struct definition_file)),
        .strings = g_string_chunk_new(1 << 14),
    };
    define_instruction_quantities(definitions);
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (g_str_has_prefix(file->name, "quantities/") ||
            g_str_has_prefix(file->name, "metrics/") || g_str_has_prefix(file->name, "sets/") ||
            g_str_has_prefix(file->name, "measurements/")) {
            GArray *outline = ini_file_outline(file->name, file->bytes, definitions->strings);
            g_ptr_array_add(definitions->outlines, outline);
            TRY(add_sections(definitions, file->name, outline, true));
        }
    }
    *ret = g_steal_pointer(&definitions);
    return NULL;
}

void definitions_destroy(struct definitions *definitions)
{
    if (!definitions)
        return;
    g_ptr_array_unref(definitions->listed);
    g_ptr_array_unref(definitions->outlines);
    g_hash_table_destroy(definitions->figures);
    g_hash_table_destroy(definitions->measurements);
    g_hash_table_destroy(definitions->sets);
    g_array_unref(definitions->user_rules);
    g_array_unref(definitions->user_files);
    g_string_chunk_free(definitions->strings);
    g_free(definitions);
}

struct error *definitions_add_text(struct definitions *definitions, const char *name,
                                   const char *text)
{
    struct definition_file file = { g_string_chunk_insert(definitions->strings, name),
                                    g_string_chunk_insert(definitions->strings, text) };
    g_array_append_val(definitions->user_files, file);
    g_autoptr(GArray) sections = NULL;
    TRY(ini_file_parse(file.name, file.text, definitions->strings, &sections));
    return add_sections(definitions, file.name, sections, false);
}

const struct definition *definitions_find(const struct definitions *definitions, unsigned kinds,
                                          const char *name)
{
    struct definition *found = g_hash_table_lookup(definitions->measurements, name);
    if (!found || !(found->kind & kinds))
        found = g_hash_table_lookup(definitions->figures, name);
    if (!found || !(found->kind & kinds))
        found = g_hash_table_lookup(definitions->sets, name);
    if (found && found->kind & kinds)
        return complete(definitions, found);
    for (guint i = 0; kinds & ~DEFINITION_FIGURE && i < definitions->listed->len; i++) {
        found = definitions->listed->pdata[i];
        if (found->kind & kinds &&
            g_strv_contains(names_of(complete(definitions, found)->aliases), name))
            return found;
    }
    return NULL;
}

const GPtrArray *definitions_all(const struct definitions *definitions)
{
    for (guint i = 0; i < definitions->listed->len; i++)
        complete(definitions, definitions->listed->pdata[i]);
    return definitions->listed;
}

void definitions_list(const struct definitions *definitions, unsigned kinds, struct names *names)
{
    for (guint i = 0; i < definitions->listed->len; i++) {
        const struct definition *definition = definitions->listed->pdata[i];
        if (definition->kind & kinds)
            names_add(names, definition->name);
    }
}

bool quantity_is_level(const void *definitions, const char *name)
{
    const struct definition *quantity = definitions_find(definitions, DEFINITION_QUANTITY, name);
    return quantity && quantity->traits & (TRAIT_LEVEL | TRAIT_CONSTANT) &&
           !g_str_equal(name, "cycles.timed");
}
