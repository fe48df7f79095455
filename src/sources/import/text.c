/* perf stat and likwid-perfctr print among a program's output, of which there can be any amount. So
 * this importer takes every file, and looks for both. */
#include "sources/import/importers.h"
#include "sources/import/likwid.h"
#include "sources/import/perf_stat.h"
#include "sources/import/uncounted_forms.h"

struct readers {
    struct likwid *likwid;
    struct perf_stat *perf;
};

static struct error *read_line(void *context, struct line *line)
{
    struct readers *readers = context;
    bool is_taken;
    TRY(likwid_read_line(readers->likwid, line, &is_taken));
    return is_taken ? NULL : perf_stat_read_line(readers->perf, line);
}

static struct error *scan(const struct import *import, struct sheet *sheet, bool accepts_fragments)
{
    SCOPED(likwid) struct likwid likwid = { sheet };
    SCOPED(perf_stat) struct perf_stat *perf = perf_stat_create(sheet, accepts_fragments);
    TRY(lines_read(import, read_line, &(struct readers){ &likwid, perf }));
    return perf_stat_finish(perf, import->name);
}

static struct error *read_text(const struct import *import, struct store *store)
{
    if (import->size > (uint64_t)IMPORT_MAX_GIB << 30)
        return error_create("cut out the counts, or have perf stat write them apart with -o FILE",
                            "%s is not perf.data, and is over the %d GiB that text may have",
                            import->name, IMPORT_MAX_GIB);
    for (int attempt = 0; attempt < 2; attempt++) {
        SCOPED(sheet) struct sheet *sheet = sheet_create();
        TRY(scan(import, sheet, attempt > 0));
        if (!sheet_has_events(sheet))
            continue;
        TRY(sheet_store(sheet, import, store));
        if (sheet->may_be_cut && store)
            store_add_finding(store, "may-be-cut", SEVERITY_NOTE,
                              "The file ends in a row, without a line end. If it was cut there, "
                              "the last count or the name of its event is incomplete.");
        return NULL;
    }
    return explain_lack_of_counts(import);
}

static bool recognises(const char *head, size_t size)
{
    (void)head;
    return size > 0;
}

const struct importer text_importer = {
    "perf stat (text, -x or -j, without --metric-only) or likwid-perfctr, as UTF-8 text",
    recognises, read_text
};
