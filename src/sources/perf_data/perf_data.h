/* perf.data, as a file or from a pipe, becomes a profile. */
#pragma once

#include "sources/importer.h"

extern const struct importer perf_data_importer;
