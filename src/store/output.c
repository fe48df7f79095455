#include "store/output.h"

#include "base/plain_file.h"
#include "base/shortage.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MAX_RENAMES = 10000,
    SMALLEST_RESULT = (TABLE_COUNT + 1) * 4096 /* a page for each table, and their list */
};

struct error *output_spare(const struct output *output, const char *input)
{
    struct stat source, target;
    if (input && !stat(input, &source) && !stat(output->path, &target) &&
        source.st_dev == target.st_dev && source.st_ino == target.st_ino)
        return error_create("give -o another name", "%s is both an input and the output",
                            output->path);
    return NULL;
}

struct error *output_error(const struct output *output, int number)
{
    const char *remedy = number == EFBIG ? "make room: raise the limit on file size (ulimit -f)"
                         : number == ENOSPC || number == EDQUOT
                             ? "make room, or put the result elsewhere with -o FILE"
                         : number == ENAMETOOLONG
                             ? "give -o a shorter name"
                             : "name a file in a directory that you can write to, with -o";
    if (output->is_scratch)
        return error_from_errno(number, number == EFBIG ? remedy : shortage_remedy(ENOMEM),
                                "cannot make a temporary result");
    return error_from_errno(number, remedy, "cannot write the result to %s", output->path);
}

static char *generate_path(const char *stem)
{
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){ 0 }));
    return g_strdup_printf(RESULT_DIRECTORY "/%s-%s-%d" RESULT_SUFFIX, stem, stamp, getpid());
}

static char *temporary_path(const struct output *output)
{
    g_autofree char *directory = g_path_get_dirname(output->path);
    return g_strdup_printf("%s/.assay-%08x%08x", directory, g_random_int(), g_random_int());
}

static struct error *check_target(const struct output *output)
{
    struct stat status;
    if (!*output->path)
        return error_create("give -o a file name", "the name of the result is empty");
    if (g_str_equal(output->path, "-"))
        return error_create("give -o a file name, and print the result with 'assay report'",
                            "'-o -': a result is a database, and cannot go to standard output");
    if (lstat(output->path, &status))
        return errno == ENOENT ? NULL : output_error(output, errno);
    if (!stat(output->path, &status) && !S_ISREG(status.st_mode))
        return error_create("give -o the name of a new file", "%s is not a regular file",
                            output->path);
    if (!output->replace)
        return error_create("choose another name, or replace it with --force", "%s exists already",
                            output->path);
    return NULL;
}

/* These return 0, or -1 with errno set. */

static int make_directory(const struct output *output)
{
    return output->generated && mkdir(RESULT_DIRECTORY, 0777) && errno != EEXIST ? -1 : 0;
}

static int open_unnamed(struct output *output)
{
    g_autofree char *directory = g_path_get_dirname(output->path);
    output->descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (output->descriptor < 0 && errno == EOPNOTSUPP) {
        /* As on NFS. A file that has lost its name cannot be linked again, so it will be copied. */
        g_autofree char *path = temporary_path(output);
        output->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (output->descriptor >= 0)
            unlink(path);
    }
    return output->descriptor < 0 ? -1 : 0;
}

static int check_room(const struct output *output)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < SMALLEST_RESULT) {
        errno = EFBIG;
        return -1;
    }
    int failed = fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, 0, SMALLEST_RESULT);
    return failed && (errno == ENOSPC || errno == EDQUOT) ? -1 : 0;
}

struct error *output_create(const char *path, const char *stem, bool replace, struct output **ret)
{
    SCOPED(output) struct output *output = g_new(struct output, 1);
    *output = (struct output){ .path = path ? g_strdup(path) : generate_path(stem),
                               .descriptor = -1,
                               .replace = path && replace,
                               .generated = !path };
    if (path)
        TRY(check_target(output));
    if (make_directory(output) || open_unnamed(output) || check_room(output))
        return output_error(output, errno);
    *ret = g_steal_pointer(&output);
    return NULL;
}

struct error *output_create_scratch(struct output **ret)
{
    SCOPED(output) struct output *output = g_new(struct output, 1);
    *output =
        (struct output){ .descriptor = memfd_create("assay", MFD_CLOEXEC), .is_scratch = true };
    if (output->descriptor < 0)
        return output_error(output, errno);
    output->path = g_strdup_printf("/proc/self/fd/%d", output->descriptor);
    *ret = g_steal_pointer(&output);
    return NULL;
}

void output_destroy(struct output *output)
{
    if (!output)
        return;
    release_descriptor(&output->descriptor);
    g_free(output->path);
    g_free(output);
}

static int link_unnamed(const struct output *output, const char *path)
{
    char self[32];
    snprintf(self, sizeof(self), "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static int copy_unnamed(const struct output *output, const char *path)
{
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (copy < 0)
        return -1;
    off_t offset = 0;
    ssize_t step;
    do
        step = sendfile(copy, output->descriptor, &offset, 1 << 30);
    while (step > 0);
    int failed = step < 0 || fsync(copy);
    return close(copy) || failed ? -1 : 0;
}

/* A file system without hard links still lets us claim the name before we fill it. */
static int move_without_replacing(const char *from, const char *to)
{
    if (!link(from, to))
        return 0;
    SCOPED(descriptor) int claim = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return claim < 0 ? -1 : rename(from, to);
}

static int give_name(const struct output *output)
{
    if (!link_unnamed(output, output->path))
        return 0;
    if (errno == EEXIST && !output->replace)
        return -1;

    /* Replacing a file, like copying one, needs a name for a moment. */
    g_autofree char *temporary = temporary_path(output);
    int failed = link_unnamed(output, temporary) && copy_unnamed(output, temporary);
    struct stat old;
    if (!failed && output->replace && !stat(output->path, &old))
        chmod(temporary, old.st_mode & 0666); /* a private result stays private */
    if (!failed && output->replace)
        failed = fsync(output->descriptor) || rename(temporary, output->path);
    else if (!failed)
        failed = move_without_replacing(temporary, output->path);
    int number = errno;
    unlink(temporary);
    errno = number;
    return failed ? -1 : 0;
}

static int give_free_name(struct output *output)
{
    /* The program may have been one that cleans its directory. */
    if (make_directory(output))
        return -1;
    g_autofree char *wanted = g_strdup(output->path);
    size_t stem = strlen(wanted);
    if (g_str_has_suffix(wanted, RESULT_SUFFIX))
        stem -= strlen(RESULT_SUFFIX);
    for (int serial = 2; give_name(output); serial++) {
        if (errno != EEXIST || serial == MAX_RENAMES)
            return -1;
        g_free(output->path);
        output->path = g_strdup_printf("%.*s-%d%s", (int)stem, wanted, serial, wanted + stem);
    }
    return 0;
}

/* The result is whole, and may have taken hours: any name is better than none. */
static struct error *rescue(struct output *output, int number)
{
    struct error *error = output_error(output, number);
    if (output->generated)
        return error;
    g_free(output->path);
    *output = (struct output){ generate_path("rescued"), output->descriptor, .generated = true };
    if (!give_free_name(output)) {
        g_free(error->remedy);
        error->remedy = g_strconcat("it has been saved as ", output->path, NULL);
    }
    return error;
}

struct error *output_publish(struct output *output)
{
    if (output->is_scratch)
        return NULL;
    g_autofree char *wanted = g_strdup(output->path);
    if (give_free_name(output))
        return rescue(output, errno);
    if (output->generated || g_str_equal(wanted, output->path))
        return NULL;
    return error_create("give each run its own -o FILE",
                        "%s appeared during the run, so the result is in %s", wanted, output->path);
}
