#include "attach.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ANCESTORS = 256,
    MAX_DESCRIPTORS_TRIED = 64,
    SMALLEST_MAPPING = 1 << 20,
};

struct board *assay_board;
static size_t mapped_size;

/* 0 if there is none. */
static long parent_of(long pid)
{
    char text[128];
    snprintf(text, sizeof(text), pid ? "/proc/%ld/stat" : "/proc/self/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t size = read(file, text, sizeof(text) - 1);
    close(file);
    text[size < 0 ? 0 : size] = '\0';
    const char *after_name = strrchr(text, ')'); /* ") S 123" */
    return after_name && strlen(after_name) > 4 ? strtol(after_name + 4, NULL, 10) : 0;
}

/* The number of a board among a process's descriptors, or -1. Where assay runs under assay, the
 * last is the inner one's. */
static int find_board(const char *process)
{
    __attribute__((section(BOARD_SECTION))) static const char wanted[] = "/memfd:" BOARD_NAME " ";
    int found = -1;
    for (int i = BOARD_DESCRIPTOR; i < BOARD_DESCRIPTOR + MAX_DESCRIPTORS_TRIED; i++) {
        char path[64], target[sizeof(wanted) - 1];
        snprintf(path, sizeof(path), "/proc/%s/fd/%d", process, i);
        ssize_t size = readlink(path, target, sizeof(target));
        if (size < 0)
            break;
        /* The compiler would fold the comparison, and drop the section. */
        const char *volatile kept = wanted;
        if (size == sizeof(target) && !memcmp(target, kept, size))
            found = i;
    }
    return found;
}

/* Returns a descriptor, or -1. */
static int open_board_of(long pid)
{
    char process[24], path[64];
    snprintf(process, sizeof(process), "%ld", pid);
    int number = find_board(process);
    snprintf(path, sizeof(path), "/proc/%ld/fd/%d", pid, number);
    return number < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);
}

/* Under a limit on address space, takes what it can get. */
static struct board *map_board(int file)
{
    struct stat status;
    for (mapped_size = fstat(file, &status) ? 0 : status.st_size; mapped_size >= SMALLEST_MAPPING;
         mapped_size /= 4) {
        void *memory = mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (memory != MAP_FAILED) {
            madvise(memory, mapped_size, MADV_DONTDUMP);
            return memory;
        }
    }
    return NULL;
}

void board_attach(void)
{
    if (getauxval(AT_SECURE)) /* a setuid program must not trust its ancestors */
        return;
    int file = find_board("self");
    long pid = 0;
    for (int i = 0; file < 0 && i < MAX_ANCESTORS && (pid = parent_of(pid)); i++)
        file = open_board_of(pid);
    if (file < 0)
        return;
    struct board *board = map_board(file);
    close(file);
    if (board && board->magic != BOARD_MAGIC) {
        board->saw_other_version = true;
        munmap(board, mapped_size);
        return;
    }
    if (board)
        board->finders++;
    assay_board = board;
}

void *board_allocate(size_t size)
{
    size = (size + BOARD_ALIGNMENT - 1) & -BOARD_ALIGNMENT;
    uint64_t offset = atomic_fetch_add_explicit(&assay_board->used, size, memory_order_relaxed);
    if (offset + size <= mapped_size)
        return board_at(offset);
    assay_board->is_full = true;
    return NULL;
}
