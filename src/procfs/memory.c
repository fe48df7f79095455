#include "procfs/memory.h"

#include <string.h>
#include <sys/uio.h>

size_t proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    ssize_t count = process_vm_readv(tid, &(struct iovec){ bytes, size }, 1,
                                     &(struct iovec){ (void *)address, size }, 1, 0);
    return count > 0 ? count : 0;
}

bool proc_window_read(struct proc_window *window, uint64_t address, void *bytes, size_t size)
{
    const size_t page_size = sizeof(window->page);
    uint64_t offset = address % page_size, start = address - offset;
    if (offset + size > page_size || !start)
        return proc_read_memory(window->tid, address, bytes, size) == size;
    if (start != window->start)
        window->start = proc_read_memory(window->tid, start, window->page, page_size) ? start : 0;
    memcpy(bytes, window->page + offset, size);
    return window->start != 0;
}
