#include "store/tables.h"

#include "store/model.h"
#include "store/packing.h"

#include <libdeflate.h>
#include <math.h>
#include <stdarg.h>

#define CREATE_TABLE(identifier, name, columns) TABLE_DEFINITION(name, columns) ";"
#define TABLE_NAME(identifier, name, columns) name,

static void check(struct tables *tables, int status)
{
    if (tables->status == SQLITE_OK && status != SQLITE_DONE)
        tables->status = status;
}

static void execute(struct tables *tables, const char *sql)
{
    if (tables->status == SQLITE_OK)
        check(tables, sqlite3_exec(tables->database.handle, sql, NULL, NULL, NULL));
}

void tables_open(struct tables *tables, struct output *output)
{
    *tables = (struct tables){ .output = output };
}

/* Put off until the first row: memory that is filled before a fork faults again after it. */
static void create_schema(struct tables *tables)
{
    if (tables->database.handle || tables->status != SQLITE_OK)
        return;
    check(tables,
          database_open(&tables->database, tables->output->descriptor, SQLITE_OPEN_READWRITE));
    g_autofree char *header =
        g_strdup_printf("PRAGMA journal_mode = OFF; BEGIN;"
                        "PRAGMA application_id = %d; PRAGMA user_version = %d",
                        RESULT_APPLICATION_ID, RESULT_FORMAT_VERSION);
    execute(tables, header);
    execute(tables, RESULT_TABLES(CREATE_TABLE));
}

void tables_close(struct tables *tables)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(tables->inserts[table]);
    database_close(&tables->database);
}

struct error *tables_commit(struct tables *tables)
{
    create_schema(tables);
    execute(tables, "COMMIT");
    database_note(&tables->database, tables->status);
    if (tables->database.error_number)
        return output_error(tables->output, tables->database.error_number);
    if (tables->status != SQLITE_OK)
        return error_create("measure a part of the run", "cannot write the result to %s: %s",
                            tables->output->path, sqlite3_errstr(tables->status));
    return NULL;
}

static sqlite3_stmt *prepare_insert(struct tables *tables, enum table table, const char *types)
{
    static const char *const names[] = { RESULT_TABLES(TABLE_NAME) };
    create_schema(tables);
    if (!tables->inserts[table] && tables->status == SQLITE_OK) {
        g_autoptr(GString) sql = g_string_new(NULL);
        g_string_printf(sql, "INSERT INTO %s VALUES(", names[table]);
        for (const char *type = types; *type; type++)
            g_string_append(sql, *type == 'p' ? "?,?,?,?," : "?,");
        sql->str[sql->len - 1] = ')';
        check(tables, sqlite3_prepare_v2(tables->database.handle, sql->str, -1,
                                         &tables->inserts[table], NULL));
    }
    return tables->status == SQLITE_OK ? tables->inserts[table] : NULL;
}

static int bind_number(sqlite3_stmt *insert, int column, long double number)
{
    if (fabsl(number) < 0x1p63L && number == truncl(number))
        return sqlite3_bind_int64(insert, column, (int64_t)number);
    return sqlite3_bind_double(insert, column, (double)number);
}

static int bind_list(sqlite3_stmt *insert, int column, const char *const *list)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (; list && *list; list++)
        pack_string(bytes, *list);
    return sqlite3_bind_blob64(insert, column, bytes->str, bytes->len, SQLITE_TRANSIENT);
}

static int bind_bytes(sqlite3_stmt *insert, int column, const GString *bytes)
{
    return sqlite3_bind_blob64(insert, column, bytes->str, bytes->len, SQLITE_STATIC);
}

static int bind_provenance(sqlite3_stmt *insert, int column, const struct provenance *provenance)
{
    sqlite3_bind_int(insert, column, provenance->origin);
    sqlite3_bind_double(insert, column + 2, provenance->running_percent);
    sqlite3_bind_int64(insert, column + 3, (int64_t)provenance->samples);
    return sqlite3_bind_text(insert, column + 1, provenance->note, -1, SQLITE_STATIC);
}

static int bind_next(sqlite3_stmt *insert, int column, char type, va_list *list)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(insert, column, va_arg(*list, int));
    case 'u':
        return bind_number(insert, column, va_arg(*list, uint32_t));
    case 'l':
        return sqlite3_bind_int64(insert, column, va_arg(*list, int64_t));
    case 'n':
        return bind_number(insert, column, va_arg(*list, long double));
    case 's':
        return sqlite3_bind_text(insert, column, va_arg(*list, const char *), -1, SQLITE_STATIC);
    case 'v':
        return bind_list(insert, column, va_arg(*list, const char *const *));
    case 'b':
        return bind_bytes(insert, column, va_arg(*list, const GString *));
    case 'p':
        return bind_provenance(insert, column, va_arg(*list, const struct provenance *));
    default:
        return SQLITE_MISUSE;
    }
}

uint32_t tables_insert(struct tables *tables, enum table table, const char *types, ...)
{
    sqlite3_stmt *insert = prepare_insert(tables, table, types);
    if (insert) {
        va_list list;
        va_start(list, types);
        for (int column = 1; *types; column += *types++ == 'p' ? 4 : 1)
            check(tables, bind_next(insert, column, *types, &list));
        va_end(list);
        check(tables, sqlite3_step(insert));
        sqlite3_reset(insert);
    }
    return ++tables->row_counts[table];
}

void tables_insert_blob(struct tables *tables, enum blob_kind kind, uint32_t module,
                        const GString *bytes)
{
    uint32_t checksum = libdeflate_crc32(0, bytes->str, bytes->len);
    tables_insert(tables, TABLE_BLOBS, "iuub", kind, module, checksum, bytes);
}
