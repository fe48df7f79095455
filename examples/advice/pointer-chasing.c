/* Walks a list whose nodes are scattered. The fix links them in the order in which they lie.
 * Measure: dcache --exact */
#include "random.h"

#include <stdio.h>

enum {
    COUNT = 1 << 18,
    ROUNDS = 12
};

static struct node {
    struct node *next;
    long value, other[2];
} nodes[COUNT];

static __attribute__((noipa)) long sum_list(const struct node *node)
{
    long sum = 0;
    for (; node; node = node->next)
        sum += node->value; /* here, on nodes */
    return sum;
}

int main(void)
{
    for (int i = 1; i < COUNT; i++) {
#ifdef FIXED
        struct node *before = &nodes[i - 1];
#else
        struct node *before = &nodes[next_random() % i];
#endif
        nodes[i] = (struct node){ .next = before->next, .value = i };
        before->next = &nodes[i];
    }
    long total = 0;
    for (int round = 0; round < ROUNDS; round++)
        total += sum_list(nodes);
    printf("%ld\n", total);
}
