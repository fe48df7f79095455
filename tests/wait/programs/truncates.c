/* Takes pages of a mapped file away in each way there is, and prints the faults of their return. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE 4096L
#define SIZE (64 * PAGE)

#define TOUCHER(name)                                     \
    __attribute__((noipa)) static void name(char *memory) \
    {                                                     \
        for (long at = 0; at < SIZE; at += PAGE)          \
            ((volatile char *)memory)[at] = 1;            \
    }
TOUCHER(at_first)
TOUCHER(after_ftruncate)
TOUCHER(after_truncate)
TOUCHER(after_open)
TOUCHER(after_hole)

static void show(const char *name, void (*touch)(char *), char *memory)
{
    struct rusage before = { 0 }, after = { 0 };
    getrusage(RUSAGE_SELF, &before);
    touch(memory);
    getrusage(RUSAGE_SELF, &after);
    printf("%s %ld\n", name, after.ru_minflt - before.ru_minflt);
}
#define SHOW(function) show(#function, function, memory)

int main(void)
{
    char path[32];
    int file = memfd_create("pages", 0);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    int failed = ftruncate(file, 2 * SIZE);
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, SIZE);
    SHOW(at_first);
    failed |= ftruncate(file, SIZE + 10 * PAGE) | ftruncate(file, 2 * SIZE);
    SHOW(after_ftruncate);
    failed |= truncate(path, SIZE + 20 * PAGE) | truncate(path, 2 * SIZE);
    SHOW(after_truncate);
    failed |= ftruncate(open(path, O_RDWR | O_TRUNC), 2 * SIZE);
    SHOW(after_open);
    failed |= fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, SIZE + PAGE, 7 * PAGE);
    SHOW(after_hole);
    return failed;
}
