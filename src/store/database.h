/* SQLite on an open descriptor. SQLite's own file layer wants a path, which a file made with
 * O_TMPFILE lacks, and it looks for journals beside a file that we mean only to read. */
#pragma once

#include <sqlite3.h>

struct database {
    sqlite3 *handle;
    int error_number; /* errno of the first read or write that failed */
    int descriptor;   /* borrowed */
    sqlite3_vfs vfs;
    char vfs_name[32];
};

/* `flags` is SQLITE_OPEN_READONLY or SQLITE_OPEN_READWRITE. Returns an SQLite code. `database`
 * must not move, and must be closed whatever the code. */
int database_open(struct database *database, int descriptor, int flags);
/* Keeps a lack of memory, which SQLite gives as a `status`, from passing for damage. */
void database_note(struct database *database, int status);
void database_close(struct database *database);
