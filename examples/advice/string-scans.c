/* Calls strlen in the condition of a loop that changes the string. The fix stops at its end.
 * Measure: profile */
#include <stdio.h>
#include <string.h>

enum {
    LENGTH = 150000
};

static __attribute__((noipa)) void replace_spaces(char *text)
{
#ifdef FIXED
    for (size_t i = 0; text[i]; i++)
#else
    for (size_t i = 0; i < strlen(text); i++) /* here */
#endif
        if (text[i] == ' ')
            text[i] = '_';
}

int main(void)
{
    static char text[LENGTH + 1];
    memset(text, ' ', LENGTH);
    replace_spaces(text);
    printf("%zu\n", strspn(text, "_"));
}
