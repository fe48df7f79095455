/* Source lines and inlined functions from DWARF, a compilation unit at a time. This uses libdw
 * without libdwfl, which is the part that would ask a debuginfod server. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/binary_private.h"
#include "symbols/dwarf_file.h"

enum {
    MAX_SCOPE_DEPTH = 512
};

struct unit {
    Dwarf_Die root;
    bool loaded;
    Dwarf_Lines *rows;
    size_t row_count;
    struct range_table inlines, functions; /* items index line_index.scopes */
};

struct line_index {
    struct dwarf_file file;
    GArray *units;  /* struct unit */
    GArray *scopes; /* Dwarf_Die: functions, inlined or not */
    struct range_table unit_ranges;
    GHashTable *paths; /* from libdw's pointer to the full, interned path */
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

/* Returns whether `die` has any code. */
static bool add_ranges(struct range_table *table, Dwarf_Die *die, uint32_t item)
{
    size_t before = table->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start != 0) /* where the linker leaves code that it discarded */
            range_table_add(table, start, end, item);
    return table->count > before;
}

static struct line_index *line_index_create(struct binary *binary)
{
    struct line_index *index = g_new0(struct line_index, 1);
    index->units = g_array_new(FALSE, FALSE, sizeof(struct unit));
    index->scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    index->paths = g_hash_table_new(NULL, NULL);
    const struct elf_file *file =
        has_lines(binary->file) ? binary->file : binary_debug_file(binary);
    if (has_lines(file))
        index->file = dwarf_file_open(file);

    /* Clang writes no .debug_aranges, so ask the units themselves. */
    struct unit unit = { 0 };
    Dwarf *dwarf = index->file.dwarf;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.root, NULL) == 0;)
        if (unit.root.addr && add_ranges(&index->unit_ranges, &unit.root, index->units->len))
            g_array_append_val(index->units, unit);
    range_table_seal(&index->unit_ranges);
    return index;
}

void line_index_destroy(struct line_index *index)
{
    if (!index)
        return;
    for (guint i = 0; i < index->units->len; i++) {
        range_table_clear(&g_array_index(index->units, struct unit, i).inlines);
        range_table_clear(&g_array_index(index->units, struct unit, i).functions);
    }
    g_array_unref(index->units);
    g_array_unref(index->scopes);
    g_hash_table_unref(index->paths);
    range_table_clear(&index->unit_ranges);
    dwarf_file_close(&index->file);
    g_free(index);
}

static bool may_hold_code(Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        return !dwarf_hasattr(die, DW_AT_declaration);
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return true;
    default:
        return false;
    }
}

/* Outer scopes come first, so the table finds the innermost. */
// NOLINTNEXTLINE(misc-no-recursion)
static void read_inlines(struct line_index *index, struct unit *unit, Dwarf_Die *scope, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(scope, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram) &&
            add_ranges(tag == DW_TAG_subprogram ? &unit->functions : &unit->inlines, &die,
                       index->scopes->len))
            g_array_append_val(index->scopes, die);
        if (may_hold_code(&die))
            read_inlines(index, unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void load_unit(struct line_index *index, struct unit *unit)
{
    unit->loaded = true;
    if (dwarf_getsrclines(&unit->root, &unit->rows, &unit->row_count) != 0)
        unit->row_count = 0;
    Dwarf_Die whole = dwarf_file_whole_unit(&unit->root);
    read_inlines(index, unit, &whole, 0);
    range_table_seal(&unit->inlines);
    range_table_seal(&unit->functions);
}

static Dwarf_Addr row_address(const struct unit *unit, size_t row)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(unit->rows, row), &address);
    return address;
}

/* As dwarf_getsrc_die, but also lowers *limit to where the next row starts. */
static Dwarf_Line *find_row(const struct unit *unit, uint64_t address, uint64_t *limit)
{
    size_t low = 0, high = unit->row_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row_address(unit, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < unit->row_count)
        *limit = MIN(*limit, row_address(unit, low));
    Dwarf_Line *row = low ? dwarf_onesrcline(unit->rows, low - 1) : NULL;
    bool ends = true;
    dwarf_lineendsequence(row, &ends);
    return ends ? NULL : row;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *full_path(struct binary *binary, struct unit *unit, const char *path)
{
    const char *known = g_hash_table_lookup(binary->lines->paths, path);
    if (known)
        return known;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->root, DW_AT_comp_dir, &attribute));
    /* Distributions record a relative directory, which libdw has already put in front. */
    bool rooted = directory && g_path_is_absolute(directory);
    g_autofree char *full = rooted || g_path_is_absolute(path)
                                ? g_canonicalize_filename(path, rooted ? directory : "/")
                                : g_strdup(path);
    known = g_string_chunk_insert_const(binary->strings, full);
    g_hash_table_insert(binary->lines->paths, (char *)path, (char *)known);
    return known;
}

static const char *function_symbol(Dwarf_Die *die)
{
    return string_attribute(die, DW_AT_linkage_name)
               ?: string_attribute(die, DW_AT_MIPS_linkage_name)
               ?: string_attribute(die, DW_AT_name);
}

bool binary_find_line(struct binary *binary, uint64_t address, struct source_line *ret)
{
    if (!binary->lines)
        binary->lines = line_index_create(binary);
    struct line_index *index = binary->lines;
    *ret = (struct source_line){ .end = UINT64_MAX };
    const struct range *range = range_table_find(&index->unit_ranges, address, &ret->end);
    if (!range)
        return false;
    struct unit *unit = &g_array_index(index->units, struct unit, range->item);
    if (!unit->loaded)
        load_unit(index, unit);

    Dwarf_Line *row = find_row(unit, address, &ret->end);
    const char *path = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    if (!path || dwarf_lineno(row, &line) != 0 || line <= 0)
        return false;
    ret->file = full_path(binary, unit, path);
    ret->line = (uint32_t)line;
    range = range_table_find(&unit->inlines, address, &ret->end);
    if (range)
        ret->inlined = function_symbol(&g_array_index(index->scopes, Dwarf_Die, range->item));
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

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

void binary_find_frames(struct binary *binary, uint64_t address, GArray *frames)
{
    struct source_line line;
    if (!binary_find_line(binary, address, &line))
        return;
    struct line_index *index = binary->lines;
    uint32_t number = range_table_find(&index->unit_ranges, address, &line.end)->item;
    struct unit *unit = &g_array_index(index->units, struct unit, number);
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&unit->root, &files, NULL);

    int column = 0;
    dwarf_linecol(find_row(unit, address, &line.end), &column);
    struct source_frame frame = { .file = line.file, .line = line.line, .column = column };
    const struct range *range = range_table_find(&unit->inlines, address, &line.end);
    for (; range; range = range_enclosing(range, address)) {
        Dwarf_Die *call = &g_array_index(index->scopes, Dwarf_Die, range->item);
        frame.symbol = function_symbol(call);
        frame.returns = return_type_of(call);
        g_array_append_val(frames, frame);
        const char *path =
            dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
        frame = (struct source_frame){ .file = path ? full_path(binary, unit, path) : NULL,
                                       .line = number_attribute(call, DW_AT_call_line),
                                       .column = number_attribute(call, DW_AT_call_column) };
    }
    if ((range = range_table_find(&unit->functions, address, &line.end))) {
        Dwarf_Die *function = &g_array_index(index->scopes, Dwarf_Die, range->item);
        frame.symbol = function_symbol(function);
        frame.returns = return_type_of(function);
    }
    g_array_append_val(frames, frame);
}
