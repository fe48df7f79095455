#include "meanings/interpreter.h"

#include "base/text.h"
#include "store/model.h"

static void free_named_event(void *element)
{
    struct named_event *named = element;
    g_free((char *)named->spelling);
    g_free((char *)named->bare);
    error_destroy(named->refusal);
    g_free(named);
}

struct interpreter interpreter_create(void)
{
    return (struct interpreter){ catalogue_create(),
                                 .events = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                                 free_named_event) };
}

void release_interpreter(struct interpreter *interpreter)
{
    g_hash_table_destroy(interpreter->events);
    catalogue_destroy(interpreter->catalogue);
}

struct error *interpreter_find_processor(struct interpreter *interpreter, const char *chosen,
                                         const char *const *clues, size_t clue_count)
{
    if (chosen)
        return processor_find(interpreter->catalogue, chosen, &interpreter->processor);
    for (size_t i = 0; i < clue_count; i++) {
        if (!clues[i] || !*clues[i])
            continue;
        g_autoptr(error_value) error =
            processor_find(interpreter->catalogue, clues[i], &interpreter->processor);
        if (!error && interpreter->processor->is_known && !interpreter->processor->is_host)
            return NULL;
    }
    return processor_unknown(interpreter->catalogue, &interpreter->processor);
}

static bool is_modifier_word(const char *word, size_t length)
{
    return length && strspn(word, "ukhIGHpPSDWebR") >= length;
}

/* The catalogue tells the same, but only of names that it takes. */
static void read_spelling(struct named_event *named, bool includes_kernel)
{
    const char *text = named->spelling, *slash = strchr(text, '/'), *colons = strstr(text, "::");
    const char *start = slash ? slash + 1 : colons ? colons + 2 : text;
    size_t length = strcspn(start, "/");
    bool has_user = false, has_kernel = false;
    for (const char *at = start; *(at += strcspn(at, ":/"));) {
        size_t size = strcspn(++at, ":/");
        if (!is_modifier_word(at, size))
            continue;
        has_user |= memchr(at, 'u', size) != NULL;
        has_kernel |= memchr(at, 'k', size) != NULL;
        length = MIN(length, (size_t)(at - 1 - start));
    }
    named->bare = g_strndup(start, length);
    named->privilege = has_user == has_kernel
                           ? (has_user || includes_kernel ? PRIVILEGE_BOTH : PRIVILEGE_USER)
                       : has_user ? PRIVILEGE_USER
                                  : PRIVILEGE_KERNEL;
    g_autofree char *pmu = g_ascii_strdown(text, slash ? slash - text : 0);
    bool is_typed = g_str_has_prefix(pmu, "cpu_") || g_str_has_prefix(pmu, "armv") ||
                    g_str_has_prefix(pmu, "apple_");
    named->core_type = is_typed ? g_intern_string(pmu) : "";
    named->is_core = !slash || is_typed || g_str_equal(pmu, "cpu");
    const char *digits = after_prefix(named->bare, "0x") ?: after_prefix(named->bare, "r0x") ?: after_prefix(named->bare, "r");
    named->is_raw = named->is_core &&
                    ((digits && *digits && !digits[strspn(digits, "0123456789abcdefABCDEF")]) ||
                     strcasestr(named->bare, "event=") || strcasestr(named->bare, "config="));
}

/* Events of the uncore and of other devices are in no core's list, and a search of all is slow. */
static bool is_beyond_the_core(const char *spelling)
{
    static const char *const prefixes[] = { "unc_",  "uncore", "pwr_",      "cas_count_",
                                            "temp_", "smsp_",  "rapl:",     "cuda:",
                                            "nvml:", "dram_",  "data_from_" };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (after_prefix(spelling, prefixes[i]))
            return true;
    }
    return false;
}

const struct named_event *interpreter_event(struct interpreter *interpreter, const char *spelling)
{
    struct named_event *named = g_hash_table_lookup(interpreter->events, spelling);
    if (named)
        return named;
    named = g_new0(struct named_event, 1);
    named->spelling = g_strdup(spelling);
    g_hash_table_insert(interpreter->events, (void *)named->spelling, named);
    read_spelling(named, interpreter->includes_kernel);
    if (is_beyond_the_core(spelling)) {
        named->is_core = false;
        named->event = (struct event){ named->spelling, named->spelling, .kind = EVENT_OTHER };
        return named;
    }
    named->refusal = event_parse(interpreter->processor->cores[0], spelling, &named->event);
    if (!named->refusal) {
        named->is_core = named->event.kind == EVENT_CORE;
        if (named->event.has_scope)
            named->privilege = named->event.exclude_user     ? PRIVILEGE_KERNEL
                               : named->event.exclude_kernel ? PRIVILEGE_USER
                                                             : PRIVILEGE_BOTH;
    }
    /* A name with a counter mask or the like counts something else. A preset is PAPI's own choice.
     */
    bool is_plain = !strchr(named->bare, '=');
    bool needs_name = named->refusal ? named->refusal->number == EVENT_NEEDS_CPU : !named->is_core;
    if (is_plain && (needs_name || after_prefix(spelling, "PAPI_")))
        named->quantity = quantity_of_spelling(interpreter->catalogue, spelling);
    /* The kernel makes the switches, so a count of user mode is always 0. */
    if (named->privilege == PRIVILEGE_USER && g_strcmp0(named->quantity, "switches") == 0)
        named->quantity = NULL;
    return named;
}

static bool is_same_name(const char *a, const char *b)
{
    for (; *a && *b; a++, b++) {
        if (g_ascii_isalnum(*a) ? g_ascii_tolower(*a) != g_ascii_tolower(*b) : g_ascii_isalnum(*b))
            return false;
    }
    return *a == *b;
}

bool named_event_is(const struct named_event *event, const char *name)
{
    return is_same_name(event->bare, name) ||
           (!event->refusal && is_same_name(event->event.name, name));
}

bool named_events_alike(const struct named_event *a, const struct named_event *b)
{
    return is_same_name(a->bare, b->bare) || (!a->refusal && !b->refusal && a->is_core &&
                                              b->is_core && event_same(&a->event, &b->event));
}

char *event_column_name(const char *spelling)
{
    return g_strcanon(g_strconcat(EVENT_COLUMN_PREFIX, spelling, NULL),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:/=", '_');
}
