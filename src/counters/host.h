/* What the kernel says of this machine and its processes. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A number from a file in /proc or /sys, or `otherwise`. */
long host_number(const char *path, long otherwise);

/* What a time namespace adds to CLOCK_MONOTONIC. The times in the kernel's records lack it. */
int64_t host_monotonic_offset_ns(void);

/* Reads "0-3,8" or "0-15:2". False if it is malformed, empty or past CPU_SETSIZE. */
bool cpu_list_parse(const char *text, cpu_set_t *ret);
void host_online_cpus(cpu_set_t *ret);

/* Returns how many threads the process has, and their ids for free(). */
int host_threads(pid_t process, pid_t **ret);
