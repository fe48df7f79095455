#include "events/spelling.h"

#include "events/libpfm.h"
#include "events/recipe.h"
#include "events/refusal.h"
#include "events/sysfs.h"

#include <linux/perf_event.h>

enum {
    MAX_SPELLING = 512
};

static bool read_raw_code(const char *name, uint64_t *ret)
{
    if (g_ascii_tolower(name[0]) == 'r')
        return read_number(name + 1, 16, ret);
    return g_ascii_strncasecmp(name, "0x", 2) == 0 && read_number(name, 16, ret);
}

/* EVENT:MASK:MASK, as PAPI joins unit masks. */
static bool join_masks(const struct core *core, const char *name, struct event *ret)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 0);
    if (g_strv_length(parts) < 3)
        return false;
    uint64_t code = 0;
    for (char **mask = parts + 1; *mask; mask++) {
        g_autofree char *one = g_strconcat(parts[0], ".", *mask, NULL);
        const struct row *row = table_find(core_table(core), one);
        if (!row || row->config1 || (code && ((code ^ row->code) & ~UINT64_C(0xff00))))
            return false;
        code |= row->code;
    }
    *ret = event_decode(core, code, 0);
    return true;
}

static bool find_listed(const struct core *core, const char *name, struct event *ret)
{
    const struct row *row = table_find(core_table(core), name);
    if (row)
        *ret = event_of_row(core, row);
    return row || join_masks(core, name, ret);
}

/* LIKWID keeps names that a vendor has withdrawn, so only its own form, with no dot, finds these.
 */
static const char *likwid_meaning(const struct core *core, const char *name)
{
    if (strpbrk(name, ".:"))
        return NULL;
    g_autoptr(GPtrArray) sections = data_sections(catalogue_of(core), LIKWID_FILE, "likwid", NULL);
    const char *meaning = NULL;
    for (guint i = 0; i < sections->len && !meaning; i++) {
        if (any_word_matches(section_name(sections->pdata[i]), core->name))
            meaning = section_value(sections->pdata[i], name);
    }
    return meaning;
}

/* Other tools' names stand for a vendor's name or a raw code; the first that the core has counts.
 */
static bool find_alias(const struct core *core, const char *name, struct event *ret)
{
    g_auto(GStrv) meanings =
        split_words(core_value(core, NAMES_FILE, "names", name) ?: likwid_meaning(core, name));
    for (char **meaning = meanings; *meaning; meaning++) {
        uint64_t code;
        if (find_listed(core, *meaning, ret))
            return true;
        if (read_raw_code(*meaning, &code)) {
            *ret = event_decode(core, code, 0);
            return true;
        }
    }
    return false;
}

static bool find_in_libpfm(const struct core *core, const char *name, struct event *ret)
{
    struct row row;
    if (!libpfm_find(core, name, &row))
        return false;
    *ret = event_decode(core, row.code, row.config1);
    if (!state_of(core)->has_list && row.name && !table_find(core_table(core), ret->name))
        *ret = event_of_row(core, &row);
    if (!state_of(core)->has_list)
        return true;
    /* libpfm4 keeps some names for CPUs from which the vendor has withdrawn them, even where the
     * code has come to count something else. */
    const char *meaning = core_value(core, DESCRIPTIONS_FILE, "descriptions", name);
    bool has_changed = meaning && ret->description && !g_str_equal(meaning, ret->description);
    return ret->is_listed ? !has_changed : !is_listed_anywhere(catalogue_of(core), name);
}

static bool find_tracepoint(const struct core *core, const char *name, struct event *ret)
{
    static const char *const usual_systems[] = {
        "block", "exceptions", "ext4",  "filemap",      "irq",    "irq_vectors", "kmem", "kvm",
        "lock",  "net",        "power", "raw_syscalls", "sched",  "signal",      "skb",  "syscalls",
        "task",  "tcp",        "timer", "tlb",          "vmscan", "workqueue",   NULL
    };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) parts = g_strsplit(lower, ":", 0);
    if (g_strv_length(parts) != 2)
        return false;
    bool is_host = core->processor->is_host;
    *ret = event_blank(EVENT_SOFTWARE, core);
    ret->name = catalogue_text(catalogue_of(core), lower);
    ret->type = PERF_TYPE_TRACEPOINT;
    ret->is_absent = !is_host || !sysfs_tracepoint(parts[0], parts[1], &ret->config);
    return !ret->is_absent ||
           (g_strv_contains(usual_systems, parts[0]) && !(is_host && sysfs_can_read_tracepoints()));
}

static struct error *event_of_preset(const struct core *core, const struct recipe *recipe,
                                     const char *name, struct event *ret)
{
    if (recipe->reason)
        return error_fault(core_is_known(core) ? EVENT_ELSEWHERE : EVENT_NEEDS_CPU,
                           error_create("'assay events --quantities' shows what can be counted",
                                        "%s is not on this CPU (%s): %s", name, core->name,
                                        recipe->reason));
    if (!recipe->is_sum || recipe->term_count != 1 || recipe->terms[0].weight != 1)
        return error_fault(EVENT_DERIVED,
                           error_create("count those events", "%s is %s here", name, recipe->text));
    *ret = recipe->terms[0].event;
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
/* By name or raw code, without modifiers. */
static struct error *event_named(const struct core *core, const char *name, struct event *ret)
{
    struct generic_event generic;
    uint64_t code;
    /* Arm's CPU_CYCLES is perf's cpu-cycles too, and only the dash tells them apart. */
    if (!strchr(name, '-') && find_listed(core, name, ret))
        return NULL;
    if (generic_find(catalogue_of(core), name, &generic)) {
        *ret = event_of_generic(core, &generic);
        return NULL;
    }
    if (read_raw_code(name, &code)) {
        *ret = event_decode(core, code, 0);
        return NULL;
    }
    const struct recipe *preset = recipe_of_preset(core, name);
    if (preset)
        return event_of_preset(core, preset, name, ret);
    if (find_listed(core, name, ret) || find_alias(core, name, ret) ||
        event_of_sysfs(core, name, ret) || find_tracepoint(core, name, ret) ||
        find_in_libpfm(core, name, ret))
        return NULL;
    return refuse_name(core, name);
}

/* Cuts the modifiers off `name`, and returns them in order. For g_strfreev. */
static GStrv cut_modifiers(char *name)
{
    GStrv words = g_strsplit(name, ":", 0);
    guint kept = !!words[0];
    while (words[kept] && !is_modifier(words[kept]))
        kept++;
    size_t length = 0;
    for (guint i = 0; i < kept; i++)
        length += strlen(words[i]) + (i > 0);
    name[length] = '\0';
    GStrv modifiers = g_strdupv(words + kept);
    g_strfreev(words);
    return modifiers;
}

static const char *without_libpfm_pmu(const char *spelling)
{
    const char *colons = strstr(spelling, "::");
    return colons ? colons + strspn(colons, ":") : spelling;
}

char *spelling_name(const char *spelling)
{
    const char *slash = strchr(spelling, '/');
    char *name = slash ? g_strndup(slash + 1, strcspn(slash + 1, "/,"))
                       : g_strdup(without_libpfm_pmu(spelling));
    g_strfreev(cut_modifiers(g_strstrip(name)));
    return name;
}

/* libpfm4 names a hybrid's cores adl_glc, adl_grt and so on. */
static const struct core *core_of_prefix(const struct core *core, const char *spelling)
{
    g_autofree char *prefix = g_strndup(spelling, strcspn(spelling, ":"));
    for (unsigned i = 0; strstr(spelling, "::") && i < core->processor->core_count; i++) {
        if (same_name(state_of(core->processor->cores[i])->libpfm ?: "", prefix))
            return core->processor->cores[i];
    }
    return core;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct error *event_of_name(const struct core *core, const char *spelling, struct event *ret)
{
    core = core_of_prefix(core, spelling);
    g_autofree char *name = g_strdup(without_libpfm_pmu(spelling));
    /* A few unit masks look like modifiers: L1D_CACHE_LD:E. */
    if (strchr(name, ':') && find_listed(core, name, ret))
        return NULL;
    g_auto(GStrv) modifiers = cut_modifiers(name);
    g_autoptr(error_value) error = event_named(core, name, ret);
    char *colon = strrchr(name, ':');
    if (error && error->number == EVENT_UNKNOWN && colon) {
        /* If the rest is a whole name, the fault is in the last word. */
        struct generic_event generic;
        *colon = '\0';
        if (find_listed(core, name, ret) || read_raw_code(name, &(uint64_t){ 0 }) ||
            generic_find(catalogue_of(core), name, &generic)) {
            TRY(event_named(core, name, ret));
            TRY(event_modify(ret, (const char *const[]){ colon + 1, NULL }));
            g_clear_pointer(&error, error_destroy);
        }
    }
    return error ? g_steal_pointer(&error) : event_modify(ret, (const char *const *)modifiers);
}

// NOLINTNEXTLINE(misc-no-recursion)
struct error *event_parse(const struct core *core, const char *spelling, struct event *ret)
{
    g_autofree char *text = g_strstrip(g_strndup(spelling, MAX_SPELLING + 1));
    if (!*text || strlen(text) > MAX_SPELLING)
        return error_fault(EVENT_MALFORMED,
                           error_create("name an event, such as cycles:u",
                                        "an event's name is empty, or over 512 characters"));
    struct event event;
    TRY(strchr(text, '/') ? event_of_terms(core, text, &event) : event_of_name(core, text, &event));
    *ret = event;
    ret->spelling = catalogue_text(catalogue_of(core), spelling);
    return NULL;
}
