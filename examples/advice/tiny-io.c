/* Flushes after each short line. The fix leaves that to the buffer.
 * Measure: traps */
#include <stdio.h>

enum {
    LINES = 100000
};

static __attribute__((noipa)) void log_line(FILE *log, int number)
{
    fprintf(log, "step %d\n", number);
#ifndef FIXED
    if (fflush(log)) /* here */
        perror("log");
#endif
}

int main(void)
{
    FILE *log = tmpfile();
    for (int i = 0; i < LINES; i++)
        log_line(log, i);
    printf("%ld\n", ftell(log));
    return fclose(log);
}
