/* What the kernel has accounted so far to a process and its descendants. */
#pragma once

#include "procfs/tree.h"

/* All but the resident memory are sums since the start. */
enum account {
    ACCOUNT_CPU,
    ACCOUNT_RUNNABLE,
    ACCOUNT_MINOR_FAULTS,
    ACCOUNT_MAJOR_FAULTS,
    ACCOUNT_SWITCHES,
    ACCOUNT_RESIDENT,
    ACCOUNT_COUNT
};

struct accounts {
    uint64_t values[ACCOUNT_COUNT];
};

struct accountant *accountant_create(pid_t root);
void accountant_destroy(struct accountant *accountant); /* accepts NULL */

/* Call it often between readings: the kernel keeps no waits for a processor, nor switches, of a
 * thread that has gone. It does nothing if it has had its share of the time. */
void accountant_look(struct accountant *accountant);

/* A sum can step back for one reading, while a process is being waited for. */
struct accounts accountant_read(struct accountant *accountant);
