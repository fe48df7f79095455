/* perf's form PMU/TERM,TERM/MODIFIERS, in which sysfs also defines its events. */
#include "events/spelling.h"

#include "base/suggest.h"
#include "events/sysfs.h"

static struct error *malformed(const char *spelling, const char *fault)
{
    return error_fault(EVENT_MALFORMED,
                       error_create("write it as in cpu/event=0xc2,umask=1/u or msr/tsc/",
                                    "the event '%s' %s", spelling, fault));
}

static bool is_core_pmu(const char *pmu)
{
    return g_str_equal(pmu, "cpu") || g_str_has_prefix(pmu, "cpu_") ||
           g_str_has_prefix(pmu, "armv");
}

/* The core that `pmu` means, or NULL. */
static const struct core *core_of_pmu(const struct core *asked, const char *pmu)
{
    const struct processor *processor = asked->processor;
    const struct core *named = processor_core(processor, pmu);
    bool is_arm = g_str_has_prefix(pmu, "armv");
    if (named || !is_core_pmu(pmu))
        return named;
    if (!processor->is_host && !processor->is_known)
        return asked;
    return g_str_equal(pmu, "cpu") || (is_arm && asked->vendor == VENDOR_ARM) ? asked : NULL;
}

static struct error *set_fields(struct event *event, const char *pmu, const char *spelling,
                                char **terms)
{
    for (char **term = terms; *term; term++) {
        char *value = *term;
        const char *key = g_strstrip(strsep(&value, "="));
        bool is_field = !*key || same_name(key, "name") || same_name(key, "metric-id") ||
                        same_name(key, "freq") || same_name(key, "percore");
        if (!is_field)
            TRY(event_set_field(event, pmu, key, value ? g_strstrip(value) : NULL, &is_field));
        if (!is_field) {
            g_autofree char *fault = g_strdup_printf("has the unknown term '%s'", key);
            return malformed(spelling, fault);
        }
    }
    return NULL;
}

/* An event with no field set. It is absent if it is no core's and the host has no such PMU. */
static struct event event_of_pmu(const struct core *asked, const struct core *core, const char *pmu)
{
    if (core)
        return event_decode(core, 0, 0);
    struct event event = event_blank(EVENT_OTHER, NULL);
    g_autofree char *type = asked->processor->is_host ? sysfs_pmu_file(pmu, "", "type") : NULL;
    event.type = type ? strtoul(type, NULL, 10) : UINT32_MAX;
    event.is_absent = !type;
    return event;
}

/* Makes the blank `event` the one that sysfs lists. */
static bool apply_listed(struct catalogue *catalogue, const char *pmu, const char *name,
                         struct event *event)
{
    g_auto(GStrv) names = sysfs_pmu_events(pmu);
    char **listed = names;
    while (*listed && !same_name(*listed, name))
        listed++;
    g_autofree char *text = *listed ? sysfs_pmu_file(pmu, "events", *listed) : NULL;
    if (!text)
        return false;
    g_auto(GStrv) terms = g_strsplit(text, ",", 0);
    g_autoptr(error_value) error = set_fields(event, pmu, text, terms);
    g_autofree char *scale_file = g_strconcat(*listed, ".scale", NULL);
    g_autofree char *unit_file = g_strconcat(*listed, ".unit", NULL);
    g_autofree char *scale = sysfs_pmu_file(pmu, "events", scale_file);
    g_autofree char *unit = sysfs_pmu_file(pmu, "events", unit_file);
    event->scale = scale ? g_ascii_strtod(scale, NULL) : 1;
    event->unit = catalogue_text(catalogue, unit);
    if (!event->is_listed)
        event->name = catalogue_format(catalogue, "%s/%s/", pmu, *listed);
    return !error;
}

bool event_of_sysfs(const struct core *core, const char *name, struct event *ret)
{
    if (!core->processor->is_host)
        return false;
    *ret = event_of_pmu(core, core, core->pmu);
    if (apply_listed(catalogue_of(core), core->pmu, name, ret))
        return true;
    g_auto(GStrv) pmus = sysfs_pmus();
    unsigned found = 0;
    for (char **pmu = pmus; *pmu; pmu++) {
        struct event event = event_of_pmu(core, NULL, *pmu);
        if (!is_core_pmu(*pmu) && apply_listed(catalogue_of(core), *pmu, name, &event) && !found++)
            *ret = event;
    }
    return found == 1; /* one of several memory controllers would pass for all */
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct error *start_with_name(const struct core *asked, const char *pmu, const char *name,
                                     struct event *event)
{
    struct event listed = *event;
    if (pmu && apply_listed(catalogue_of(asked), pmu, name, &listed)) {
        *event = listed;
        return NULL;
    }
    g_autofree char *unusable = pmu ? sysfs_pmu_file(pmu, "events", name) : NULL;
    if (unusable)
        return malformed(name, "needs values that sysfs leaves open");
    if (event->core)
        return event_parse(event->core, name, event);
    g_auto(GStrv) names = sysfs_pmu_events(pmu);
    return error_fault(EVENT_UNKNOWN, error_unknown("event", name, (const char *const *)names,
                                                    "'assay events' lists the kernel's events"));
}

// NOLINTNEXTLINE(misc-no-recursion)
struct error *event_of_terms(const struct core *asked, const char *spelling, struct event *ret)
{
    g_auto(GStrv) parts = g_strsplit(spelling, "/", 0);
    if (g_strv_length(parts) != 3 || !*parts[0])
        return malformed(spelling, "needs a PMU and two slashes");
    g_autofree char *pmu = g_ascii_strdown(parts[0], -1);
    const struct core *core = core_of_pmu(asked, pmu);
    if (!core && is_core_pmu(pmu))
        return error_fault(EVENT_ELSEWHERE,
                           error_create("leave out the PMU's name, to count on every core",
                                        "the PMU %s is not on this CPU (%s)", pmu,
                                        asked->processor->name));
    *ret = event_of_pmu(asked, core, pmu);
    if (!core)
        ret->name = catalogue_format(catalogue_of(asked), "%s/%s/", pmu, parts[1]);
    const char *host_pmu = !asked->processor->is_host ? NULL : core ? core->pmu : pmu;
    g_auto(GStrv) terms = g_strsplit(parts[1], ",", 0);
    /* An event's name may stand in place of the PMU's: cycles/period=1000/u. */
    if (!core && terms[0] && is_modifier(g_strstrip(terms[0]))) {
        g_autofree char *list = g_strjoinv(":", terms);
        g_autofree char *plain = g_strjoin(":", parts[0], list, *parts[2] ? parts[2] : NULL, NULL);
        struct event named;
        g_autoptr(error_value) error = event_parse(asked, plain, &named);
        if (!error) {
            *ret = named;
            return NULL;
        }
    }
    if (core && !terms[0])
        return malformed(spelling, "names nothing to count");
    /* The first term may be a name, with modifiers of its own: cpu_core/cycles:u/. */
    bool has_name = terms[0] && strcspn(terms[0], ":") <= strcspn(terms[0], "=") &&
                    !is_modifier(g_strstrip(terms[0]));
    if (has_name && !ret->is_absent)
        TRY(start_with_name(asked, host_pmu, terms[0], ret));
    if (!ret->is_absent)
        TRY(set_fields(ret, host_pmu, spelling, terms + has_name));
    g_auto(GStrv) modifiers = g_strsplit(parts[2] + (*parts[2] == ':'), ":", 0);
    return event_modify(ret, (const char *const *)modifiers);
}
