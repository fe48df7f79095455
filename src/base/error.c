#include "base/error.h"

#include "base/shortage.h"

#include <stdarg.h>
#include <string.h>

G_GNUC_PRINTF(3, 0)
static struct error *create(int number, const char *remedy, const char *format, va_list arguments)
{
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    struct error *error = g_new0(struct error, 1);
    error->number = number;
    error->cause = g_strjoin(": ", cause, number ? strerror(number) : NULL, NULL);
    error->remedy = g_strdup(shortage_remedy(number) ?: remedy);
    return error;
}

struct error *error_create(const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create(0, remedy, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_from_errno(int number, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create(number, remedy, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_as(enum error_kind kind, struct error *error)
{
    error->kind = kind;
    return error;
}

struct error *error_at(const char *file, int line, struct error *error)
{
    if (error) {
        g_autofree char *cause = error->cause;
        error->cause = g_strdup_printf("%s, line %d: %s", file, line, cause);
    }
    return error;
}

void error_destroy(struct error *error)
{
    if (!error)
        return;
    g_free(error->cause);
    g_free(error->remedy);
    g_free(error);
}
