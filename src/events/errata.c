#include "events/errata.h"

static const char errata_file[] = "events/errata.ini";

const struct erratum *const no_errata[] = { NULL };

/* `section` may be NULL. */
static struct erratum *create_erratum(struct catalogue *catalogue, const char *id,
                                      const struct ini_section *section)
{
    struct erratum erratum = {
        .id = catalogue_text(catalogue, id),
        .effect = "The vendor lists this erratum for the event; its effect is not known here.",
        .direction = "unknown",
        .source = "the vendor's event list",
    };
    if (section) {
        erratum.effect = section_value(section, "effect") ?: erratum.effect;
        erratum.direction = section_value(section, "direction") ?: erratum.direction;
        erratum.source = section_value(section, "source") ?: erratum.source;
        erratum.is_confirmed = same_name(section_value(section, "confirmed") ?: "", "yes");
        erratum.needs_smt = same_name(section_value(section, "smt") ?: "", "yes");
    }
    return catalogue_copy(catalogue, &erratum, sizeof(erratum));
}

static struct erratum *find_erratum(struct catalogue *catalogue, const char *id)
{
    struct erratum *known = catalogue_recall(catalogue, errata_file, id);
    if (known)
        return known;
    g_autoptr(GPtrArray) sections = data_sections(catalogue, errata_file, "erratum", NULL);
    const struct ini_section *section = NULL;
    for (guint i = 0; i < sections->len; i++) {
        const char *ids = section_name(sections->pdata[i]);
        if (strstr(ids, id) && any_word_matches(ids, id))
            section = sections->pdata[i];
    }
    return catalogue_remember(catalogue, errata_file, id, create_erratum(catalogue, id, section));
}

struct own_erratum {
    const char *id, *events;
};

/* Those that name the core's family themselves. Ends with a NULL id. */
static const struct own_erratum *own_errata(const struct core *core)
{
    struct catalogue *catalogue = catalogue_of(core);
    const struct own_erratum *known = catalogue_recall(catalogue, core->lineage, errata_file);
    if (known)
        return known;
    g_autoptr(GPtrArray) sections = data_sections(catalogue, errata_file, "erratum", NULL);
    struct own_erratum *own = catalogue_allocate(catalogue, (sections->len + 1) * sizeof(*own));
    for (guint i = 0, count = 0; i < sections->len; i++) {
        if (!any_word_matches(section_value(sections->pdata[i], "families"), core->name))
            continue;
        char *id = catalogue_text(catalogue, section_name(sections->pdata[i]));
        own[count++] = (struct own_erratum){ strsep(&id, " "),
                                             section_value(sections->pdata[i], "events") ?: "" };
    }
    return catalogue_remember(catalogue, core->lineage, errata_file, own);
}

/* "c0 d0-d3 r1c0": event numbers, and whole codes after an r. */
static bool covers(const char *events, const struct core *core, uint64_t code)
{
    const char *codes = strchr(events, 'r');
    for (; codes; codes = strchr(codes + 1, 'r')) {
        if (strtoull(codes + 1, NULL, 16) == (code & ~X86_MODIFIERS))
            return true;
    }
    return in_ranges(events, event_select(core, code));
}

const struct erratum *const *errata_of(const struct core *core, uint64_t code,
                                       const char *const *ids)
{
    struct catalogue *catalogue = catalogue_of(core);
    SCOPED(names) struct names all = { 0 };
    FOR_EACH_NAME (id, ids)
        names_add_once(&all, id);
    for (const struct own_erratum *own = own_errata(core); own->id; own++) {
        if (covers(own->events, core, code))
            names_add_once(&all, own->id);
    }
    if (!names_count(all))
        return no_errata;
    const struct erratum **errata =
        catalogue_allocate(catalogue, (names_count(all) + 1) * sizeof(*errata));
    for (unsigned i = 0; i < names_count(all); i++)
        errata[i] = find_erratum(catalogue, names_of(all)[i]);
    return errata;
}
