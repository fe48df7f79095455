/* The address space, and code that changes. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "scenario.h"

enum {
    ROUNDS = 200,
    READ_WRITE = PROT_READ | PROT_WRITE,
    READ_RUN = PROT_READ | PROT_EXEC
};

SCENARIO(brk)
{
    enum {
        SIZE = 64 << 20
    };
    char *start = sbrk(0);
    start += -(uintptr_t)start % PAGE;
    for (int round = 0; round < 3; round++) {
        CHECK(brk(start + SIZE) == 0 && sbrk(0) == start + SIZE);
        for (size_t i = 0; i < SIZE; i += SIZE / 64) {
            CHECK(start[i] == 0);
            start[i] = 1;
        }
        CHECK(brk(start) == 0);
    }
    CHECK(syscall(SYS_brk, 1) == (long)start && syscall(SYS_brk, 1L << 62) == (long)start);
}

/* Natively there is no executable memory without a name, so this replaces only an engine's. */
SCENARIO(map_over_generated_code)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof(line), maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (rest[3] != 'x' || strpbrk(rest, "/["))
            continue;
        char *pages = mmap((void *)start, end - start, READ_WRITE,
                           MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        CHECK(pages == (char *)start && pages[0] == 0);
        break;
    }
    fclose(maps);
    spin(1000);
}

/* Whether the program, libc and the loader lie above 4 GiB, and where libc does. */
SCENARIO(say_where_code_lies)
{
    printf("%d %d %d\n%p\n", (uintptr_t)spin > UINT32_MAX, (uintptr_t)printf > UINT32_MAX,
           getauxval(AT_BASE) > UINT32_MAX, (void *)printf);
}

/* Programs take the first line of their map for their own image, and these addresses for free. */
SCENARIO(use_low_addresses)
{
    Dl_info own;
    uintptr_t first = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    if (fgets(line, sizeof(line), maps))
        first = strtoul(line, NULL, 16);
    fclose(maps);
    CHECK(dladdr((void *)spin, &own) && first == (uintptr_t)own.dli_fbase);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    for (uintptr_t address = 0x10000000; address <= 0x80000000; address += 0x10000000)
        CHECK(mmap((void *)address, 16 << 20, READ_WRITE, flags | MAP_FIXED_NOREPLACE, -1, 0) ==
              (void *)address);
    CHECK(mmap(NULL, 128 << 20, READ_WRITE, flags | MAP_32BIT, -1, 0) != MAP_FAILED);
}

SCENARIO(map_over_low_code)
{
    CHECK(mmap((void *)0x78000000, 0x7a00000, READ_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
}

static void *run_spin(void *unused)
{
    spin(1000);
    return NULL;
}

SCENARIO(allocate_and_start_thread)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    printf("%lu\n", limit.rlim_cur);
    map_pages((100 << 20) / PAGE, READ_WRITE);
    CHECK(mmap(NULL, limit.rlim_cur, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    join_thread(start_thread(run_spin, NULL));
}

SCENARIO(limit_address_space)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ 1 << 30, 1 << 30 }) == 0);
    scenario_allocate_and_start_thread();
    CHECK(execl(arguments[0], "child", "allocate_and_start_thread", NULL) == 0);
}

/* Arguments: two libraries of one size, which define `first` and `second`. */
SCENARIO(reload)
{
    int (*last)(void) = NULL;
    int reused = 0;
    for (int round = 0; round < 10; round++) {
        void *library = dlopen(arguments[2 + round % 2], RTLD_NOW);
        CHECK(library);
        int (*function)(void) = (int (*)(void))dlsym(library, round % 2 ? "second" : "first");
        CHECK(function() == (round % 2 ? 2000 : 1000) && dlclose(library) == 0);
        reused += function == last;
        last = function;
    }
    CHECK(reused > 0);
}

/* mov eax, value; ret */
static void emit(uint8_t *code, int value)
{
    code[0] = 0xb8;
    memcpy(code + 1, &value, sizeof(value));
    code[5] = 0xc3;
}

OPAQUE static int run(const uint8_t *code)
{
    return ((int (*)(void))code)();
}

SCENARIO(patch_writable_code)
{
    /* One function straddles two pages, and is reached by a direct call from another. */
    uint8_t *caller = map_pages(2, READ_WRITE | PROT_EXEC), *callee = caller + PAGE - 3;
    int32_t distance = PAGE - 3 - 5;
    caller[0] = 0xe8;
    memcpy(caller + 1, &distance, sizeof(distance));
    caller[5] = 0xc3;
    for (int round = 0; round < ROUNDS; round++) {
        int value = round % 2 ? round : round << 20;
        emit(callee, value);
        CHECK(run(caller) == value && run(callee) == value);
    }
}

SCENARIO(patch_own_block)
{
    /* inc byte [rip + 1]; mov eax, 0; ret */
    static const uint8_t bytes[] = { 0xfe, 0x05, 1, 0, 0, 0, 0xb8, 0, 0, 0, 0, 0xc3 };
    uint8_t *code = memcpy(map_pages(1, READ_WRITE | PROT_EXEC), bytes, sizeof(bytes));
    for (int round = 1; round <= ROUNDS; round++)
        CHECK(run(code) == round);
}

static uint8_t *patched_caller;

static void patch_caller(int value)
{
    emit(patched_caller + 4, value);
}

SCENARIO(patch_return_site)
{
    /* push rax; call rsi; pop rcx; then what the callee writes */
    patched_caller = memcpy(map_pages(1, READ_WRITE | PROT_EXEC), "\x50\xff\xd6\x59", 4);
    for (int round = 0; round < ROUNDS; round++)
        CHECK(((int (*)(int, void (*)(int)))patched_caller)(round, patch_caller) == round);
}

SCENARIO(flip_protection)
{
    uint8_t *code = map_pages(1, READ_WRITE);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(mprotect(code, PAGE, READ_WRITE) == 0);
        emit(code, round / 2);
        CHECK(mprotect(code, PAGE, READ_RUN) == 0 && run(code) == round / 2);
    }
}

__asm__(".text; .balign 4096; .type in_own_text, @function\n"
        "in_own_text: mov $-1, %eax; ret\n"
        ".size in_own_text, . - in_own_text; .balign 4096");
int in_own_text(void);

SCENARIO(patch_own_text)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(in_own_text() == round - 1);
        CHECK(mprotect(in_own_text, PAGE, READ_WRITE | PROT_EXEC) == 0);
        emit((uint8_t *)in_own_text, round);
        CHECK(round % 2 || mprotect(in_own_text, PAGE, READ_RUN) == 0);
    }
}

SCENARIO(write_through_alias)
{
    int file = memfd_create("code", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    uint8_t *writable = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0);
    uint8_t *code = mmap(NULL, PAGE, READ_RUN, MAP_SHARED, file, 0);
    for (int round = 0; round < ROUNDS; round++) {
        emit(writable, -round);
        CHECK(run(code) == -round);
        CHECK(pwrite(file, &round, sizeof(round), 1) == sizeof(round) && run(code) == round);
    }
}

SCENARIO(read_into_code)
{
    int channel[2];
    uint8_t bytes[6], *code = map_pages(1, READ_WRITE | PROT_EXEC);
    CHECK(pipe(channel) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        emit(bytes, round);
        CHECK(write(channel[1], bytes, 6) == 6 && read(channel[0], code, 6) == 6);
        CHECK(run(code) == round);
    }
}

static uint8_t *map_code(int value)
{
    uint8_t *code = map_pages(1, READ_WRITE);
    emit(code, value);
    CHECK(mprotect(code, PAGE, READ_RUN) == 0 && run(code) == value);
    return code;
}

SCENARIO(replace_mapping)
{
    uint8_t *code = map_code(1), bytes[6];
    CHECK(mremap(map_code(2), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
    CHECK(run(code) == 2);

    int file = memfd_create("code", 0);
    emit(bytes, 3);
    CHECK(write(file, bytes, 6) == 6);
    CHECK(mmap(code, PAGE, READ_RUN, MAP_PRIVATE | MAP_FIXED, file, 0) == code && run(code) == 3);

    CHECK(mprotect(code, PAGE, READ_WRITE) == 0);
    emit(code, 4);
    CHECK(mprotect(code, PAGE, READ_RUN) == 0 && run(code) == 4);
    CHECK(madvise(code, PAGE, MADV_DONTNEED) == 0 && run(code) == 3);

    int segment = shmget(IPC_PRIVATE, PAGE, 0700);
    void *attached = shmat(segment, code, SHM_REMAP | SHM_EXEC);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0 && attached == code);
    emit(code, 5);
    CHECK(run(code) == 5);
}

static atomic_bool entered;

static void *run_until_patched(void *code)
{
    entered = true;
    return (void *)(long)run(code);
}

SCENARIO(patch_from_another_thread)
{
    for (int round = 0; round < 10; round++) {
        uint8_t *code = map_pages(1, READ_WRITE | PROT_EXEC);
        memcpy(code, "\xeb\xfe", 2); /* jmp . */
        emit(code + 2, round);
        entered = false;
        pthread_t thread = start_thread(run_until_patched, code);
        do
            usleep(1000);
        while (!entered);
        *(volatile uint8_t *)(code + 1) = 0;
        CHECK(join_thread(thread) == (void *)(long)round);
    }
}

/* Prints the path of its perf map, for the test to remove. */
SCENARIO(name_generated_code)
{
    uint8_t *code = map_code(1);
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map && fprintf(map, "%lx 6 generated one\n", (uintptr_t)code) > 0 && fclose(map) == 0);
    puts(path);
    for (int round = 1; round < ROUNDS; round++)
        CHECK(run(code) == 1);
}
