#include "base/suggest.h"

#include "base/containers.h"

#include <string.h>

enum {
    MAX_LENGTH = 64
};

/* Edit distance, ignoring case, in which swapping two neighbours is one edit. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[MAX_LENGTH + 1][MAX_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *suggest(const char *typed, const char *const *candidates)
{
    size_t length = strnlen(typed, MAX_LENGTH);
    size_t best_distance = MAX(length / 3, 1) + 1;
    const char *best = NULL;
    FOR_EACH_NAME (candidate, candidates) {
        size_t edits = distance(typed, length, candidate, strnlen(candidate, MAX_LENGTH));
        if (edits < best_distance) {
            best = candidate;
            best_distance = edits;
        }
    }
    return best;
}

struct error *error_unknown(const char *kind, const char *typed, const char *const *candidates,
                            const char *otherwise)
{
    const char *meant = suggest(typed, candidates);
    g_autofree char *all = g_strjoinv(", ", (char **)candidates);
    g_autofree char *remedy = meant       ? g_strdup_printf("did you mean '%s'?", meant)
                              : otherwise ? g_strdup(otherwise)
                                          : g_strdup_printf("choose from: %s", all);
    return error_create(remedy, "unknown %s '%s'", kind, typed);
}

struct error *choice_find(const char *kind, const char *typed, const char *const *candidates,
                          unsigned *ret)
{
    for (unsigned i = 0; candidates[i]; i++) {
        if (g_ascii_strcasecmp(candidates[i], typed) == 0) {
            *ret = i;
            return NULL;
        }
    }
    return error_unknown(kind, typed, candidates, NULL);
}
