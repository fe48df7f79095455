#include "events/data.h"

#include "base/embedded.h"
#include "base/text_file.h"
#include "events/user_data.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

void *catalogue_allocate(struct catalogue *catalogue, size_t size)
{
    void *block = g_malloc0(MAX(size, 1));
    g_ptr_array_add(catalogue->blocks, block);
    return block;
}

void *catalogue_copy(struct catalogue *catalogue, const void *bytes, size_t size)
{
    void *block = catalogue_allocate(catalogue, size + sizeof(void *)); /* so lists end in NULL */
    return size ? memcpy(block, bytes, size) : block;
}

char *catalogue_text(struct catalogue *catalogue, const char *text)
{
    return text ? g_string_chunk_insert(catalogue->strings, text) : NULL;
}

char *catalogue_format(struct catalogue *catalogue, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(catalogue->blocks, text);
    return text;
}

void *catalogue_recall(struct catalogue *catalogue, const void *owner, const char *name)
{
    GHashTable *table = g_hash_table_lookup(catalogue->remembered, owner);
    return table ? g_hash_table_lookup(table, name) : NULL;
}

void *catalogue_remember(struct catalogue *catalogue, const void *owner, const char *name,
                         void *value)
{
    GHashTable *table = g_hash_table_lookup(catalogue->remembered, owner);
    if (!table) {
        table = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(catalogue->remembered, (void *)owner, table);
    }
    g_hash_table_insert(table, catalogue_text(catalogue, name), value);
    return value;
}

const char *data_built_in(const char *name)
{
    const struct embedded_file *file = embedded_files;
    while (file->name && !g_str_equal(file->name, name))
        file++;
    return file->bytes;
}

static struct error *read_user_file(struct catalogue *catalogue, const char *path, GArray *all)
{
    g_autofree char *text = NULL;
    TRY(text_file_read(path, &text));
    GArray *sections;
    TRY(ini_file_parse(path, text, catalogue->strings, &sections));
    g_ptr_array_add(catalogue->user_files, sections);
    for (guint i = 0; i < sections->len; i++)
        TRY(user_section_prepare(catalogue, path, &g_array_index(sections, struct ini_section, i)));
    g_array_append_vals(all, sections->data, sections->len);
    return NULL;
}

struct error *data_read_user_files(struct catalogue *catalogue)
{
    if (catalogue->user_sections)
        return NULL;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct ini_section));
    g_auto(GStrv) personal = text_files_personal("assay/events");
    for (char **path = personal; *path; path++)
        TRY(read_user_file(catalogue, *path, all));
    g_auto(GStrv) paths = g_strsplit(getenv("ASSAY_EVENTS") ?: "", ":", 0);
    for (char **path = paths; *path; path++)
        TRY(**path ? read_user_file(catalogue, *path, all) : NULL);
    catalogue->user_sections = g_steal_pointer(&all);
    struct error *error = user_sections_check(catalogue);
    if (error)
        g_clear_pointer(&catalogue->user_sections, g_array_unref);
    return error;
}

static GArray *built_in_sections(struct catalogue *catalogue, const char *file)
{
    GArray *sections = g_hash_table_lookup(catalogue->files, file);
    if (sections)
        return sections;
    char *name = catalogue_text(catalogue, file);
    sections = ini_file_outline(name, data_built_in(file), catalogue->strings);
    g_hash_table_insert(catalogue->files, name, sections);
    return sections;
}

GPtrArray *data_sections(struct catalogue *catalogue, const char *file, const char *kind,
                         const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    GArray *sources[] = { file ? built_in_sections(catalogue, file) : NULL,
                          catalogue->user_sections };
    size_t length = strlen(kind);
    for (size_t s = 0; s < G_N_ELEMENTS(sources); s++) {
        for (guint i = 0; sources[s] && i < sources[s]->len; i++) {
            struct ini_section *section = &g_array_index(sources[s], struct ini_section, i);
            const char *title = section->title;
            if (strncmp(title, kind, length) == 0 && (!title[length] || title[length] == ' ') &&
                (!name || same_name(title + length + !!title[length], name)))
                g_ptr_array_add(found, section);
        }
    }
    return found;
}

const char *data_value(struct catalogue *catalogue, const char *file, const char *kind,
                       const char *name, const char *key)
{
    g_autoptr(GPtrArray) sections = data_sections(catalogue, file, kind, name);
    const char *value = NULL;
    for (guint i = sections->len; i-- && !value;)
        value = section_value(sections->pdata[i], key);
    return value;
}

const char *section_name(const struct ini_section *section)
{
    const char *space = strchr(section->title, ' ');
    return space ? space + 1 : "";
}

const char *section_value(const struct ini_section *section, const char *key)
{
    const char *value = NULL;
    FOR_EACH_ENTRY (entry, section) {
        if (may_be_same_name(entry->key, key) && same_name(entry->key, key))
            value = entry->value;
    }
    return value;
}

GStrv split_words(const char *text)
{
    GStrv words = g_strsplit_set(text ?: "", " \t,", 0);
    char **kept = words;
    for (char **word = words; *word; word++) {
        if (**word)
            *kept++ = *word;
        else
            g_free(*word);
    }
    *kept = NULL;
    return words;
}

static inline char folded(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '.' || letter == ':' || letter == '-' ? '_' : letter;
}

char *fold_name(const char *name)
{
    char *copy = g_strdup(name);
    for (char *letter = copy; *letter; letter++)
        *letter = folded(*letter);
    return copy;
}

bool same_name(const char *a, const char *b)
{
    for (; folded(*a) == folded(*b); a++, b++) {
        if (!*a)
            return true;
    }
    return false;
}

bool read_number(const char *text, unsigned base, uint64_t *ret)
{
    bool is_marked = text[0] == '0' && g_ascii_tolower(text[1]) == 'x' && base != 10;
    const char *digits = text + 2 * is_marked;
    if (!g_ascii_isxdigit(*digits))
        return false;
    char *end;
    errno = 0;
    *ret = strtoull(digits, &end, is_marked ? 16 : base ?: 10);
    return !*end && !errno;
}

bool in_ranges(const char *ranges, uint64_t value)
{
    for (const char *at = ranges ?: ""; *(at += strspn(at, " \t,"));) {
        char *end;
        uint64_t low = strtoull(at, &end, 16);
        uint64_t high = *end == '-' ? strtoull(end + 1, &end, 16) : low;
        if (end == at)
            return false;
        if (value >= low && value <= high)
            return true;
        at = end;
    }
    return false;
}

bool any_word_matches(const char *patterns, const char *text)
{
    g_auto(GStrv) words = split_words(patterns);
    for (char **word = words; *word; word++) {
        if (fnmatch(*word, text, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}
