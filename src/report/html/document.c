#include "report/html/document.h"

#include "base/embedded.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

extern const struct embedded_file page_files[];

static const char *text_of(const char *name)
{
    const struct embedded_file *file = page_files;
    while (!g_str_equal(file->name, name))
        file++;
    return file->bytes;
}

static void write_hash(const char *name, FILE *out)
{
    guint8 digest[32];
    gsize size = sizeof(digest);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text_of(name), -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *text = g_base64_encode(digest, size);
    fprintf(out, "'sha256-%s'", text);
}

/* Only "</" and "<!" mean anything inside a script element, and JSON has them only in strings. */
static void write_inert(const char *json, FILE *out)
{
    for (const char *end; (end = strchr(json, '<')); json = end + 1) {
        fwrite_unlocked(json, 1, end - json, out);
        fputs_unlocked(end[1] == '/' || end[1] == '!' ? "\\u003c" : "<", out);
    }
    fputs(json, out);
}

/* The template has {{data}}, {{FILE}} and {{#FILE}}, which is the file's hash. */
static void fill_template(const char *data, FILE *out)
{
    const char *rest = text_of("index.html");
    for (const char *start; (start = strstr(rest, "{{"));) {
        const char *end = strstr(start, "}}");
        g_autofree char *name = g_strndup(start + 2, end - start - 2);
        fwrite(rest, 1, start - rest, out);
        if (g_str_equal(name, "data"))
            write_inert(data, out);
        else if (*name == '#')
            write_hash(name + 1, out);
        else
            fputs(text_of(name), out);
        rest = end + 2;
    }
    fputs(rest, out);
}

struct error *document_write(page_data_writer *write_data, const void *subject, FILE *out)
{
    if (isatty(fileno(out)))
        return error_create("send it to a file, as in: > report.html", "HTML is for a browser");
    g_autofree char *data = NULL;
    size_t size;
    FILE *memory = open_memstream(&data, &size);
    if (!memory)
        return error_from_errno(errno, NULL, "cannot make the page");
    fputc('{', memory);
    struct error *error = write_data(subject, memory);
    fputc('}', memory);
    if (fclose(memory) && !error)
        error = error_from_errno(errno, "give a --limit", "cannot make the page");
    if (!error)
        fill_template(data, out);
    return error;
}
