/* Sums each column of a matrix, down the columns. The fix goes along the rows.
 * Measure: dcache --exact
 * Flags: -fno-tree-vectorize */
#include <stdio.h>

enum {
    N = 1500,
    ROUNDS = 6
};

static int matrix[N][N], sums[N];

static __attribute__((noinline)) void sum_columns(void)
{
#ifdef FIXED
    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++)
            sums[column] += matrix[row][column];
#else
    for (int column = 0; column < N; column++)
        for (int row = 0; row < N; row++)
            sums[column] += matrix[row][column]; /* here, on matrix */
#endif
}

int main(void)
{
    for (int i = 0; i < N * N; i++)
        matrix[i / N][i % N] = i % 100;
    for (int round = 0; round < ROUNDS; round++)
        sum_columns();
    printf("%d\n", sums[N / 2]);
}
