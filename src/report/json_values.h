/* Jansson values from ours. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>
#include <stdio.h>

/* NULL gives null, and bytes that are not UTF-8 give U+FFFD. */
json_t *json_from_text(const char *text);
json_t *json_from_list(const char *const *texts);
json_t *json_from_number(long double number); /* NAN gives null */

/* json_object_set_new for a key that is a user's text, which Jansson refuses unless it is UTF-8. */
void json_set_by_text(json_t *object, const char *name, json_t *value);

/* Adds "source", and "reason", "model", "note", "running_percent" or "samples" as they apply.
 * Returns `object`. */
json_t *json_add_provenance(json_t *object, const struct provenance *provenance);

/* Writes `value` on one line, without a line end, and releases it. */
void json_write(json_t *value, FILE *out);

void json_write_text(const char *text, FILE *out); /* as json_from_text has it */

/* Writes `document` for people as well, with a line end, and releases it. */
void json_write_document(json_t *document, FILE *out);
