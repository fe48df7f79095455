/* Source lines and inlined functions from DWARF, a compilation unit at a time. This uses libdw
 * without libdwfl, which is the part that would ask a debuginfod server. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/binary_private.h"
#include "symbols/dwarf_file.h"
#include "symbols/line_table.h"
#include "symbols/scopes.h"

enum {
    UNITS_PER_RELEASE = 32
};

struct unit {
    Dwarf_Die root;
    struct line_table *lines; /* each is read on first use */
    const char **paths;       /* by file number: full, and interned */
    struct scopes *scopes;
};

struct line_index {
    struct dwarf_file file;
    struct line_sections sections;
    GArray *units; /* struct unit */
    struct range_table unit_ranges;
    unsigned visits;
};

static bool has_lines(const struct elf_file *file)
{
    return file && (elf_file_has_section(file, ".debug_line") ||
                    elf_file_has_section(file, ".zdebug_line"));
}

bool binary_has_own_lines(const struct binary *binary)
{
    return has_lines(binary->file);
}

bool binary_has_lines(struct binary *binary)
{
    return has_lines(binary->file) || has_lines(binary_debug_file(binary));
}

/* A unit is read once, so its pages need not stay. */
static void note_visit(struct line_index *index)
{
    if (++index->visits % UNITS_PER_RELEASE == 0)
        elf_file_release_pages(index->file.sections);
}

static struct line_index *line_index_create(struct binary *binary)
{
    struct line_index *index = g_new0(struct line_index, 1);
    index->units = g_array_new(FALSE, FALSE, sizeof(struct unit));
    const struct elf_file *file =
        has_lines(binary->file) ? binary->file : binary_debug_file(binary);
    if (has_lines(file))
        index->file = dwarf_file_open(file);

    Dwarf *dwarf = index->file.dwarf;
    if (!dwarf)
        return index;
    index->sections = line_sections_of(index->file.sections);

    /* Clang writes no .debug_aranges, so ask the units themselves. */
    struct unit unit = { 0 };
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.root, NULL) == 0;) {
        if (unit.root.addr && scope_add_ranges(&index->unit_ranges, &unit.root, index->units->len))
            g_array_append_val(index->units, unit);
        note_visit(index);
    }
    range_table_seal(&index->unit_ranges);
    return index;
}

void line_index_destroy(struct line_index *index)
{
    if (!index)
        return;
    for (guint i = 0; i < index->units->len; i++) {
        struct unit *unit = &g_array_index(index->units, struct unit, i);
        line_table_destroy(unit->lines);
        scopes_destroy(unit->scopes);
        g_free(unit->paths);
    }
    g_array_unref(index->units);
    range_table_clear(&index->unit_ranges);
    dwarf_file_close(&index->file);
    g_free(index);
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &otherwise);
    return otherwise;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct unit *find_unit(struct binary *binary, uint64_t address, uint64_t *limit)
{
    struct line_index *index = binary->lines = binary->lines ?: line_index_create(binary);
    const struct range *range = range_table_find(&index->unit_ranges, address, limit);
    struct unit *unit = range ? &g_array_index(index->units, struct unit, range->item) : NULL;
    if (unit && !unit->lines) {
        note_visit(index);
        unit->lines = line_table_read(&index->sections,
                                      number_attribute(&unit->root, DW_AT_stmt_list, UINT64_MAX));
        unit->paths = g_new0(const char *, unit->lines->files->len);
    }
    return unit;
}

static struct scopes *scopes_of(struct unit *unit)
{
    return unit->scopes = unit->scopes ?: scopes_read(dwarf_file_whole_unit(&unit->root));
}

static const char *full_path(struct binary *binary, struct unit *unit, uint64_t number)
{
    if (number >= unit->lines->files->len)
        return NULL;
    const struct line_file *file = &g_array_index(unit->lines->files, struct line_file, number);
    if (unit->paths[number] || !file->name)
        return unit->paths[number];
    const char *root = string_attribute(&unit->root, DW_AT_comp_dir) ?: "";
    g_autofree char *path = g_build_filename(
        g_path_is_absolute(file->name) ? "" : file->directory ?: root, file->name, NULL);
    /* Distributions record a relative directory, which the table's own already start with. */
    bool rooted = g_path_is_absolute(root);
    g_autofree char *full = rooted || g_path_is_absolute(path)
                                ? g_canonicalize_filename(path, rooted ? root : "/")
                                : NULL;
    return unit->paths[number] = g_string_chunk_insert_const(binary->strings, full ?: path);
}

static const char *function_symbol(Dwarf_Die *die)
{
    return string_attribute(die, DW_AT_linkage_name)
               ?: string_attribute(die, DW_AT_MIPS_linkage_name)
               ?: string_attribute(die, DW_AT_name);
}

/* Sets all but ret->inlined. */
static const struct line_row *find_row(struct binary *binary, uint64_t address,
                                       struct source_line *ret, struct unit **ret_unit)
{
    *ret = (struct source_line){ .end = UINT64_MAX };
    struct unit *unit = *ret_unit = find_unit(binary, address, &ret->end);
    const struct line_row *row = unit ? line_table_find(unit->lines, address, &ret->end) : NULL;
    if (!row || !(ret->file = full_path(binary, unit, row->file)))
        return NULL;
    ret->line = row->line;
    return row;
}

bool binary_find_line(struct binary *binary, uint64_t address, struct source_line *ret)
{
    struct unit *unit;
    if (!find_row(binary, address, ret, &unit))
        return false;
    const struct range *range = scopes_find(scopes_of(unit), address, &ret->end).inlined;
    if (range) {
        Dwarf_Die call = scopes_entry(unit->scopes, range);
        ret->inlined = function_symbol(&call);
    }
    return true;
}

/* False if `die` has no type, which is void. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *ret)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), ret) &&
           dwarf_peel_type(ret, ret) == 0;
}

static enum return_type return_type_of(Dwarf_Die *function)
{
    Dwarf_Die type, target;
    if (!type_of(function, &type))
        return RETURNS_NOTHING;
    if (dwarf_tag(&type) != DW_TAG_pointer_type)
        return RETURNS_VALUE;
    return type_of(&type, &target) ? RETURNS_POINTER : RETURNS_VOID_POINTER;
}

void binary_find_frames(struct binary *binary, uint64_t address, GArray *frames)
{
    struct source_line line;
    struct unit *unit;
    const struct line_row *row = find_row(binary, address, &line, &unit);
    if (!row)
        return;
    struct source_frame frame = { .file = line.file, .line = line.line, .column = row->column };
    struct nest nest = scopes_find(scopes_of(unit), address, &line.end);
    for (const struct range *it = nest.inlined; it; it = range_enclosing(it, address)) {
        Dwarf_Die call = scopes_entry(unit->scopes, it);
        frame.symbol = function_symbol(&call);
        frame.returns = return_type_of(&call);
        g_array_append_val(frames, frame);
        frame = (struct source_frame){
            .file = full_path(binary, unit, number_attribute(&call, DW_AT_call_file, 0)),
            .line = number_attribute(&call, DW_AT_call_line, 0),
            .column = number_attribute(&call, DW_AT_call_column, 0),
        };
    }
    if (nest.function) {
        Dwarf_Die function = scopes_entry(unit->scopes, nest.function);
        frame.symbol = function_symbol(&function);
        frame.returns = return_type_of(&function);
    }
    g_array_append_val(frames, frame);
}
