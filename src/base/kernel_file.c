#include "base/kernel_file.h"

char *kernel_file_read(size_t *ret_size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = NULL;
    g_file_get_contents(path, &text, ret_size, NULL);
    return text;
}
