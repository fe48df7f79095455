/* The CPUs that --cpu can name, from data/cpus. */
#pragma once

#include "base/error.h"
#include "base/scoped.h"

#include <stdbool.h>
#include <stdint.h>

enum cpuid_word {
    CPUID_EAX,
    CPUID_EBX,
    CPUID_ECX,
    CPUID_EDX,
};

struct cpu_feature {
    char *name;             /* GCC's, where it has one */
    uint32_t leaf, subleaf; /* UINT32_MAX for a leaf that has no subleaves */
    enum cpuid_word word;
    unsigned bit;
    bool often_disabled; /* by firmware, kernel or hypervisor */
    bool present;
};

struct cpu {
    char *name; /* GCC's */
    char *vendor;
    bool is_x86;                      /* any other has a name and a vendor only */
    unsigned family, model, stepping; /* those asked for, or typical ones */
    GArray *features;                 /* struct cpu_feature: all that are known, present or not */
};

/* `name` is GCC's name, an alias, or VENDOR-FAMILY-MODEL[-STEPPING], in either letter case. */
MUST_CHECK struct error *cpu_find(const char *name, struct cpu **ret);
void cpu_destroy(struct cpu *cpu); /* accepts NULL */
DEFINE_SCOPED(cpu, cpu_destroy)

GStrv cpu_names(void); /* GCC's, for g_strfreev */

bool cpu_has(const struct cpu *cpu, const char *feature);
