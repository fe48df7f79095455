/* Prints one character at a time with fprintf. The fix collects a line and writes that.
 * Measure: profile */
#include <stdio.h>

enum {
    ROWS = 10000,
    COLUMNS = 200
};

static __attribute__((noipa)) void draw_row(FILE *out, int row)
{
#ifdef FIXED
    char line[2 * COLUMNS];
    for (size_t column = 0; column < COLUMNS; column++) {
        line[2 * column] = row & column ? '#' : '.';
        line[2 * column + 1] = ' ';
    }
    fwrite(line, 1, sizeof(line), out);
#else
    for (int column = 0; column < COLUMNS; column++)
        fprintf(out, "%c ", row & column ? '#' : '.'); /* here */
#endif
}

int main(void)
{
    FILE *out = fopen("/dev/null", "we");
    if (!out)
        return 1;
    for (int row = 0; row < ROWS; row++)
        draw_row(out, row);
    return fclose(out) != 0;
}
