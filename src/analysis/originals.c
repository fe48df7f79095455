#include "analysis/originals.h"

#include "base/containers.h"
#include "symbols/binary.h"

static void destroy_source(void *element)
{
    struct source_text *source = element;
    g_strfreev(source->lines);
    g_free(source->notice);
    g_free(source);
}

static void destroy_program(void *element)
{
    struct program_file *program = element;
    binary_close(program->binary);
    g_free(program->notice);
    g_free(program);
}

void originals_init(struct originals *originals, const struct result *result,
                    const struct source_search *search)
{
    *originals =
        (struct originals){ result, *search,
                            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy_source),
                            g_hash_table_new_full(NULL, NULL, NULL, destroy_program) };
}

void originals_clear(struct originals *originals)
{
    g_hash_table_destroy(originals->sources);
    g_hash_table_destroy(originals->programs);
}

/* From best to worst. */
enum state {
    SAME,
    UNCHECKED,
    NEWER_THAN_PROGRAM,
    CHANGED,
    ABSENT,
};

static enum state check(const struct result *result, struct fingerprint now)
{
    enum state state = UNCHECKED;
    for (guint i = 0; i < result->fingerprints->len; i++) {
        const struct fingerprint *then =
            &g_array_index(result->fingerprints, struct fingerprint, i);
        if (!g_str_equal(then->path, now.path))
            continue;
        if (then->size != now.size || then->checksum != now.checksum)
            return CHANGED;
        state = then->is_newer || state == NEWER_THAN_PROGRAM ? NEWER_THAN_PROGRAM : SAME;
    }
    return state;
}

/* The path itself, and each of its tails below each directory, longest first. */
static GPtrArray *list_candidates(const struct source_search *search, const char *path)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(candidates, g_strdup(path));
    FOR_EACH_NAME (directory, search->directories ?: names_of((struct names){ 0 })) {
        for (const char *tail = path; tail; tail = *tail ? strchr(tail + 1, '/') : NULL)
            g_ptr_array_add(candidates, g_build_filename(directory, tail, NULL));
    }
    return candidates;
}

static void split_lines(GString *text, struct source_text *source)
{
    for (gsize i = 0; i < text->len; i++) {
        if (!text->str[i])
            text->str[i] = ' ';
    }
    GPtrArray *lines = g_ptr_array_new();
    for (const char *at = text->str + (g_str_has_prefix(text->str, "\ufeff") ? 3 : 0); *at;) {
        const char *end = at + strcspn(at, "\r\n");
        g_ptr_array_add(lines, g_strndup(at, end - at));
        at = end + (*end == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    }
    source->count = lines->len;
    g_ptr_array_add(lines, NULL);
    source->lines = (GStrv)g_ptr_array_free(lines, false);
}

/* Someone else's result can name any file as a source, and a report may be passed on. */
static bool looks_like_source(const char *path)
{
    static const char suffixes[] =
        " c cc cp cpp cxx c++ h hh hpp hxx h++ inc inl ipp tcc def s asm "
        "f for f77 f90 f95 f03 f08 rs go zig d adb ads pas pp cu cuh m "
        "mm swift ml hs nim pyx y l ";
    const char *dot = strrchr(path, '.');
    g_autofree char *word = g_strdup_printf(" %s ", dot ? dot + 1 : "");
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return strcasestr(suffixes, word) || g_str_has_prefix(whole, "/usr/include/");
}

static struct source_text *read_source(const struct originals *originals, const char *path)
{
    static const char *const complaints[] = {
        [UNCHECKED] = "could not be checked against the run",
        [NEWER_THAN_PROGRAM] = "has changed since the program was built",
        [CHANGED] = "has changed since the run",
    };
    g_autoptr(GPtrArray) candidates = list_candidates(&originals->search, path);
    g_autoptr(GString) best = NULL;
    enum state best_state = ABSENT;
    for (guint i = 0; i < candidates->len && best_state != SAME; i++) {
        int64_t modified_ns;
        GString *text = source_file_read(candidates->pdata[i], &modified_ns);
        if (!text)
            continue;
        enum state state = check(originals->result, fingerprint_of(path, text->str, text->len));
        if (state == UNCHECKED && i == 0 &&
            modified_ns / 1000000000 > result_run(originals->result, 1)->started)
            state = CHANGED;
        if (state < best_state) {
            GString *worse = best;
            best = text;
            text = worse;
            best_state = state;
        }
        if (text)
            g_string_free(text, true);
    }
    struct source_text *source = g_new0(struct source_text, 1);
    bool has_changed = best_state == CHANGED || best_state == NEWER_THAN_PROGRAM;
    bool is_withheld = has_changed || (best_state == UNCHECKED && !looks_like_source(path));
    if (best && (!is_withheld || originals->search.accepts_changes))
        split_lines(best, source);
    source->is_absent = best_state == ABSENT;
    if (best_state != SAME && best_state != ABSENT)
        source->notice =
            g_strdup_printf("%s %s%s.", path, complaints[best_state],
                            source->lines ? ", so its lines may be wrong"
                                          : ", so its text is left out; --force shows it");
    return source;
}

const struct source_text *originals_source(struct originals *originals, const char *path)
{
    struct source_text *source = g_hash_table_lookup(originals->sources, path);
    if (!source)
        g_hash_table_insert(originals->sources, (void *)path,
                            source = read_source(originals, path));
    return source;
}

/* Returns what keeps its code from being shown, or NULL. Sets *ret_is_rewritten if all that is
 * wrong is the fingerprint behind its build ID. */
static const char *fault_of(const struct result *result, const struct module *module,
                            const struct binary *binary, bool *ret_is_rewritten)
{
    if (!binary)
        return module->path[0] == '[' ? "has no file" : "cannot be read";
    if (g_strcmp0(module->build_id, binary_build_id(binary)) != 0)
        return "has changed since the run";
    g_autofree char *name = fingerprint_name_of_binary(module->path, module->build_id);
    enum state state = check(result, fingerprint_of_binary(name, binary));
    if (!module->build_id && state != SAME)
        return "has changed since the run";
    if (!binary_is_x86_64(binary))
        return "is not x86-64 code";
    *ret_is_rewritten = state == CHANGED;
    return *ret_is_rewritten ? "has been written since the run, under the same build ID" : NULL;
}

static struct program_file *open_program(const struct originals *originals,
                                         const struct module *module)
{
    struct program_file *program = g_new0(struct program_file, 1);
    program->binary =
        g_str_equal(module->path, "[vdso]") ? binary_open_vdso() : binary_open(module->path, NULL);
    bool is_rewritten = false;
    const char *fault = fault_of(originals->result, module, program->binary, &is_rewritten);
    if (!fault)
        return program;
    if (!is_rewritten || !originals->search.accepts_changes)
        g_clear_pointer(&program->binary, binary_close);
    program->notice = g_strdup_printf("%s %s, so its %s.", module->path, fault,
                                      program->binary ? "instructions may be wrong"
                                      : is_rewritten  ? "code is not disassembled; --force shows it"
                                                      : "code is not disassembled");
    return program;
}

const struct program_file *originals_program(struct originals *originals, uint32_t module)
{
    struct program_file *program =
        g_hash_table_lookup(originals->programs, GUINT_TO_POINTER(module));
    if (!program) {
        program = open_program(originals, &result_module(originals->result, module)->module);
        g_hash_table_insert(originals->programs, GUINT_TO_POINTER(module), program);
    }
    return program;
}
