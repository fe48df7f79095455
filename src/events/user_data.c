#include "events/user_data.h"

#include "base/suggest.h"
#include "events/core.h"
#include "events/expression.h"
#include "events/table.h"
#include "events/vendor_file.h"

enum {
    MAX_COUNTERS = 32
};

static const struct kind {
    const char *name;
    const char *keys; /* NULL if the keys are names of the user's choice */
    bool is_of_family;
} kinds[] = {
    { "family", "title extends with aliases ids brands vendor source file libpfm counters "
                "counters_without_smt fixed width smt constraints exclusive latency_leader" },
    { "hybrid", "aliases ids brands cores" },
    { "erratum", "effect direction source confirmed smt families events" },
    { "events", NULL, true },
    { "names", NULL, true },
    { "quantities", NULL, true },
    { "presets" },
    { "descriptions", NULL, true },
};

static const char *tidy_words(struct catalogue *catalogue, const char *text)
{
    g_auto(GStrv) words = split_words(text);
    g_autofree char *joined = g_strjoinv(" ", words);
    return catalogue_text(catalogue, joined);
}

/* For a key that takes one of a few words. */
static struct error *check_choice(const struct ini_entry *entry, const char *key,
                                  const char *choices)
{
    if (!g_str_equal(entry->key, key) || any_word_matches(choices, entry->value))
        return NULL;
    g_auto(GStrv) words = split_words(choices);
    return error_unknown(key, entry->value, (const char *const *)words, NULL);
}

static struct error *prepare_family_entry(struct catalogue *catalogue, const char *path,
                                          struct ini_entry *entry)
{
    uint64_t number;
    if ((g_str_has_prefix(entry->key, "counters") || g_str_equal(entry->key, "width")) &&
        (!read_number(entry->value, 10, &number) || number > MAX_COUNTERS))
        return error_create("give a number up to 32", "%s cannot be '%s'", entry->key,
                            entry->value);
    TRY(check_choice(entry, "vendor", "intel amd arm"));
    TRY(check_choice(entry, "smt", "yes no"));
    TRY(check_choice(entry, "confirmed", "yes no"));
    TRY(check_choice(entry, "direction", "over under either sampling unknown"));
    g_autoptr(GError) failure = NULL;
    if (g_str_equal(entry->key, "brands")) {
        g_autoptr(GRegex) regex = g_regex_new(entry->value, G_REGEX_RAW, 0, &failure);
        if (!regex)
            return error_create("brands is a regular expression", "%s", failure->message);
    }
    if (!g_str_equal(entry->key, "file"))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!g_path_is_absolute(entry->value))
        entry->value = catalogue_format(catalogue, "%s/%s", folder, entry->value);
    const struct table *table;
    return vendor_file_read(catalogue, entry->value, VENDOR_UNKNOWN, &table);
}

static struct error *prepare_entry(struct catalogue *catalogue, const char *path,
                                   const struct kind *kind, struct ini_entry *entry)
{
    if (g_str_equal(kind->name, "events"))
        return row_parse(entry->key, catalogue_text(catalogue, entry->value), &(struct row){ 0 });
    if (g_str_equal(kind->name, "quantities")) {
        g_autofree char *lower = g_ascii_strdown(entry->key, -1);
        entry->key = tidy_words(catalogue, lower);
    }
    if (g_str_equal(kind->name, "quantities") || g_str_equal(kind->name, "presets"))
        return strstr(entry->key, " note") || formula_refusal(entry->value)
                   ? NULL
                   : expression_check(catalogue, entry->value);
    if (!kind->keys)
        return NULL;
    g_auto(GStrv) keys = split_words(kind->keys);
    for (char **key = keys; *key; key++) {
        if (same_name(*key, entry->key)) {
            entry->key = catalogue_text(catalogue, *key);
            return prepare_family_entry(catalogue, path, entry);
        }
    }
    return error_unknown("key", entry->key, (const char *const *)keys, NULL);
}

static const struct kind *kind_of(const struct ini_section *section)
{
    size_t length = strcspn(section->title, " ");
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (strlen(kind->name) == length && strncmp(kind->name, section->title, length) == 0)
            return kind;
    }
    return NULL;
}

struct error *user_section_prepare(struct catalogue *catalogue, const char *path,
                                   struct ini_section *section)
{
    g_auto(GStrv) words = split_words(section->title);
    g_autofree char *first = g_ascii_strdown(words[0] ?: "", -1);
    g_autofree char *rest = g_strjoinv(" ", words + !!words[0]);
    section->title = catalogue_format(catalogue, "%s%s%s", first, *rest ? " " : "", rest);
    const struct kind *kind = kind_of(section);
    if (!kind) {
        SCOPED(names) struct names known = { 0 };
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            names_add(&known, kinds[i].name);
        return error_at(path, section->line,
                        error_unknown("kind of section", first, names_of(known), NULL));
    }
    if (!*rest && (kind->keys || kind->is_of_family))
        return error_at(path, section->line,
                        error_create("see docs/events.md", "[%s] needs a name", first));
    catalogue_remember(catalogue, section->entries, "path", catalogue_text(catalogue, path));
    for (guint i = 0; i < section->entries->len; i++) {
        struct ini_entry *entry = &g_array_index(section->entries, struct ini_entry, i);
        TRY(error_at(path, entry->line, prepare_entry(catalogue, path, kind, entry)));
    }
    return NULL;
}

static struct error *check_family(struct catalogue *catalogue, const char *name)
{
    SCOPED(names) struct names lineage = { 0 };
    return family_lineage(catalogue, name, &lineage);
}

static struct error *check_hybrid(struct catalogue *catalogue, const char *name)
{
    g_auto(GStrv) cores =
        split_words(data_value(catalogue, FAMILIES_FILE, "hybrid", name, "cores"));
    static const char remedy[] = "write up to 4 cores, as in: cores = cpu_core:goldencove";
    if (!cores[0] || g_strv_length(cores) > MAX_CORE_TYPES)
        return error_create(remedy, "the hybrid '%s' has no cores, or too many", name);
    for (char **core = cores; *core; core++) {
        if (!strchr(*core, ':'))
            return error_create(remedy, "'%s' is not PMU:FAMILY", *core);
        TRY(check_family(catalogue, strchr(*core, ':') + 1));
    }
    return NULL;
}

struct error *user_sections_check(struct catalogue *catalogue)
{
    for (guint i = 0; i < catalogue->user_sections->len; i++) {
        const struct ini_section *section =
            &g_array_index(catalogue->user_sections, struct ini_section, i);
        const struct kind *kind = kind_of(section);
        struct error *error = NULL;
        if (kind->is_of_family || g_str_equal(kind->name, "family"))
            error = check_family(catalogue, section_name(section));
        else if (g_str_equal(kind->name, "hybrid"))
            error = check_hybrid(catalogue, section_name(section));
        TRY(error_at(catalogue_recall(catalogue, section->entries, "path"), section->line, error));
    }
    return NULL;
}
