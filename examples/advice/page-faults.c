/* Takes a large buffer for each frame, which malloc maps afresh. The fix keeps one.
 * Measure: traps */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    BYTES = 36 << 20,
    FRAMES = 10,
    STEP = 1024
};

static __attribute__((noipa)) int draw(char *frame, int number)
{
    for (int i = 0; i < BYTES; i += STEP)
        frame[i] = (char)number; /* here, on main */
    return frame[STEP];
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* so that it behaves alike on every machine */
    int sum = 0;
    char *frame = NULL;
    for (int number = 0; number < FRAMES; number++) {
#ifndef FIXED
        free(frame);
        frame = NULL;
#endif
        frame = frame ?: malloc(BYTES);
        sum += draw(frame, number);
    }
    free(frame);
    printf("%d\n", sum);
}
