#include "base/ini_file.h"

#include <ini.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    MAX_LINE = 4096,
    MAX_KEY = 48, /* inih silently cuts longer keys and section titles */
    MAX_VALUE = 1 << 16,
};

struct parser {
    const char *rest;
    int line;
    size_t key_indent; /* SIZE_MAX before a section's first key */
    bool continues, starts_section;
    int section_line;
    GStringChunk *strings;
    GArray *sections;
    GString *value; /* of the last entry, while lines continue it */
    struct ini_entry *continued;
    const char *fault;
};

/* inih takes any indented line for a continuation, so the indentation of a key is removed here. */
static char *read_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    if (!*parser->rest || parser->fault)
        return NULL;
    parser->line++;
    const char *line = parser->rest;
    size_t length = strcspn(line, "\r\n"), indent = strspn(line, " \t");
    parser->rest += length + (g_str_has_prefix(line + length, "\r\n") ? 2 : line[length] != '\0');
    if (length + 2 >= (size_t)size) {
        parser->fault = "the line is too long";
        return NULL;
    }
    parser->continues = indent > parser->key_indent && line[indent] != '[';
    if (line[indent] == '[') {
        parser->starts_section = true;
        parser->section_line = parser->line;
        parser->key_indent = SIZE_MAX;
    } else if (!parser->continues && indent < length && !strchr("#;", line[indent])) {
        parser->key_indent = indent;
    }
    *buffer = ' ';
    memcpy(mempcpy(buffer + parser->continues, line + indent, length - indent), "\n", 2);
    return buffer;
}

static void end_value(struct parser *parser)
{
    if (parser->continued)
        parser->continued->value =
            g_string_chunk_insert(parser->strings, g_strchug(parser->value->str));
    parser->continued = NULL;
}

static const char *add_entry(struct parser *parser, const char *title, const char *key,
                             const char *value)
{
    if (!*title)
        return "a key stands before the first [section]";
    if (strlen(title) > MAX_KEY || strlen(key) > MAX_KEY)
        return "a key or section title is longer than 48 characters";
    if (parser->starts_section || !parser->sections->len) {
        struct ini_section section = { g_string_chunk_insert(parser->strings, title),
                                       parser->section_line,
                                       g_array_new(false, false, sizeof(struct ini_entry)) };
        g_array_append_val(parser->sections, section);
        parser->starts_section = false;
    }
    GArray *entries =
        g_array_index(parser->sections, struct ini_section, parser->sections->len - 1).entries;
    if (parser->continues && entries->len) {
        if (!parser->continued) {
            parser->continued = &g_array_index(entries, struct ini_entry, entries->len - 1);
            g_string_assign(parser->value, parser->continued->value);
        }
        g_string_append(g_string_append_c(parser->value, ' '), value);
        return parser->value->len > MAX_VALUE ? "the value is longer than 64 KiB" : NULL;
    }
    end_value(parser);
    struct ini_entry entry = { g_string_chunk_insert(parser->strings, key),
                               g_string_chunk_insert(parser->strings, value), parser->line };
    g_array_append_val(entries, entry);
    return NULL;
}

static char *without_quotes(const char *value)
{
    bool is_quoted =
        *value && strchr("\"'", *value) && strchr(value + 1, *value) == value + strlen(value) - 1;
    return is_quoted ? g_strndup(value + 1, strlen(value) - 2) : g_strdup(value);
}

static int handle_entry(void *context, const char *title, const char *key, const char *value)
{
    struct parser *parser = context;
    g_autofree char *bare = without_quotes(value);
    parser->fault = add_entry(parser, title, key, bare);
    return !parser->fault;
}

static void clear_section(void *section)
{
    g_clear_pointer(&((struct ini_section *)section)->entries, g_array_unref);
}

static GArray *create_sections(void)
{
    GArray *sections = g_array_new(false, false, sizeof(struct ini_section));
    g_array_set_clear_func(sections, clear_section);
    return sections;
}

static struct error *parse(const char *name, const char *text, int first_line,
                           GStringChunk *strings, GArray **ret)
{
    g_autoptr(GArray) sections = create_sections();
    g_autoptr(GString) value = g_string_new(NULL);
    struct parser parser = { .rest = text,
                             .line = first_line - 1,
                             .key_indent = SIZE_MAX,
                             .strings = strings,
                             .sections = sections,
                             .value = value };
    ini_max_line = MAX_LINE;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = ";#";
    if (ini_parse_stream(read_line, &parser, handle_entry, &parser) || parser.fault)
        return error_create("see docs/definitions.md for the format", "%s, line %d: %s", name,
                            parser.line,
                            parser.fault ?: "expected [section], key = value, or a # comment");
    end_value(&parser);
    *ret = g_steal_pointer(&sections);
    return NULL;
}

struct error *ini_file_parse(const char *name, const char *text, GStringChunk *strings,
                             GArray **ret)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autoptr(GString) plain =
        g_string_new(text + (g_str_has_prefix(text, byte_order_mark) ? 3 : 0));
    g_string_replace(plain, "\u00a0", " ", 0); /* as in text that was copied from a web page */
    return parse(name, plain->str, 1, strings, ret);
}

GArray *ini_file_outline(const char *name, const char *text, GStringChunk *strings)
{
    GArray *sections = create_sections();
    for (int line = 1; *text; line++) {
        const char *end = strchrnul(text, '\n');
        end += *end != '\0';
        if (*text == '[') {
            const char *title =
                g_string_chunk_insert_len(strings, text + 1, strchrnul(text, ']') - text - 1);
            struct ini_section section = { title, line, NULL, name, text, 0, strings };
            g_array_append_val(sections, section);
        }
        if (sections->len)
            g_array_index(sections, struct ini_section, sections->len - 1).size += end - text;
        text = end;
    }
    return sections;
}

const GArray *ini_section_entries(const struct ini_section *section)
{
    if (section->entries)
        return section->entries;
    g_autofree char *text = g_strndup(section->text, section->size);
    g_autoptr(GArray) parsed = NULL;
    struct error *error = parse(section->file, text, section->line, section->strings, &parsed);
    if (error)
        g_error("%s", error->cause);
    if (parsed->len != 1)
        g_error("%s, line %d: no keys, or an indented title", section->file, section->line);
    GArray *entries = g_array_ref(g_array_index(parsed, struct ini_section, 0).entries);
    ((struct ini_section *)section)->entries = entries;
    return entries;
}
