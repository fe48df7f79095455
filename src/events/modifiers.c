#include "events/modifiers.h"

#include "events/sysfs.h"

#include <inttypes.h>

/* Sets of vendors. A core that is not known takes what any x86 does. */
enum {
    INTEL = 1 << VENDOR_INTEL | 1 << VENDOR_UNKNOWN,
    AMD = 1 << VENDOR_AMD | 1 << VENDOR_UNKNOWN,
    X86 = INTEL | AMD,
    ARM = 1 << VENDOR_ARM,
};

/* The bits are written as in sysfs. The first name is perf's; then libpfm4's and LIKWID's. */
static const struct field {
    const char *names[5];
    unsigned vendors;
    const char *bits;
} fields[] = {
    { { "event" }, AMD, "config:0-7,32-35" },
    { { "event" }, INTEL, "config:0-7" },
    { { "event" }, ARM, "config:0-15" },
    { { "umask" }, INTEL, "config:8-15,40-47" },
    { { "umask" }, AMD, "config:8-15" },
    { { "cmask", "c", "threshold" }, X86, "config:24-31" },
    { { "edge", "e", "edgedetect" }, X86, "config:18" },
    { { "pc" }, INTEL, "config:19" },
    { { "inv", "i", "invert" }, X86, "config:23" },
    { { "any", "t", "anythread", "amt" }, INTEL, "config:21" },
    { { "in_tx", "intx", "in_transaction" }, INTEL, "config:32" },
    { { "in_tx_cp", "intxcp", "in_transaction_aborted" }, INTEL, "config:33" },
    { { "eq" }, INTEL, "config:36" },
    { { "offcore_rsp", "ocr_msr_val" }, INTEL, "config1:0-63" },
    { { "ldlat" }, INTEL, "config1:0-15" },
    { { "frontend" }, INTEL, "config1:0-23" },
    { { "long" }, ARM, "config1:0" },
    { { "rdpmc" }, ARM, "config1:1" },
};

/* Words that stand for letters, and words that change nothing that is counted. */
static const char *const letter_words[][2] = {
    { "user", "u" }, { "sup", "k" }, { "kernel", "uk" }, { "pinned", "D" }, { "mg", "G" },
    { "mh", "H" },   { "excl", "" }, { "hw_smpl", "" },  { "percore", "" }, { "freq", "" },
    { "u", "u" },    { "k", "k" },   { "h", "h" },
};

struct error *error_fault(enum event_fault fault, struct error *error)
{
    error->number = fault;
    return error;
}

static const struct field *find_field(const char *key, unsigned vendors)
{
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        FOR_EACH_NAME (name, field->names) {
            if ((field->vendors & vendors) && same_name(name, key))
                return field;
        }
    }
    return NULL;
}

/* NULL for config3 and later words, which an event does not have. */
static uint64_t *word_of(struct event *event, const char *bits)
{
    return g_str_has_prefix(bits, "config:")    ? &event->config
           : g_str_has_prefix(bits, "config1:") ? &event->config1
           : g_str_has_prefix(bits, "config2:") ? &event->config2
                                                : NULL;
}

static uint64_t mask_of(const char *bits)
{
    uint64_t mask = 0;
    for (char *at = strchr(bits, ':'); at && (*at == ':' || *at == ',');) {
        uint64_t low = strtoul(at + 1, &at, 10), high = *at == '-' ? strtoul(at + 1, &at, 10) : low;
        for (uint64_t bit = low; bit <= MIN(high, 63); bit++)
            mask |= UINT64_C(1) << bit;
    }
    return mask;
}

/* Returns false if the value has more bits than the mask. */
static bool deposit(uint64_t *word, uint64_t mask, uint64_t value)
{
    *word &= ~mask;
    for (; mask; mask &= mask - 1, value >>= 1)
        *word |= value & 1 ? mask & -mask : 0;
    return !value;
}

static uint64_t extract(uint64_t word, uint64_t mask)
{
    uint64_t value = 0;
    for (unsigned place = 0; mask; mask &= mask - 1, place++)
        value |= (uint64_t) !!(word & mask & -mask) << place;
    return value;
}

char *event_perf_spelling(const struct event *event)
{
    GString *text = g_string_new(event->core->pmu);
    uint64_t spelled = 0;
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        uint64_t mask = mask_of(field->bits), value = extract(event->code, mask);
        if (!(field->vendors & 1 << event->core->vendor) || (mask & spelled) ||
            !g_str_has_prefix(field->bits, "config:") || (spelled && !value))
            continue;
        /* As in perf's own lists, only the event and its unit mask are hexadecimal. */
        g_string_append_printf(text, mask & 0xffff ? "%c%s=0x%" PRIx64 : "%c%s=%" PRIu64,
                               spelled ? ',' : '/', field->names[0], value);
        spelled |= mask;
    }
    if (event->code & ~spelled)
        g_string_printf(text, "%s/config=0x%" PRIx64, event->core->pmu, event->code);
    if (event->config1)
        g_string_append_printf(text, ",config1=0x%" PRIx64, event->config1);
    if (event->config2)
        g_string_append_printf(text, ",config2=0x%" PRIx64, event->config2);
    return g_string_free(g_string_append_c(text, '/'), false);
}

static struct error *bad_value(const char *key, const char *value)
{
    return error_fault(EVENT_MALFORMED,
                       error_create("give a number that fits the field, in decimal or after 0x",
                                    "%s cannot be '%s'", key, value));
}

struct error *event_set_field(struct event *event, const char *pmu, const char *key,
                              const char *value, bool *ret)
{
    g_autofree char *lower = g_ascii_strdown(key, -1);
    g_autofree char *bits = pmu ? sysfs_pmu_file(pmu, "format", lower) : NULL;
    const struct field *field = event->core ? find_field(key, 1 << event->core->vendor) : NULL;
    if (!bits &&
        g_strv_contains((const char *const[]){ "config", "config1", "config2", NULL }, lower))
        bits = g_strconcat(lower, ":0-63", NULL);
    uint64_t number = 1;
    *ret = bits || field || g_str_equal(lower, "period");
    if (!*ret)
        return NULL;
    if (value && !read_number(value, 0, &number))
        return bad_value(key, value);
    if (!bits && !field) {
        event->period = number;
        return NULL;
    }
    if (event->is_generic && !event->has_code)
        return error_fault(EVENT_MALFORMED,
                           error_create("use the CPU's own name for the event, or a raw code",
                                        "the generic event %s cannot take '%s'", event->name, key));
    const char *place = bits ?: field->bits;
    uint64_t *word = word_of(event, place);
    if (!word)
        return error_fault(EVENT_MALFORMED,
                           error_create("leave it out; assay sets config, config1 and config2",
                                        "'%s' is in %s", key, place));
    if (event->has_code)
        event->config = event->code;
    if (!deposit(word, mask_of(place), number))
        return bad_value(key, value ?: "1");
    if (event->has_code)
        event_set_code(event, event->config, event->config1);
    return NULL;
}

/* LIKWID names a counter; Linux chooses one itself. */
static bool is_counter_name(const char *word)
{
    FOR_EACH_NAME (prefix, ((const char *const[]){ "PMC", "FIXC", "TMA", NULL })) {
        size_t length = strlen(prefix);
        if (g_ascii_strncasecmp(word, prefix, length) == 0 &&
            read_number(word + length, 10, &(uint64_t){ 0 }))
            return true;
    }
    return false;
}

/* "c=1" and "c1" have the key "c" and the value "1". The key is for g_free. */
static char *split_word(const char *word, const char **value)
{
    size_t length = strcspn(word, "=");
    *value = word[length] ? word + length + 1 : NULL;
    if (!*value && g_ascii_isalpha(word[0]) && g_ascii_isdigit(word[1])) {
        *value = word + 1;
        length = 1;
    }
    return g_strndup(word, length);
}

static const char *letters_of(const char *word, const char *key, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(letter_words); i++) {
        /* One letter alone is perf's, whose case matters. */
        if (same_name(letter_words[i][0], key) && (value || key[1]))
            return value && g_str_equal(value, "0") ? "" : letter_words[i][1];
    }
    if (is_counter_name(word))
        return "";
    return *word && !word[strspn(word, "ukhpUKHPGIDSWeb")] ? word : NULL;
}

bool is_modifier(const char *word)
{
    const char *value;
    g_autofree char *key = split_word(word, &value);
    /* ANY is also the name of many unit masks. */
    return letters_of(word, key, value) || same_name(key, "precise") || same_name(key, "period") ||
           (find_field(key, UINT_MAX) && (value || !same_name(key, "any")));
}

static struct error *apply_letters(struct event *event, const char *letters)
{
    bool user = strpbrk(letters, "uU"), kernel = strpbrk(letters, "kK"), hv = strchr(letters, 'h');
    if (user || kernel || hv) {
        event->exclude_user = !user && (event->exclude_user || !event->has_scope);
        event->exclude_kernel = !kernel && (event->exclude_kernel || !event->has_scope);
        event->exclude_hv = !hv && (event->exclude_hv || !event->has_scope);
        event->has_scope = true;
    }
    bool host = strchr(letters, 'H'), guest = strchr(letters, 'G');
    if (host || guest) {
        event->exclude_host = !host;
        event->exclude_guest = !guest;
    }
    event->exclude_idle |= strchr(letters, 'I') != NULL;
    event->pinned |= strchr(letters, 'D') != NULL;
    unsigned precision = 0;
    for (const char *at = letters; *at; at++)
        precision += g_ascii_tolower(*at) == 'p';
    if (precision > 3)
        return error_fault(EVENT_MALFORMED,
                           error_create("the most precise is :ppp", "there are too many p's"));
    if (precision)
        event->precise_ip = precision == 1 && strchr(letters, 'P') ? 3 : precision;
    return NULL;
}

/* e and I are perf's "exclusive" and "not idle", but with a counter mask, edge and invert. */
static bool is_perf_letter(const char *word, const char *const *words)
{
    if (!g_str_equal(word, "e") && !g_str_equal(word, "I"))
        return true;
    FOR_EACH_NAME (other, words) {
        const char *value;
        g_autofree char *key = split_word(other, &value);
        if (find_field(key, INTEL) == find_field("cmask", INTEL))
            return false;
    }
    return true;
}

struct error *event_modify(struct event *event, const char *const *words)
{
    g_autoptr(GString) letters = g_string_new("");
    bool drops_user = false, drops_kernel = false;
    FOR_EACH_NAME (word, words) {
        const char *value;
        g_autofree char *key = split_word(word, &value);
        /* Intel's metric files write a unit mask as u0x80. */
        bool is_mask = same_name(key, "u") && value && strpbrk(value, "xX");
        const char *own = is_mask ? NULL : letters_of(word, key, value);
        bool is_field = false;
        uint64_t level;
        if (own && is_perf_letter(word, words) && !(g_str_equal(word, "e") && !event->is_generic)) {
            g_string_append(letters, own);
            drops_user |= same_name(word, "u=0");
            drops_kernel |= same_name(word, "k=0");
            continue;
        }
        if (same_name(key, "precise")) {
            if (!read_number(value ?: "1", 10, &level) || level > 3)
                return bad_value(key, value);
            event->precise_ip = level;
            continue;
        }
        TRY(event_set_field(event, NULL, is_mask ? "umask" : key, value, &is_field));
        if (!is_field)
            return error_fault(EVENT_MALFORMED,
                               error_create("the usual ones are u, k and p, and for x86 events "
                                            "c=N, i and e; see docs/events.md",
                                            "%s cannot take the modifier '%s'",
                                            event->spelling ?: event->name, word));
    }
    if (drops_user != drops_kernel && !strpbrk(letters->str, "uk"))
        g_string_append(letters, drops_user ? "k" : "u");
    return apply_letters(event, letters->str);
}
