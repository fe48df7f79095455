/* A small table of texts, for a terminal or as Markdown. */
#pragma once

#include "report/page.h"

struct grid {
    const char
        *kinds; /* a letter for each column: n for a number, w for our words, u for a user's */
    GPtrArray *cells;   /* row by row; the first has the headings */
    GPtrArray *remarks; /* by row, as far as any has one */
    bool has_functions; /* the first of a user's columns is shortened as their names are */
};

struct grid grid_create(const char *kinds);
void release_grid(struct grid *grid);
void grid_add(struct grid *grid, const char *text); /* copied; NULL is empty */
guint grid_row_count(const struct grid *grid);      /* without the headings */

/* For a line beneath the last row, in text only. Copied; may be NULL. */
void grid_add_remark(struct grid *grid, const char *text);

/* Columns that are empty below their heading are left out. Users' texts shrink to fit the page. */
void grid_write_text(const struct grid *grid, struct page *page);
void grid_write_markdown(const struct grid *grid, FILE *out);

/* Text that Markdown shows as it is: among words, or as code. For g_free. */
char *markdown_words(const char *text);
char *markdown_code(const char *text);
