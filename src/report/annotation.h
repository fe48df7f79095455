/* Annotated functions as text and as JSON. */
#pragma once

#include "analysis/annotate/annotation.h"

#include <jansson.h>
#include <stdio.h>

struct annotation_view {
    bool has_source, has_code;
    bool keeps_all_columns; /* or else those that leave room for the text */
    guint limit;            /* of functions; 0 for all */
    bool is_abridged;       /* text has only what lies within `context` of a larger value */
    guint context;
};

void annotations_write_text(const struct annotations *all, const struct annotation_view *view,
                            FILE *out);

/* An object with "columns" and "functions" (docs/format.md). */
json_t *json_from_annotations(const struct annotations *all, const struct annotation_view *view);
