/* The parts of the text report that have files of their own. */
#pragma once

#include "report/page.h"
#include "report/report.h"

void text_write_headline(struct page *page, const struct summary *summary);
void text_write_next_steps(struct page *page, const struct summary *summary);
/* If the measurement has figures in words, a brief report has only those. Returns whether any were
 * left out. */
bool text_write_figures(struct page *page, const struct summary *summary, bool is_brief);
MUST_CHECK struct error *text_write_rows(struct page *page, const struct report *report,
                                         const struct breakdown *rows);

/* `rows` are by interval. */
void text_write_series(struct page *page, const struct breakdown *rows);

/* `rows` are by process. At most `limit` lines, unless that is 0. */
void text_write_processes(struct page *page, const struct breakdown *rows, guint limit);
