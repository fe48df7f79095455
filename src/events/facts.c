#include "events/facts.h"

#include "events/errata.h"
#include "events/libpfm.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum {
    INTEL_CYCLES = 0x3c,
    INTEL_SLOTS = 0x400,
    INTEL_FIRST_METRIC = 0x8000,
    INTEL_LOAD_LATENCY = 0x1cd,
    AMD_FLOPS = 0x03,
    ARM_CYCLES = 0x11,
    EVEN_COUNTERS = 0x55555555,
    PEBS_PRECISION = 2,
};

struct event event_blank(enum event_kind kind, const struct core *core)
{
    return (struct event){ .kind = kind,
                           .core = kind == EVENT_CORE ? core : NULL,
                           .scale = 1,
                           .fixed_counter = -1,
                           .errata = no_errata };
}

uint32_t core_all_counters(const struct core *core)
{
    return (UINT64_C(1) << core->general_counters) - 1;
}

static int fixed_counter_of(const struct core *core, uint64_t code)
{
    char *at = (char *)state_of(core)->fixed;
    for (unsigned counter = 0; counter < MIN(core->fixed_counters, 32); counter++) {
        if (strtoull(at, &at, 16) == code && code)
            return counter;
    }
    return -1;
}

int core_cycles_counter(const struct core *core)
{
    return fixed_counter_of(core, core->vendor == VENDOR_ARM ? ARM_CYCLES : INTEL_CYCLES);
}

/* "10:1 c0-c3:f 2a3-6a3:4": the mask of counters that Linux allows for event numbers, or for one
 * event number with these unit masks. */
static uint32_t allowed_counters(const struct core *core, uint64_t code)
{
    for (char *at = (char *)state_of(core)->constraints; *at;) {
        uint64_t low = strtoull(at, &at, 16), high = *at == '-' ? strtoull(at + 1, &at, 16) : low;
        if (*at != ':')
            break;
        uint32_t mask = strtoul(at + 1, &at, 16);
        uint64_t value = low > 0xff ? code & 0xffff : event_select(core, code);
        if (value >= low && value <= high && (low <= 0xff || !((code ^ low) & 0xff)))
            return mask;
    }
    return UINT32_MAX;
}

static void set_counters(struct event *event, uint32_t listed)
{
    const struct core *core = event->core;
    uint64_t select = event_select(core, event->code), plain = event->code & ~X86_ANY_THREAD;
    /* Where Linux and the vendor exclude each other, the event is precise and has rules of its own.
     */
    listed = listed ?: UINT32_MAX;
    event->counters =
        core_all_counters(core) & ((listed & allowed_counters(core, event->code)) ?: listed);
    event->fixed_counter = fixed_counter_of(core, plain);
    event->role = ROLE_PLAIN;
    event->leader_config = 0;
    if (core->vendor == VENDOR_INTEL && !select && plain >> 8) {
        /* Event 0 is how Linux is asked for a fixed counter, or for a share of the slots. */
        event->counters = 0;
        if (plain >= INTEL_FIRST_METRIC) {
            event->role = ROLE_SLOTS_METRIC;
            event->leader_config = INTEL_SLOTS;
        } else if (plain >> 8 <= MIN(core->fixed_counters, 32)) {
            event->fixed_counter = (plain >> 8) - 1;
            event->role = plain == INTEL_SLOTS ? ROLE_SLOTS : ROLE_PLAIN;
        }
    } else if (select == AMD_FLOPS && core_is(core, "znver1")) {
        event->role = ROLE_COUNTER_PAIR;
        event->counters &= EVEN_COUNTERS & core_all_counters(core) >> 1;
    } else if (event->code == INTEL_LOAD_LATENCY && state_of(core)->latency_leader) {
        event->role = ROLE_NEEDS_COMPANY;
        read_number(state_of(core)->latency_leader, 16, &event->leader_config);
    }
}

bool event_is_latency_leader(const struct event *event)
{
    return event->has_code && in_ranges(state_of(event->core)->latency_leader, event->code);
}

bool event_is_generic_offcore(const struct event *event)
{
    unsigned cache = event->config & 0xff;
    return event->type == PERF_TYPE_HW_CACHE && !event->has_code &&
           (cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_NODE);
}

/* What a table says of a code, and of the codes that differ from it only in their modifiers. */
struct kin {
    const struct row *same, *similar;
    uint32_t counters; /* that every row of this event number allows */
    struct names errata;
};

static void find_kin(const struct core *core, const struct table *table, uint64_t code,
                     uint64_t config1, struct kin *kin)
{
    FOR_EACH_ROW (row, table) {
        if (event_select(core, row->code) != event_select(core, code))
            continue;
        if (row->counters && (kin->counters & row->counters))
            kin->counters &= row->counters;
        if ((row->code ^ code) & ~X86_MODIFIERS)
            continue;
        kin->similar = kin->similar ?: row;
        if (row->code == code && row->config1 == config1 &&
            (!kin->same || (kin->same->flags & ~row->flags & ROW_DEPRECATED)))
            kin->same = row;
        /* Linux may give any name of a code a fixed counter, so all their errata apply. */
        g_auto(GStrv) ids = row->errata ? split_words(row->errata) : NULL;
        for (char **id = ids; id && *id; id++)
            names_add_once(&kin->errata, catalogue_text(catalogue_of(core), *id));
    }
}

static void apply_code(struct event *event, uint64_t code, uint64_t config1, const struct row *row)
{
    const struct core *core = event->core;
    struct catalogue *catalogue = catalogue_of(core);
    struct kin kin = { .counters = UINT32_MAX };
    find_kin(core, core_table(core), code, config1, &kin);
    if (!row && !kin.same && !state_of(core)->has_list)
        find_kin(core, libpfm_table(core), code, config1, &kin);
    row = row ?: kin.same;
    const struct row *like = row ?: kin.similar;
    unsigned flags = like ? like->flags : 0;
    if (!row && (code & X86_MODIFIERS))
        flags &= ROW_ALONE; /* a modified event cannot be sampled precisely */

    event->name = row ? row->name : catalogue_format(catalogue, "r%" PRIx64, code);
    event->description =
        row ? core_value(core, DESCRIPTIONS_FILE, "descriptions", row->name) : NULL;
    event->type = core->pmu_type;
    event->config = event->code = code;
    event->config1 = config1;
    event->has_code = true;
    event->is_listed = row;
    event->is_generic = false;
    event->max_precise = flags & (ROW_PRECISE | ROW_PRECISE_ONLY) ? PEBS_PRECISION : 0;
    event->must_be_precise = flags & ROW_PRECISE_ONLY;
    event->has_data_address = flags & ROW_ADDRESS;
    event->is_alone = flags & ROW_ALONE;
    event->errata = errata_of(core, code, names_of(kin.errata));
    set_counters(event, like ? like->counters : kin.counters);
    release_names(&kin.errata);
}

void event_set_code(struct event *event, uint64_t code, uint64_t config1)
{
    bool is_x86 = event->core->vendor != VENDOR_ARM;
    apply_code(event, is_x86 ? code & ~(uint64_t)X86_KERNEL_BITS : code, config1, NULL);
}

struct event event_of_row(const struct core *core, const struct row *row)
{
    struct event event = event_blank(EVENT_CORE, core);
    apply_code(&event, row->code, row->config1, row);
    event.spelling = event.name;
    return event;
}

struct event event_decode(const struct core *core, uint64_t code, uint64_t config1)
{
    struct event event = event_blank(EVENT_CORE, core);
    event_set_code(&event, code, config1);
    event.spelling = event.name;
    return event;
}

struct event event_of_generic(const struct core *core, const struct generic_event *generic)
{
    struct event event = event_blank(generic->kind, core);
    uint64_t code;
    const char *mapped = event.core ? core_value(core, NAMES_FILE, "names", generic->name) : NULL;
    if (mapped && *mapped == 'r' && read_number(mapped + 1, 16, &code))
        event_set_code(&event, code, 0);
    else if (event.core)
        event.counters = core_all_counters(core);
    if (!event.is_listed)
        event.name = generic->name;
    event.spelling = generic->name;
    event.description = event.description ?: generic->description;
    event.is_generic = true;
    event.type = generic->type;
    event.config = generic->config;
    if (event.core && core->cpus)
        event.config |= (uint64_t)core->pmu_type << PERF_PMU_TYPE_SHIFT;
    return event;
}
