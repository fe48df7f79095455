#include "counters/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_map(struct ring *ring, int descriptor, size_t size)
{
    size_t page = getpagesize(), data = page;
    while (data * 2 <= size)
        data *= 2;
    void *joined = malloc(UINT16_MAX);
    if (!joined)
        return -ENOMEM;
    for (;; data /= 2) {
        void *memory = mmap(NULL, page + data, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (memory != MAP_FAILED) {
            *ring = (struct ring){ .control = memory, .size = data, .joined = joined };
            return 0;
        }
        int number = errno;
        if ((number != EPERM && number != ENOMEM) || data <= page) {
            free(joined);
            return -number;
        }
    }
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, getpagesize() + ring->size);
    free(ring->joined);
    *ring = (struct ring){ 0 };
}

bool ring_refresh(struct ring *ring)
{
    if (ring->control)
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->head != ring->tail;
}

const struct perf_event_header *ring_peek(struct ring *ring)
{
    if (ring->tail == ring->head)
        return NULL;
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t offset = ring->tail & (ring->size - 1), before_end = ring->size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= before_end)
        return record;
    memcpy(ring->joined, record, before_end);
    memcpy((char *)ring->joined + before_end, data, record->size - before_end);
    return ring->joined;
}

void ring_consume(struct ring *ring, const struct perf_event_header *record)
{
    ring->tail += record->size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
