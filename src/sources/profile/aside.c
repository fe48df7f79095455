#include "sources/profile/aside.h"

static void choose(struct aside *aside, const cpu_set_t *cpus)
{
    if (aside->is_active && !CPU_EQUAL(cpus, &aside->chosen) &&
        !sched_setaffinity(0, sizeof(*cpus), cpus))
        aside->chosen = *cpus;
}

void aside_begin(struct aside *aside)
{
    aside->is_active = !sched_getaffinity(0, sizeof(aside->allowed), &aside->allowed);
    aside->chosen = aside->allowed;
}

void aside_avoid(struct aside *aside, const cpu_set_t *busy)
{
    cpu_set_t others;
    CPU_AND(&others, busy, &aside->allowed);
    CPU_XOR(&others, &others, &aside->allowed);
    choose(aside, CPU_COUNT(&others) ? &others : &aside->allowed);
}

void aside_end(struct aside *aside)
{
    choose(aside, &aside->allowed);
    aside->is_active = false;
}
