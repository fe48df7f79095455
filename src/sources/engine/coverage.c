#include "sources/engine/coverage.h"

#include "base/containers.h"
#include "store/address_set.h"
#include "symbols/binary.h"
#include "symbols/module_pattern.h"

enum flag {
    FUNCTIONS,
    FUNCTIONS_REACHED,
    LINES,
    LINES_REACHED,
    BRANCHES,
    BRANCHES_REACHED,
    BRANCHES_TAKEN,
    BRANCHES_PASSED,
    FLAG_COUNT,
};

static const char *const flag_names[FLAG_COUNT] = {
    "functions.total", "functions.reached", "lines.total",         "lines.reached",
    "branches.total",  "branches.reached",  "branches.seen_taken", "branches.seen_untaken",
};

struct trail {
    const struct code_module *module;
    struct address_set ran; /* every byte */
    struct address_set taken, passed;
};

struct coverage {
    const struct request *request;
    struct store *store;
    GArray *trails; /* by the module's number */
    uint32_t quantities[FLAG_COUNT];
    bool has_lines;
};

struct coverage *coverage_create(const struct engine_run *run)
{
    if (!request_wants(run->request, flag_names[FUNCTIONS]))
        return NULL;
    struct coverage *coverage = g_new(struct coverage, 1);
    *coverage =
        (struct coverage){ run->request, run->store, numbered_array_create(sizeof(struct trail)) };
    return coverage;
}

static struct trail *trail_of(struct coverage *coverage, const struct code_module *module)
{
    if (module->number >= coverage->trails->len)
        g_array_set_size(coverage->trails, module->number + 1);
    struct trail *trail = &g_array_index(coverage->trails, struct trail, module->number);
    trail->module = module;
    return trail;
}

void coverage_note_run(struct coverage *coverage, const struct code_module *module, uint64_t start,
                       uint64_t end)
{
    address_set_add_range(&trail_of(coverage, module)->ran, start, end);
}

void coverage_note_branch(struct coverage *coverage, const struct code_module *module,
                          uint64_t address, bool was_taken, bool fell_through)
{
    if (was_taken)
        address_set_add(&trail_of(coverage, module)->taken, address);
    if (fell_through)
        address_set_add(&trail_of(coverage, module)->passed, address);
}

static void raise_flag(const struct coverage *coverage, const struct trail *trail, enum flag flag,
                       uint64_t address, bool holds)
{
    if (holds)
        store_add_flag(coverage->store, trail->module->number, address, coverage->quantities[flag]);
}

/* A line stands at its lowest address, so that all runs of a binary agree on the place. */
struct line {
    const char *file;
    uint32_t number;
    uint64_t address;
};

static guint hash_line(const void *key)
{
    const struct line *line = key;
    return g_direct_hash(line->file) * 31 + line->number;
}

static gboolean equal_lines(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    return a->file == b->file && a->number == b->number;
}

/* Returns whether the function has any. */
static bool cover_lines(const struct coverage *coverage, const struct trail *trail,
                        const struct function_range *function, GHashTable *lines)
{
    bool has_any = false;
    struct source_line found;
    for (uint64_t at = function->start; at < function->end; at = MAX(found.end, at + 1)) {
        if (!binary_find_line(trail->module->binary, at, &found))
            continue;
        has_any = true;
        struct line key = { found.file, found.line, at }, *line = g_hash_table_lookup(lines, &key);
        raise_flag(coverage, trail, LINES, at, !line);
        if (!line)
            g_hash_table_add(lines, line = g_memdup2(&key, sizeof(key)));
        raise_flag(coverage, trail, LINES_REACHED, line->address,
                   address_set_has_any(&trail->ran, at, MIN(found.end, function->end)));
    }
    return has_any;
}

static void cover_branches(const struct coverage *coverage, struct trail *trail,
                           const GArray *functions)
{
    g_autoptr(GArray) branches = binary_read_branches(trail->module->binary, functions);
    for (guint i = 0; i < branches->len; i++) {
        uint64_t address = g_array_index(branches, uint64_t, i);
        bool taken = address_set_has(&trail->taken, address);
        bool passed = address_set_has(&trail->passed, address);
        raise_flag(coverage, trail, BRANCHES, address, true);
        raise_flag(coverage, trail, BRANCHES_REACHED, address, taken || passed);
        raise_flag(coverage, trail, BRANCHES_TAKEN, address, taken);
        raise_flag(coverage, trail, BRANCHES_PASSED, address, passed);
    }
}

static void cover(struct coverage *coverage, struct trail *trail)
{
    g_autoptr(GArray) all = binary_read_functions(trail->module->binary);
    g_autoptr(GArray) with_lines = g_array_new(FALSE, FALSE, sizeof(struct function_range));
    g_autoptr(GArray) without = g_array_new(FALSE, FALSE, sizeof(struct function_range));
    g_autoptr(GHashTable) lines = g_hash_table_new_full(hash_line, equal_lines, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        const struct function_range *function = &g_array_index(all, struct function_range, i);
        if (!g_str_has_suffix(function->symbol ?: "", "@plt"))
            g_array_append_vals(
                cover_lines(coverage, trail, function, lines) ? with_lines : without, function, 1);
    }
    /* Where some code has lines, the rest is the C runtime or a library that was linked in. */
    const GArray *functions = with_lines->len ? with_lines : without;
    coverage->has_lines |= with_lines->len > 0;
    for (guint i = 0; i < functions->len; i++) {
        const struct function_range *function = &g_array_index(functions, struct function_range, i);
        if (function_is_cold_part(function))
            continue;
        raise_flag(coverage, trail, FUNCTIONS, function->start, true);
        raise_flag(coverage, trail, FUNCTIONS_REACHED, function->start,
                   address_set_has_any(&trail->ran, function->start, function->end));
    }
    cover_branches(coverage, trail, functions);
}

static bool is_named(const struct request *request, const struct code_module *module)
{
    FOR_EACH_NAME (pattern, request->covered_modules) {
        if (module_pattern_matches(pattern, module->path))
            return true;
    }
    return false;
}

static bool is_users_own(const struct request *request, const struct code_module *module)
{
    (void)request;
    static const char *const system[] = {
        "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "[", NULL
    };
    FOR_EACH_NAME (prefix, system) {
        if (g_str_has_prefix(module->path, prefix) &&
            !g_str_has_prefix(module->path, "/usr/local/") &&
            !g_str_has_prefix(module->path, "/usr/src/"))
            return false;
    }
    return true;
}

static bool is_program(const struct request *request, const struct code_module *module)
{
    (void)request;
    return *module->path == '/' && !strstr(strrchr(module->path, '/'), ".so");
}

/* Returns whether there were any. */
static bool cover_those(struct coverage *coverage,
                        bool (*is_chosen)(const struct request *, const struct code_module *))
{
    bool has_any = false;
    for (guint number = 1; number < coverage->trails->len; number++) {
        struct trail *trail = &g_array_index(coverage->trails, struct trail, number);
        if (trail->module && trail->module->binary && is_chosen(coverage->request, trail->module)) {
            cover(coverage, trail);
            has_any = true;
        }
    }
    return has_any;
}

void coverage_finish(struct coverage *coverage)
{
    if (!coverage)
        return;
    struct store *store = coverage->store;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        coverage->quantities[flag] =
            store_quantity(store, flag_names[flag], &(struct provenance){ ORIGIN_EXACT });
    bool has_any = *coverage->request->covered_modules
                       ? cover_those(coverage, is_named)
                       : cover_those(coverage, is_users_own) || cover_those(coverage, is_program);
    const char *reason =
        has_any ? "the code has no line tables; build it with -g"
                : "no code of the chosen files ran, or they were gone when the run ended; "
                  "'assay report --by module --columns instructions' lists those for --module";
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!has_any || (!coverage->has_lines && (flag == LINES || flag == LINES_REACHED)))
            store_quantity(store, flag_names[flag],
                           &(struct provenance){ ORIGIN_UNAVAILABLE, reason });
    }
    for (guint number = 1; number < coverage->trails->len; number++) {
        struct trail *trail = &g_array_index(coverage->trails, struct trail, number);
        address_set_clear(&trail->ran);
        address_set_clear(&trail->taken);
        address_set_clear(&trail->passed);
    }
    g_array_unref(coverage->trails);
    g_free(coverage);
}
