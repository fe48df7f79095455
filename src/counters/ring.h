/* The buffer in which the kernel leaves one CPU's or one thread's records. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
    struct perf_event_mmap_page *control;
    size_t size; /* of the data */
    uint64_t head, tail;
    void *joined; /* a record that wraps around the end, in one piece */
};

/* `size` is rounded down to a power of two pages, and halved until the limit on locked memory
 * allows it. */
int ring_map(struct ring *ring, int descriptor, size_t size);
void ring_unmap(struct ring *ring); /* accepts all zero */

/* Looks how far the kernel has written, and returns whether there is a record. ring_peek goes no
 * further until the next call. Accepts all zero. */
bool ring_refresh(struct ring *ring);
/* The oldest record, whole and aligned, or NULL. It lasts until ring_consume. */
const struct perf_event_header *ring_peek(struct ring *ring);
void ring_consume(struct ring *ring, const struct perf_event_header *record);
