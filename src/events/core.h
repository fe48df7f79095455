/* A core as the catalogue's own files see it: its family's data, and its lists of events. */
#pragma once

#include "events/data.h"
#include "events/listing.h"

struct table;

/* The x86 event-select register, as perf_event_attr.config holds it. */
enum {
    X86_EDGE = 1 << 18,
    X86_ANY_THREAD = 1 << 21,
    X86_INVERT = 1 << 23,
    X86_KERNEL_BITS = 0x530000, /* privilege, interrupt and enable: the kernel sets them */
};
#define X86_COUNTER_MASK UINT64_C(0xff000000)
#define X86_MODIFIERS (X86_EDGE | X86_ANY_THREAD | X86_INVERT | X86_COUNTER_MASK)

struct core_state {
    struct core core;
    struct catalogue *catalogue;
    const char *fixed;       /* the code that each fixed counter counts */
    const char *constraints; /* see families.ini for these three */
    const char *exclusive;
    const char *latency_leader;
    const char *libpfm;
    const char *table_family; /* whose table lists its events, or NULL */
    bool has_list;            /* of the vendor's */
    const struct table *table;
};

static inline struct core_state *state_of(const struct core *core)
{
    return (struct core_state *)core;
}

static inline struct catalogue *catalogue_of(const struct core *core)
{
    return state_of(core)->catalogue;
}

/* Whether its events are known by the vendor's names. */
static inline bool core_is_known(const struct core *core)
{
    return state_of(core)->has_list || state_of(core)->libpfm;
}

/* The event number without unit mask or modifiers. */
static inline uint64_t event_select(const struct core *core, uint64_t code)
{
    if (core->vendor == VENDOR_INTEL) /* whose bits from 32 up are modifiers */
        return code & 0xff;
    return core->vendor == VENDOR_ARM ? code : (code & 0xff) | (code >> 24 & 0xf00);
}

/* Appends `name` and then the families that it extends. */
MUST_CHECK struct error *family_lineage(struct catalogue *catalogue, const char *name,
                                        struct names *lineage);

/* A key of the core's family, or of the nearest that it extends. NULL if it is missing or "none".
 */
const char *core_setting(const struct core *core, const char *key);

/* The sections "KIND FAMILY" of the core's lineage, the nearest first. Ends in NULL. */
const struct ini_section *const *core_sections(const struct core *core, const char *file,
                                               const char *kind);

/* The value of `key` in the first of those that has it. */
const char *core_value(const struct core *core, const char *file, const char *kind,
                       const char *key);

/* Adds a core of a family that exists. */
struct core *processor_add_core(struct catalogue *catalogue, struct processor *processor,
                                const char *family, const char *pmu);

/* Appends the name of each family and hybrid. */
void processor_names(struct catalogue *catalogue, struct names *names);

/* The "family" or "hybrid" section for an id, as "GenuineIntel-6-3F-2" or "Arm-41-D0C-r3p1". */
const struct ini_section *section_of_id(struct catalogue *catalogue, const char *id);
char *id_of_midr(uint64_t midr); /* for g_free */

/* The family of the core behind `pmu` in such a section, or NULL. A NULL `pmu` means the first. */
const char *family_behind(struct catalogue *catalogue, const struct ini_section *section,
                          const char *pmu);
