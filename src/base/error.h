/* Errors as values. A function that can fail returns NULL on success, and otherwise an error that
 * the caller returns or destroys. Only src/cli prints errors and turns them into exit statuses. */
#pragma once

#include <glib.h>

enum error_kind {
    ERROR_GENERAL,
    ERROR_PROGRAM_NOT_FOUND,    /* exit status 127 */
    ERROR_PROGRAM_CANNOT_START, /* exit status 126 */
};

struct error {
    enum error_kind kind;
    int number;   /* errno, or 0 */
    char *cause;  /* what failed, and on what: lower case, no full stop */
    char *remedy; /* what the user can do about it, or NULL */
};

#define MUST_CHECK __attribute__((warn_unused_result))

/* `remedy` is copied and may be NULL. */
MUST_CHECK __attribute__((returns_nonnull)) struct error *error_create(const char *remedy,
                                                                       const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* The same, with the text of the errno value `number` appended to the cause. A lack of memory or
 * descriptors has its own remedy. */
MUST_CHECK __attribute__((returns_nonnull)) struct error *
error_from_errno(int number, const char *remedy, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets the kind and returns `error`. */
MUST_CHECK struct error *error_as(enum error_kind kind, struct error *error);

/* Puts a place in a text file before the cause, and returns `error`, which may be NULL. */
MUST_CHECK struct error *error_at(const char *file, int line, struct error *error);

void error_destroy(struct error *error); /* accepts NULL */

typedef struct error error_value;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(error_value, error_destroy)

/* Returns from the calling function if `call` gives an error. */
#define TRY(call)                      \
    do {                               \
        struct error *tried_ = (call); \
        if (tried_)                    \
            return tried_;             \
    } while (0)
