/* The steps that put text beside an annotation's values. */
#pragma once

#include "analysis/annotate/annotation.h"

/* Orders the instructions, adds those that have no values, and gives all their text and line. */
void annotation_add_code(struct annotations *all, struct annotation *annotation);

/* Then does the same for the lines. */
void annotation_add_source(struct annotations *all, struct annotation *annotation,
                           unsigned context);
