#include "plan/gate_limits.h"

#include "base/containers.h"
#include "base/text_file.h"

#include <math.h>

static const char forms[] =
    "write it as instructions=2% or =+5000 for a change, =1.5M for a value, "
    "or instructions@NAME=2% for a function or region";

static void clear_limit(void *element)
{
    struct limit *limit = element;
    g_free(limit->text);
    g_free(limit->quantity);
    g_free(limit->place);
}

GArray *limits_create(void)
{
    GArray *limits = g_array_new(false, true, sizeof(struct limit));
    g_array_set_clear_func(limits, clear_limit);
    return limits;
}

/* 1,000,000 and 2,5 are clear; 1,000 is a thousand to some and one to others. */
static struct error *remove_commas(GString *number, const char *typed)
{
    if (g_regex_match_simple("^[-+]?[1-9]\\d{0,2},\\d{3}(?![\\d,.])", number->str, G_REGEX_RAW, 0))
        return error_create("leave out a thousands separator, or write a decimal point",
                            "the comma in '%s' is ambiguous", typed);
    bool groups = g_regex_match_simple("^[-+]?[1-9]\\d{0,2}(,\\d{3})+(?![\\d,])", number->str,
                                       G_REGEX_RAW, 0);
    g_string_replace(number, ",", groups ? "" : ".", 0);
    return NULL;
}

static struct error *parse_amount(const char *typed, struct limit *limit)
{
    static const struct {
        const char *name;
        long double times, over;
        const char *unit;
    } units[] = {
        { "", 1, 1 },
        { "%", 1, 1 },
        { "k", 1e3, 1 },
        { "M", 1e6, 1 },
        { "G", 1e9, 1 },
        { "T", 1e12, 1 },
        { "s", 1, 1, "seconds" },
        { "ms", 1, 1e3, "seconds" },
        { "us", 1, 1e6, "seconds" },
        { "ns", 1, 1e9, "seconds" },
        { "B", 1, 1, "bytes" },
        { "kB", 1e3, 1, "bytes" },
        { "MB", 1e6, 1, "bytes" },
        { "GB", 1e9, 1, "bytes" },
        { "TB", 1e12, 1, "bytes" },
        { "KiB", 0x1p10, 1, "bytes" },
        { "MiB", 0x1p20, 1, "bytes" },
        { "GiB", 0x1p30, 1, "bytes" },
        { "TiB", 0x1p40, 1, "bytes" },
    };
    g_autoptr(GString) number = g_string_new(typed);
    FOR_EACH_NAME (filler, ((const char *const[]){ " ", "\t", "_", "\u00a0", "\u202f", NULL }))
        g_string_replace(number, filler, "", 0);
    TRY(remove_commas(number, typed));
    char *end, sign = number->str[0];
    long double amount = strtold(number->str, &end);
    size_t unit = 0;
    while (unit < G_N_ELEMENTS(units) && g_ascii_strcasecmp(end, units[unit].name) != 0)
        unit++;
    if (end == number->str || !isfinite(amount) || unit == G_N_ELEMENTS(units))
        return error_create(forms, "'%s' is not an amount, in the limit '%s'", typed, limit->text);
    bool has_sign = sign == '+' || sign == '-';
    limit->kind = *end == '%' ? LIMIT_PERCENT : has_sign ? LIMIT_CHANGE : LIMIT_VALUE;
    limit->unit = units[unit].unit;
    limit->has_prefix = !limit->unit && units[unit].times > 1;
    limit->amount = amount * units[unit].times / units[unit].over;
    if (limit->kind == LIMIT_PERCENT && !has_sign && !limit->is_upper)
        limit->amount = -limit->amount;
    return NULL;
}

static void parse_place(const char *place, struct limit *limit)
{
    FOR_EACH_NAME (kind, ((const char *const[]){ "function", "region", "module", "syscall", "data",
                                                 "thread", "process", NULL })) {
        size_t length = strlen(kind);
        if (!limit->grouping && g_ascii_strncasecmp(place, kind, length) == 0 &&
            place[length] == ':' && place[length + 1] != ':') {
            limit->grouping = kind;
            place += length + 1;
        }
    }
    limit->place = g_strstrip(g_strdup(place));
}

static struct error *add_one(GArray *limits, const char *text, bool is_upper)
{
    g_array_set_size(limits, limits->len + 1);
    struct limit *limit = &g_array_index(limits, struct limit, limits->len - 1);
    *limit = (struct limit){ g_strstrip(g_strdup(text)), g_strdup(text), .is_upper = is_upper };
    char *equals = strrchr(limit->quantity, '=');
    if (!equals)
        return error_create(forms, "the limit '%s' has no %s", limit->text,
                            g_ascii_isalpha(*limit->text) ? "amount" : "name");
    *equals = '\0';
    TRY(parse_amount(g_strstrip(equals + 1), limit));
    char *at = strchr(limit->quantity, '@');
    if (at) {
        *at = '\0';
        parse_place(g_strstrip(at + 1), limit);
    }
    if (!*g_strstrip(limit->quantity) || (limit->place && !*limit->place))
        return error_create(forms, "a name is missing in the limit '%s'", limit->text);
    return NULL;
}

struct error *limits_add(GArray *limits, const char *text, bool is_upper)
{
    /* A comma separates limits only after an amount: C++ names and numbers have commas too. */
    g_auto(GStrv) parts = g_regex_split_simple(
        "=[-+ ]*[\\d.][\\d.,_ ]*[%a-zA-Z]{0,3}\\K *[,;] *(?=[a-zA-Z])", text, G_REGEX_RAW, 0);
    if (!*parts)
        return error_create(forms, "a limit is empty");
    for (char **part = parts; *part; part++)
        TRY(add_one(limits, *part, is_upper));
    return NULL;
}

static struct error *read_line(GArray *limits, const GRegex *form, char *line)
{
    if (!*g_strstrip(line) || *line == '#')
        return NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, line, 0, &match))
        return error_create("write a line as: fail-above instructions=2%",
                            "expected fail-above, fail-below or a # comment");
    g_autofree char *direction = g_match_info_fetch(match, 1), *text = g_match_info_fetch(match, 3);
    return limits_add(limits, text, g_ascii_strcasecmp(direction, "above") == 0);
}

struct error *limits_read(GArray *limits, const char *path)
{
    g_autofree char *text = NULL;
    TRY(text_file_read(path, &text));
    g_autoptr(GRegex) form =
        g_regex_new("^(?:--)?fail[-_ ](above|below)[\\s=:]+(['\"]?)(.+?)\\2(?:\\s+#.*)?$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_regex_split_simple(
        "\r\n|\r|\n", text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0), G_REGEX_RAW, 0);
    guint before = limits->len;
    for (int i = 0; lines[i]; i++)
        TRY(error_at(path, i + 1, read_line(limits, form, lines[i])));
    if (limits->len == before)
        return error_create("add a line such as: fail-above instructions=2%", "%s has no limits",
                            path);
    return NULL;
}
