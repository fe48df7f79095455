/* The `stat` file of a process or thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Numbered as in proc(5). */
enum stat_field {
    STAT_PARENT = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILDREN_MINOR_FAULTS,
    STAT_MAJOR_FAULTS,
    STAT_CHILDREN_MAJOR_FAULTS,
    STAT_USER_TICKS,
    STAT_SYSTEM_TICKS,
    STAT_CHILDREN_USER_TICKS,
    STAT_CHILDREN_SYSTEM_TICKS,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
    STAT_RESIDENT_PAGES = 24,
    STAT_CODE_END = 27,
    STAT_STACK_START,
    STAT_ARGUMENTS_START = 48,
    STAT_ARGUMENTS_END,
    STAT_FIELD_COUNT
};

struct proc_stat {
    char name[16];
    char state;
    uint64_t fields[STAT_FIELD_COUNT];
};

bool proc_stat_parse(const char *text, struct proc_stat *ret);

/* False if there is no such process. */
bool proc_stat_read(pid_t pid, struct proc_stat *ret);

uint64_t proc_ticks_ns(uint64_t ticks);

/* proc_stat_read, with the process's exact CPU time, and in whole ticks that of those it reaped. */
bool proc_stat_read_timed(pid_t pid, struct proc_stat *ret, uint64_t *ret_own_ns,
                          uint64_t *ret_reaped_ns);
