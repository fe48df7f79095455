/* Lines that could not be read as perf's. Most are the program's own output, but a damaged row must
 * not vanish among them. Which they are may only show when the whole file has been read. */
#pragma once

#include "sources/import/sheet.h"

enum {
    MAX_SUSPECTS = 64
};

/* All zero is empty. */
struct strays {
    GHashTable *first_lines; /* by a word that may be an event */
    char *csv_event;         /* the first that a runtime and a percentage follow */
    int csv_line;
    /* No program prints the nanosecond at which perf ended an interval. */
    char *timed_text; /* the first line with the latest time */
    uint64_t time;
    int timed_line;
    struct sheet_suspect suspects[2][MAX_SUSPECTS]; /* outside tables, and in them */
    unsigned suspect_counts[2];
};

void release_strays(struct strays *strays);

/* Fails at once if the line is in a table and has the shape of its rows. */
MUST_CHECK struct error *strays_add(struct strays *strays, struct sheet *sheet, const char *text,
                                    int line, bool is_in_table);

/* Takes the time of a row that was read, and its separator or NULL for text. Returns the line of a
 * damaged row of the same interval, or 0. */
int strays_find_in_interval(struct strays *strays, uint64_t time, const char *separator);

/* Where rows stand in tables, all that is outside those is the program's. */
void strays_pass_suspects(const struct strays *strays, struct sheet *sheet, bool has_table);

MUST_CHECK struct error *strays_judge(const struct strays *strays, const struct sheet *sheet,
                                      const char *file, bool has_csv);

MUST_CHECK struct error *unreadable_count(const char *event);
