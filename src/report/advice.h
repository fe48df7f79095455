/* Advice, as `assay advise` and the ends of reports show it. */
#pragma once

#include "analysis/rules/advice.h"
#include "report/page.h"

#include <jansson.h>

/* Each in full, after a blank line. */
void advice_write_text(struct page *page, const struct counsel *counsel);

/* A heading and a few lines for each; nothing if there is none. A brief report says what to try
 * only for the first. */
MUST_CHECK struct error *advice_write_top(struct page *page, struct summary *summary,
                                          bool is_brief);

json_t *json_from_advice(const struct counsel *counsel); /* an array */
