/* String instructions on fresh memory: each function takes a known number of page faults. */
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define APART __attribute__((noinline))

enum {
    PAGE = 4096,
    SIZE = 300 * PAGE
};

APART static char *fresh(void)
{
    return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

APART static void fill(char *to, size_t count)
{
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(1) : "memory");
}

APART static void copy_downwards(char *to, const char *from, size_t count)
{
    __asm__ volatile("std; rep movsq; cld" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

APART static void scan(const char *at, size_t count)
{
    __asm__ volatile("repne scasb" : "+D"(at), "+c"(count) : "a"(1) : "memory");
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    fill(fresh() + 1, 100 * PAGE);
    fill(fresh(), 0);
    copy_downwards(fresh() + SIZE - 8, fresh() + SIZE - 8, 200 * PAGE / 8);
    char *text = fresh();
    text[50 * PAGE] = 1;
    scan(text, -1);
    return 0;
}
