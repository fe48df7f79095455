/* Reads one field of each large record. The fix keeps that field in an array of its own.
 * Measure: dcache --exact */
#include <stdio.h>

enum {
    COUNT = 200000,
    ROUNDS = 250 /* enough to outweigh the page faults of the set-up */
};

#ifdef FIXED
static long balances[COUNT];
#define BALANCE(i) balances[i]
#else
static struct {
    long balance;
    char address[184];
} accounts[COUNT];
#define BALANCE(i) accounts[i].balance
#endif

static __attribute__((noipa)) long total_balance(void)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += BALANCE(i); /* here, on accounts */
    return sum;
}

int main(void)
{
    long total = 0;
    for (int i = 0; i < COUNT; i++)
        BALANCE(i) = i;
    for (int round = 0; round < ROUNDS; round++)
        total += total_balance();
    printf("%ld\n", total);
}
