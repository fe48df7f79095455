#include "store/admission.h"

#include "store/blobs.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    MAX_SCHEMA_STEPS = 10000,
    MAX_SQL_SIZE = 1 << 16,
};

/* SQLite's file header. */
enum {
    PAGE_SIZE_FIELD = 16,
    PAGE_COUNT_FIELD = 28,
    VERSION_FIELD = 60,
    ID_FIELD = 68,
    HEADER_SIZE = 100
};

static uint32_t header_field(const uint8_t *header, size_t offset)
{
    uint32_t field;
    memcpy(&field, header + offset, sizeof(field));
    return GUINT32_FROM_BE(field);
}

static bool read_header(int descriptor, uint8_t ret[static HEADER_SIZE])
{
    return pread(descriptor, ret, HEADER_SIZE, 0) == HEADER_SIZE &&
           header_field(ret, ID_FIELD) == RESULT_APPLICATION_ID;
}

bool result_is_in_file(int descriptor)
{
    return read_header(descriptor, (uint8_t[HEADER_SIZE]){ 0 });
}

static struct error *check_header(struct result *result, int descriptor)
{
    uint8_t header[HEADER_SIZE];
    struct stat status;
    if (fstat(descriptor, &status) || !S_ISREG(status.st_mode) || !read_header(descriptor, header))
        return error_create("name a file that a measurement wrote, as in: assay count -o FILE ...",
                            "%s is not an assay result", result->path);
    uint32_t version = header_field(header, VERSION_FIELD);
    if (version != RESULT_FORMAT_VERSION)
        return error_create("read it with the version of assay that wrote it, or a later one",
                            "%s has format version %u, and this assay reads version %d",
                            result->path, version, RESULT_FORMAT_VERSION);
    int64_t page_size = header_field(header, PAGE_SIZE_FIELD) >> 16;
    if (status.st_size < page_size * header_field(header, PAGE_COUNT_FIELD))
        return result_damaged(result, "its end is missing");
    result->size = status.st_size;
    return NULL;
}

static int give_up(void *unused)
{
    (void)unused;
    return true;
}

static void restrict_database(sqlite3 *handle, int64_t size)
{
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_drop_modules(handle, NULL);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, (int)MIN(size, INT_MAX));
    sqlite3_limit(handle, SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_SIZE);
    sqlite3_exec(handle, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
}

/* A schema is a program of sorts: a column can be computed, or have a default of any size. So each
 * table must have been made with our own words. Whatever else the file has is never used. */
static struct error *check_schema(struct result *result)
{
#define DESCRIBE_TABLE(identifier, name, columns) \
    { "its " name " cannot be read", TABLE_DEFINITION(name, columns) },
    static const struct {
        const char *complaint, *sql;
    } tables[] = { RESULT_TABLES(DESCRIBE_TABLE) };
    bool is_found[TABLE_COUNT] = { 0 };
    sqlite3 *handle = result->database.handle;
    sqlite3_stmt *query = NULL;
    sqlite3_progress_handler(handle, MAX_SCHEMA_STEPS, give_up, NULL);
    int status = sqlite3_prepare_v2(handle, "SELECT sql FROM sqlite_master", -1, &query, NULL);
    while (query && (status = sqlite3_step(query)) == SQLITE_ROW) {
        for (int i = 0; i < TABLE_COUNT; i++)
            is_found[i] |= !g_strcmp0((const char *)sqlite3_column_text(query, 0), tables[i].sql);
    }
    sqlite3_finalize(query);
    sqlite3_progress_handler(handle, 0, NULL, NULL);
    database_note(&result->database, status);
    if (status != SQLITE_DONE)
        return result_damaged(result, "its list of tables cannot be read");
    for (int i = 0; i < TABLE_COUNT; i++) {
        if (!is_found[i])
            return result_damaged(result, tables[i].complaint);
    }
    return NULL;
}

struct error *admit_result(struct result *result)
{
    int descriptor = open(result->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return error_from_errno(errno, "check the name and its permissions", "cannot open %s",
                                result->path);
    result->database.descriptor = descriptor;
    TRY(check_header(result, descriptor));
    if (database_open(&result->database, descriptor, SQLITE_OPEN_READONLY) != SQLITE_OK)
        return result_damaged(result, "its list of tables cannot be read");
    restrict_database(result->database.handle, result->size);
    return check_schema(result);
}
