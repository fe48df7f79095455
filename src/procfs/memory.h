/* Another process's memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns how many bytes could be read. */
size_t proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

/* For many small reads that are near each other. */
struct proc_window {
    pid_t tid;
    uint64_t start; /* of `page`; 0 until it holds something */
    uint8_t page[4096];
};

static inline void proc_window_reset(struct proc_window *window, pid_t tid)
{
    window->tid = tid;
    window->start = 0;
}

bool proc_window_read(struct proc_window *window, uint64_t address, void *bytes, size_t size);
