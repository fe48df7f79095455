/* The tables of a result file. docs/format.md describes them. */
#pragma once

enum {
    RESULT_APPLICATION_ID = 0x41535359, /* "ASSY" */
    RESULT_FORMAT_VERSION = 1,
    RESULT_MAX_QUANTITIES = 4096,
    RESULT_MAX_SETTINGS = 4096,
    RESULT_MAX_EVENTS = 16384,
};

#define PROVENANCE_COLUMNS(prefix) \
    prefix "origin, " prefix "note, " prefix "running_percent, " prefix "samples"

/* X(identifier, name, columns). A thing's number is its rowid. Each table refers only to itself
 * and to those above it, and is read in this order. */
/* clang-format off */
#define RESULT_TABLES(X) \
    X(RUNS, "runs", "measurement, command, source, host, processor, started, rank, exit_status, " \
                    "cut_short") \
    X(SETTINGS, "settings", "name, value") \
    X(DEFINITIONS, "definitions", "name, text") \
    X(FINDINGS, "findings", "id, severity, text") \
    X(EVENTS, "events", "name, value, " PROVENANCE_COLUMNS("")) \
    X(QUANTITIES, "quantities", "name, total, " PROVENANCE_COLUMNS("") ", has_values, " \
                                PROVENANCE_COLUMNS("value_")) \
    X(RUN_TOTALS, "run_totals", "run, kind, name, value") \
    X(PROCESSES, "processes", "run, parent, pid, name, command, state, wait_status, unmeasured") \
    X(THREADS, "threads", "process, tid, name") \
    X(MODULES, "modules", "path, build_id") \
    X(FILES, "files", "path, size, checksum, is_newer") \
    X(LABELS, "labels", "kind, parent, name, module, address, size, facts") \
    X(BLOBS, "blobs", "kind, module, checksum, bytes")
/* clang-format on */

#define TABLE_DEFINITION(name, columns) "CREATE TABLE " name "(" columns ")"

enum table {
#define TABLE_ENUMERATOR(identifier, name, columns) TABLE_##identifier,
    RESULT_TABLES(TABLE_ENUMERATOR)
#undef TABLE_ENUMERATOR
    TABLE_COUNT
};

enum blob_kind {
    BLOB_VALUES,
    BLOB_FORMS,
    BLOB_SCOPES,
    BLOB_FUNCTIONS,
    BLOB_LINES,
    BLOB_STACKS,
};
