/* This machine's geometry: caches and the page policy from sysfs, TLBs from cpuid. */
#include "models/geometry.h"

#include "base/kernel_file.h"
#include "cpus/cpus.h"

#include <string.h>
#include <sys/prctl.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/"

enum {
    CACHE_SETTINGS = (1 << (LEVEL_LLC + 1)) - 1,
    TLB_SETTINGS = (1 << LEVEL_COUNT) - 1 - CACHE_SETTINGS,
};

static char *read_text(const char *directory, const char *name)
{
    return kernel_file_read(NULL, "%s%s", directory, name) ?: g_strdup("");
}

static uint64_t read_number(const char *directory, const char *name)
{
    g_autofree char *text = read_text(directory, name);
    return g_ascii_strtoull(text, NULL, 10);
}

enum page_policy host_page_policy(void)
{
    if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1)
        return PAGES_NEVER;
    g_autofree char *own = read_text(HUGE_PAGES, "hugepages-2048kB/enabled");
    g_autofree char *general = read_text(HUGE_PAGES, "enabled");
    const char *choice = *own && !strstr(own, "[inherit]") ? own : general;
    return strstr(choice, "[always]")    ? PAGES_ALWAYS
           : strstr(choice, "[madvise]") ? PAGES_MADVISE
                                         : PAGES_NEVER;
}

/* Returns the settings that it found. */
static unsigned read_caches(struct geometry *geometry)
{
    unsigned found = 0;
    for (int index = 0;; index++) {
        g_autofree char *cache =
            g_strdup_printf("/sys/devices/system/cpu/cpu0/cache/index%d/", index);
        uint64_t depth = read_number(cache, "level");
        if (!depth)
            break;
        g_autofree char *type = read_text(cache, "type");
        enum level_name level = depth > 2                               ? LEVEL_LLC
                                : depth == 2                            ? LEVEL_L2
                                : g_str_has_prefix(type, "Instruction") ? LEVEL_L1I
                                                                        : LEVEL_L1D;
        uint64_t ways = read_number(cache, "ways_of_associativity");
        uint64_t size = read_number(cache, "size") << 10;
        uint64_t set_size = ways * geometry->line_size;
        if (depth > 3 || !ways || size < set_size)
            continue;
        geometry->levels[level] = (struct level_size){ size - size % set_size, ways };
        found |= 1U << level;
    }
    if (found >> LEVEL_L2 == 1) {
        geometry->levels[LEVEL_LLC] = (struct level_size){ 0 };
        found |= 1U << LEVEL_LLC;
    }
    return found;
}

#ifdef __x86_64__
struct leaf {
    unsigned eax, ebx, ecx, edx;
};

static struct leaf ask(unsigned number, unsigned subleaf)
{
    struct leaf leaf = { 0 };
    __get_cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

/* Each half of a register is for one side. A second level's ways are a code for a range. */
static void read_amd_tlbs(unsigned family, struct level_size *levels)
{
    static const uint8_t least_ways[16] = { 1, 1, 2, 3, 4, 6, 8, 8, 16, 16, 32, 48, 64, 96, 128 };
    /* From Zen 5, second levels are counted in 32s. Hypervisors hide the bit that says so. */
    bool in_32s = ask(0x80000021, 0).eax >> 14 & 1;
    unsigned first = ask(0x80000005, 0).ebx, second = ask(0x80000006, 0).ebx;
    for (int side = 0; side < 2; side++, first >>= 16, second >>= 16) {
        struct level_size *level = &levels[side ? LEVEL_DTLB1 : LEVEL_ITLB1];
        unsigned ways = first >> 8 & 0xff, entries = second & 0xfff;
        level[0] = (struct level_size){ first & 0xff, ways == 0xff ? 0 : ways };
        level[1] =
            (struct level_size){ entries << (in_32s || (family >= 0x1a && entries < 512) ? 5 : 0),
                                 least_ways[second >> 12 & 15] };
    }
}

/* A second level may be listed in parts, by the large pages that each holds beside small ones. */
static void read_intel_tlbs(struct level_size *levels)
{
    enum {
        NONE,
        DATA,
        CODE,
        UNIFIED,
        LOADS
    };
    bool is_hybrid = ask(7, 0).edx >> 15 & 1; /* the answer would depend on the core */
    for (unsigned i = 0, last = MIN(ask(0x18, 0).eax, 32); !is_hybrid && i <= last; i++) {
        struct leaf leaf = ask(0x18, i);
        unsigned type = leaf.edx & 31, depth = leaf.edx >> 5 & 7, ways = leaf.ebx >> 16;
        if (type == NONE || type > LOADS || !(leaf.ebx & 1) || depth < 1 || depth > 2)
            continue;
        for (int side = 0; side < 2; side++) {
            struct level_size *level = &levels[(side ? LEVEL_DTLB1 : LEVEL_ITLB1) + depth - 1];
            if (type == UNIFIED || (type == CODE) != side)
                *level = (struct level_size){ level->size + (uint64_t)ways * leaf.ecx,
                                              level->ways + ways };
        }
    }
}

/* The figures listed for a known CPU stand where cpuid is silent, as on older Intel CPUs and under
 * many hypervisors, and give the exact ways where cpuid agrees on the size. */
static unsigned read_cpuid(struct geometry *geometry)
{
    struct leaf identity = ask(0, 0);
    unsigned vendor[4] = { identity.ebx, identity.edx, identity.ecx }, signature = ask(1, 0).eax;
    unsigned family = (signature >> 8 & 15) + (signature >> 20 & 0xff), found = 0;
    g_autofree char *id =
        g_strdup_printf("%s-%u-%X-%X", (const char *)vendor, family,
                        (signature >> 12 & 0xf0) | (signature >> 4 & 15), signature & 15);
    SCOPED(cpu) struct cpu *cpu = NULL;
    error_destroy(cpu_find(id, &cpu));
    if (cpu) {
        geometry_of_cpu(cpu->name, geometry);
        found = CACHE_SETTINGS | TLB_SETTINGS;
    }
    struct level_size told[LEVEL_COUNT] = { 0 };
    if (identity.ebx == signature_INTEL_ebx)
        read_intel_tlbs(told);
    else
        read_amd_tlbs(family, told);
    /* Unless it passes the real ones on, QEMU gives every CPU these. */
    bool is_made_up = told[LEVEL_DTLB1].size == 255;
    for (enum level_name level = LEVEL_DTLB1; level < LEVEL_COUNT && !is_made_up; level++) {
        if (!told[level].size || told[level].size % MAX(told[level].ways, 1))
            continue;
        if (!cpu || told[level].size != geometry->levels[level].size)
            geometry->levels[level] = told[level];
        found |= 1U << level;
    }
    return found;
}
#endif

unsigned geometry_of_host(struct geometry *ret)
{
    *ret = (struct geometry){ .pages = host_page_policy() };
    geometry_of_cpu("x86-64-v3", ret);
    unsigned found = 0;
#ifdef __x86_64__
    found = read_cpuid(ret);
#endif
    found |= read_caches(ret);
    return (CACHE_SETTINGS | TLB_SETTINGS) & ~found;
}
