#include "store/database.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct open_file {
    sqlite3_file base;
    struct database *database;
    bool is_read_only;
};

static int descriptor_of(sqlite3_file *file)
{
    return ((struct open_file *)file)->database->descriptor;
}

static int fail(sqlite3_file *file, int code)
{
    struct database *database = ((struct open_file *)file)->database;
    if (!database->error_number)
        database->error_number = errno;
    return code;
}

static int file_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    ssize_t got = pread(descriptor_of(file), bytes, size, offset);
    if (got < 0)
        return fail(file, SQLITE_IOERR_READ);
    memset((char *)bytes + got, 0, size - got);
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    for (ssize_t done = 0, step; done < size; done += step) {
        step = pwrite(descriptor_of(file), (const char *)bytes + done, size - done, offset + done);
        if (step < 0)
            return fail(file, SQLITE_IOERR_WRITE);
    }
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(descriptor_of(file), size) ? fail(file, SQLITE_IOERR_TRUNCATE) : SQLITE_OK;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *ret)
{
    struct stat status;
    if (fstat(descriptor_of(file), &status))
        return fail(file, SQLITE_IOERR_FSTAT);
    *ret = status.st_size;
    return SQLITE_OK;
}

/* Nobody else sees the file while it is written, and it never changes afterwards: there is
 * nothing to lock. */
static int file_ignore_request(sqlite3_file *file, int argument)
{
    (void)file, (void)argument;
    return SQLITE_OK;
}

static int file_zero(sqlite3_file *file)
{
    (void)file;
    return 0;
}

/* Or a file that another program has put in WAL mode would need shared memory. */
static int file_characteristics(sqlite3_file *file)
{
    return ((struct open_file *)file)->is_read_only ? SQLITE_IOCAP_IMMUTABLE : 0;
}

static int file_is_reserved(sqlite3_file *file, int *ret)
{
    return *ret = file_zero(file);
}

static int file_control(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods file_methods = {
    .iVersion = 1,
    .xClose = file_zero,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_ignore_request,
    .xFileSize = file_size,
    .xLock = file_ignore_request,
    .xUnlock = file_ignore_request,
    .xCheckReservedLock = file_is_reserved,
    .xFileControl = file_control,
    .xSectorSize = file_zero,
    .xDeviceCharacteristics = file_characteristics,
};

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *ret)
{
    (void)name;
    file->pMethods = NULL; /* or SQLite would close it after a failure */
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct open_file *)file =
        (struct open_file){ { &file_methods }, vfs->pAppData, flags & SQLITE_OPEN_READONLY };
    if (ret)
        *ret = flags;
    return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *vfs, const char *name, int sync)
{
    (void)vfs, (void)name, (void)sync;
    return SQLITE_OK;
}

static int vfs_exists(sqlite3_vfs *vfs, const char *name, int flags, int *ret)
{
    (void)vfs, (void)name, (void)flags;
    *ret = 0;
    return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int size, char *ret)
{
    (void)vfs;
    snprintf(ret, size, "%s", name);
    return SQLITE_OK;
}

int database_open(struct database *database, int descriptor, int flags)
{
    /* No lock around each allocation, and no pages before they are needed. The first call counts.
     */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
    *database = (struct database){ .descriptor = descriptor, .vfs = *sqlite3_vfs_find(NULL) };
    snprintf(database->vfs_name, sizeof(database->vfs_name), "descriptor-%d", descriptor);
    sqlite3_vfs *vfs = &database->vfs;
    vfs->zName = database->vfs_name;
    vfs->pAppData = database;
    vfs->szOsFile = sizeof(struct open_file);
    vfs->xOpen = vfs_open;
    vfs->xDelete = vfs_delete;
    vfs->xAccess = vfs_exists;
    vfs->xFullPathname = vfs_full_path;
    sqlite3_vfs_register(vfs, 0);
    int status =
        sqlite3_open_v2("result", &database->handle, flags | SQLITE_OPEN_NOMUTEX, vfs->zName);
    database_note(database, status);
    return status;
}

void database_note(struct database *database, int status)
{
    if (status == SQLITE_NOMEM && !database->error_number)
        database->error_number = ENOMEM;
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    database->handle = NULL;
    sqlite3_vfs_unregister(&database->vfs);
}
