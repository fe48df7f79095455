/* Numbers that perf uses in its files and that the kernel's headers lack. */
#pragma once

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_FIRST "PERFFILE"
#define PERF_MAGIC_SWAPPED "2ELIFREP"

/* perf record --off-cpu gives its sums times from here on, so that they come last. */
#define OFF_CPU_TIME (UINT64_MAX << 32)

enum perf_own_record {
    OWN_RECORD_FIRST = 64,
    OWN_RECORD_ATTR = 64,
    OWN_RECORD_EVENT_TYPE = 65,
    OWN_RECORD_TRACING_DATA = 66,
    OWN_RECORD_BUILD_ID = 67,
    OWN_RECORD_FINISHED_ROUND = 68,
    OWN_RECORD_AUXTRACE = 71,
    OWN_RECORD_STAT = 76,
    OWN_RECORD_EVENT_UPDATE = 78,
    OWN_RECORD_FEATURE = 80,
    OWN_RECORD_COMPRESSED = 81,
    OWN_RECORD_COMPRESSED_PADDED = 83,
};

enum perf_feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_ARCH = 6,
    FEATURE_CPUDESC = 8,
    FEATURE_CPUID = 9,
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_DIR_FORMAT = 24,
    FEATURE_COUNT = 256,
};

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    UPDATE_NAME = 2,                  /* the kind of an OWN_RECORD_EVENT_UPDATE */
    MISC_HAS_BUILD_ID_SIZE = 1 << 15, /* in an OWN_RECORD_BUILD_ID */
    MISC_DROPPED_BY_FILTER = 1 << 15, /* in a PERF_RECORD_LOST_SAMPLES: as the user asked */
    EVENT_TYPE_SIZE = 72,
    MAX_BUILD_ID_SIZE = 20,
};
