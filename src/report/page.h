/* Text for a terminal or a log: wrapping, colour and footnotes. All text that goes through here is
 * made printable first. */
#pragma once

#include "base/containers.h"
#include "store/model.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_WARNING,
    STYLE_ERROR
};

struct page {
    FILE *out;
    int width;
    bool has_colour;
    int column;
    struct names footnotes;
};

/* 80 columns without colour, unless `out` is a terminal. */
struct page page_create(FILE *out);
void release_page(struct page *page);

void page_write(struct page *page, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_end_line(struct page *page);

/* Writes spaces up to `column`. */
void page_move_to(struct page *page, int column);

/* Writes `text` so that it ends at `column`. */
void page_write_right(struct page *page, enum style style, int column, const char *text);

/* Writes `text` in at most `width` columns. */
void page_write_fitted(struct page *page, enum style style, int width, const char *text);

/* The same for the name of a function or a call (short_name.h). */
void page_write_name(struct page *page, enum style style, int width, const char *name);

/* Fills lines with the words of `text` from where the page is, and ends the last one. Further lines
 * start at `indent`. */
void page_wrap(struct page *page, enum style style, int indent, const char *text);

/* A blank line and a title. */
void page_heading(struct page *page, const char *title);

/* "exact", "scaled 52% [1]". A note, which must outlive the page, becomes a footnote. For g_free.
 */
char *page_cite(struct page *page, const struct provenance *provenance);
void page_write_footnotes(struct page *page);
