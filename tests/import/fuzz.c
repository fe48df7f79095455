/* libFuzzer's entry to the importers of text, and with them to checks and reports. */
#include "report/report.h"
#include "sources/import/importers.h"
#include "sources/import/sheet.h"
#include "store/lifecycle.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#ifdef READERS_ONLY
struct error *skip_store(struct sheet *sheet) __asm__("__wrap_sheet_store");
struct error *skip_store(struct sheet *sheet)
{
    sheet_end_slice(sheet);
    return NULL;
}

static struct error *try_file(const struct import *import, const struct importer *importer)
{
    return importer->read(import, NULL);
}
#else
/* Whatever was imported must open and print. */
static struct error *try_file(const struct import *import, const struct importer *importer)
{
    SCOPED(output) struct output *output = NULL;
    TRY(output_create_scratch(&output));
    SCOPED(store) struct store *store = store_create(output);
    TRY(importer->read(import, store));
    const char *const none[] = { NULL };
    struct report report = { .columns = none, .limit = -1, .filter = { none, none, none } };
    SCOPED(summary) struct summary *summary = NULL;
    FILE *sink = fopen("/dev/null", "we");
    if (store_commit(store) || summary_open(output->path, none, &summary) ||
        report_set_summary(&report, summary) || report_write_text(&report, sink) ||
        report_write_json(&report, sink))
        abort();
    fclose(sink);
    return NULL;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const cpus[] = { NULL, "haswell", "alderlake", "neoverse-n1" };
    SCOPED(descriptor) int file = memfd_create("input", MFD_CLOEXEC);
    if (write(file, bytes, size) != (ssize_t)size)
        abort();
    g_autofree char *head = g_strndup((const char *)bytes, size);
    struct import import = { "input", file, size, cpus[size % G_N_ELEMENTS(cpus)] };
    error_destroy(
        try_file(&import, papi_importer.recognises(head, size) ? &papi_importer : &text_importer));
    return 0;
}
