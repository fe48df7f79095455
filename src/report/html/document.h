/* One HTML file, from the page in page/ and the data that it shows. page/data.js describes that. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Writes the members of a JSON object. */
typedef struct error *page_data_writer(const void *subject, FILE *out);

/* Nothing is written if `write_data` fails. */
MUST_CHECK struct error *document_write(page_data_writer *write_data, const void *subject,
                                        FILE *out);
