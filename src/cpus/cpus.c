#include "cpus/cpus.h"

#include <string.h>

#include "base/embedded.h"
#include "base/suggest.h"

#define FEATURES_FILE "cpus/x86-features.ini"

static const char *const models_files[] = { "cpus/x86-models.ini", "cpus/arm-models.ini" };

struct cpu_id {
    const char *vendor;
    unsigned family, model, stepping;
    bool has_stepping;
};

/* A key's value in a model or else in the one that it extends. */
static char *inherited(GKeyFile *models, const char *name, const char *key)
{
    for (g_autofree char *at = g_strdup(name); at;) {
        char *value = g_key_file_get_value(models, at, key, NULL);
        if (value)
            return value;
        g_autofree char *child = at;
        at = g_key_file_get_value(models, child, "extends", NULL);
    }
    return g_strdup("");
}

/* Ranges are hexadecimal: "3C 60-7F". */
static bool in_ranges(GKeyFile *models, const char *name, const char *key, unsigned value)
{
    g_auto(GStrv) ranges = key_file_list(models, name, key);
    for (char **range = ranges; *range; range++) {
        char *end;
        uint64_t low = g_ascii_strtoull(*range, &end, 16);
        if (value >= low && value <= (*end ? g_ascii_strtoull(end + 1, NULL, 16) : low))
            return true;
    }
    return false;
}

static unsigned first_number(const char *text, unsigned base)
{
    return text ? (unsigned)g_ascii_strtoull(text, NULL, base) : 0;
}

static bool parse_id(GStrv parts, struct cpu_id *ret)
{
    guint count = g_strv_length(parts);
    guint64 family, model, stepping = 0;
    if (count < 3 || count > 4 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, 270, &family, NULL) ||
        !g_ascii_string_to_unsigned(parts[2], 16, 0, 0xff, &model, NULL) ||
        (count == 4 && !g_ascii_string_to_unsigned(parts[3], 16, 0, 0xf, &stepping, NULL)))
        return false;
    *ret = (struct cpu_id){ parts[0], family, model, stepping, count == 4 };
    return true;
}

static bool has_id(GKeyFile *models, const char *name, const struct cpu_id *id)
{
    g_autofree char *vendor = inherited(models, name, "vendor");
    g_autofree char *family = inherited(models, name, "family");
    return in_ranges(models, name, "models", id->model) &&
           g_ascii_strcasecmp(vendor, id->vendor) == 0 && first_number(family, 10) == id->family &&
           (!id->has_stepping || !g_key_file_has_key(models, name, "steppings", NULL) ||
            in_ranges(models, name, "steppings", id->stepping));
}

static bool has_name(GKeyFile *models, const char *name, const char *typed)
{
    g_auto(GStrv) aliases = key_file_list(models, name, "aliases");
    return strcmp(name, typed) == 0 || g_strv_contains((const char *const *)aliases, typed);
}

static struct cpu_feature *find_feature(const struct cpu *cpu, const char *name)
{
    for (guint i = 0; i < cpu->features->len; i++)
        if (strcmp(g_array_index(cpu->features, struct cpu_feature, i).name, name) == 0)
            return &g_array_index(cpu->features, struct cpu_feature, i);
    g_error("%s does not list the feature %s", FEATURES_FILE, name);
}

bool cpu_has(const struct cpu *cpu, const char *feature)
{
    return find_feature(cpu, feature)->present;
}

static void clear_feature(void *feature)
{
    g_free(((struct cpu_feature *)feature)->name);
}

/* A group is "LEAF[.SUBLEAF] REGISTER"; a value is a bit's number, with "?" if often disabled. */
static GArray *read_features(void)
{
    GArray *features = g_array_new(FALSE, FALSE, sizeof(struct cpu_feature));
    g_array_set_clear_func(features, clear_feature);
    g_autoptr(GKeyFile) keys = embedded_key_file(FEATURES_FILE);
    g_auto(GStrv) groups = g_key_file_get_groups(keys, NULL);
    for (char **group = groups; *group; group++) {
        const char *dot = strchr(*group, '.');
        struct cpu_feature feature = {
            .leaf = first_number(*group, 16),
            .subleaf = dot ? first_number(dot + 1, 16) : UINT32_MAX,
            .word = (*group)[strlen(*group) - 2] - 'a',
        };
        g_autofree char **names = g_key_file_get_keys(keys, *group, NULL, NULL);
        for (char **name = names; *name; name++) {
            g_autofree char *value = g_key_file_get_value(keys, *group, *name, NULL);
            feature.name = *name;
            feature.bit = first_number(value, 10);
            feature.often_disabled = g_str_has_suffix(value, "?");
            g_array_append_val(features, feature);
        }
    }
    return features;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void apply_features(GKeyFile *models, const char *name, struct cpu *cpu)
{
    g_autofree char *base = g_key_file_get_value(models, name, "extends", NULL);
    if (base)
        apply_features(models, base, cpu);
    static const char *const keys[] = { "adds", "unassumed", "drops" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_auto(GStrv) features = key_file_list(models, name, keys[i]);
        for (char **feature = features; *feature; feature++)
            find_feature(cpu, *feature)->present = strcmp(keys[i], "drops") != 0;
    }
}

static struct cpu *create_cpu(GKeyFile *models, const char *name, const struct cpu_id *id)
{
    /* An architecture level has no model of its own. */
    g_autofree char *example = g_key_file_get_value(models, name, "example", NULL);
    const char *chip = example ?: name;
    g_autofree char *family = inherited(models, chip, "family");
    g_autofree char *model = inherited(models, chip, "models");
    g_autofree char *stepping = g_key_file_get_value(models, chip, "steppings", NULL);
    struct cpu *cpu = g_new(struct cpu, 1);
    *cpu = (struct cpu){
        .name = g_strdup(name),
        .vendor = inherited(models, chip, "vendor"),
        .family = first_number(family, 10),
        .model = id ? id->model : first_number(model, 16),
        .stepping = id && id->has_stepping ? id->stepping : first_number(stepping, 16),
        .features = read_features(),
    };
    cpu->is_x86 = !g_str_equal(cpu->vendor, "Arm");
    apply_features(models, name, cpu);
    return cpu;
}

GStrv cpu_names(void)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(models_files); i++) {
        g_autoptr(GKeyFile) models = embedded_key_file(models_files[i]);
        g_auto(GStrv) names = g_key_file_get_groups(models, NULL);
        g_strv_builder_addv(all, (const char **)names);
    }
    return g_strv_builder_end(all);
}

struct error *cpu_find(const char *name, struct cpu **ret)
{
    g_autofree char *typed = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "_", '-');
    g_auto(GStrv) parts = g_strsplit(typed, "-", 0);
    struct cpu_id id;
    bool is_id = parse_id(parts, &id);
    for (size_t i = 0; i < G_N_ELEMENTS(models_files); i++) {
        g_autoptr(GKeyFile) models = embedded_key_file(models_files[i]);
        g_auto(GStrv) names = g_key_file_get_groups(models, NULL);
        for (char **candidate = names; *candidate; candidate++) {
            if (is_id ? has_id(models, *candidate, &id) : has_name(models, *candidate, typed)) {
                *ret = create_cpu(models, *candidate, is_id ? &id : NULL);
                return NULL;
            }
        }
    }
    g_auto(GStrv) known = cpu_names();
    return error_unknown("CPU", name, (const char *const *)known, NULL);
}

void cpu_destroy(struct cpu *cpu)
{
    if (!cpu)
        return;
    g_array_unref(cpu->features);
    g_free(cpu->name);
    g_free(cpu->vendor);
    g_free(cpu);
}
