/* Searches a linked list for each key. The fix finds the node by its index.
 * Measure: count --exact */
#include <stdio.h>

enum {
    NODES = 400,
    SEARCHES = 100000
};

static struct node {
    struct node *next;
    long key, value;
} nodes[NODES];

static __attribute__((noipa)) long look_up(const struct node *node, long key)
{
#ifdef FIXED
    node += key;
#else
    for (; node->key != key; node = node->next) /* here */
        continue;
#endif
    return node->value;
}

int main(void)
{
    for (long i = 0; i < NODES; i++)
        nodes[i] = (struct node){ &nodes[(i + 1) % NODES], i, i * i };
    long sum = 0;
    for (long i = 0; i < SEARCHES; i++)
        sum += look_up(nodes, i * 7 % NODES);
    printf("%ld\n", sum);
}
