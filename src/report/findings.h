/* Findings, as reports and `assay check` show them. */
#pragma once

#include "report/page.h"

#include <jansson.h>

/* `findings` holds struct finding. With `spaced`, a blank line stands before each, not just the
 * first. */
void findings_write_text(struct page *page, const GArray *findings, bool spaced);

json_t *json_from_finding(const struct finding *finding);
json_t *json_from_findings(const GArray *findings);
