/* libFuzzer's entry to the result reader, and to every command behind it. Random bytes would never
 * pass SQLite and the checksums, so an input is a recipe: one of the kept results in $RESULTS, a
 * command, a grouping, and edits to cells. With $FUZZ_KEEP, that file gets the edited result. */
#include "analysis/grouping.h"
#include "store/schema.h"

#include <glob.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int run_command_line(int argc, char **argv);

static GPtrArray *originals; /* GByteArray */
static struct names groupings;

struct recipe {
    const uint8_t *at, *end;
};

static uint64_t take(struct recipe *recipe, size_t size)
{
    uint64_t number = 0;
    size = MIN(size, (size_t)(recipe->end - recipe->at));
    memcpy(&number, recipe->at, size);
    recipe->at += size;
    return number;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    (void)argc, (void)argv;
    g_autofree char *pattern = g_strconcat(getenv("RESULTS") ?: ".", "/*/*.gz", NULL);
    glob_t found;
    if (glob(pattern, 0, NULL, &found))
        g_error("no file is named %s", pattern);
    originals = g_ptr_array_new();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        gzFile file = gzopen(found.gl_pathv[i], "r");
        GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), 1 << 20);
        g_ptr_array_add(originals,
                        g_byte_array_set_size(bytes, gzread(file, bytes->data, bytes->len)));
        gzclose(file);
    }
    globfree(&found);
    groupings = grouping_names();
    return 0;
}

static void checksum(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const void *bytes = sqlite3_value_blob(values[0]);
    sqlite3_result_int64(context, (int64_t)crc32_z(0, bytes, sqlite3_value_bytes(values[0])));
}

/* SQL for a cell's new value. */
static char *take_value(struct recipe *recipe, const char *table, const char *column)
{
    unsigned kind = take(recipe, 1) % 8;
    if (kind < 2)
        return g_strdup_printf("%" G_GINT64_FORMAT, (int64_t)take(recipe, kind ? 8 : 1));
    if (kind == 2)
        return g_strdup_printf("%de%d", (int8_t)take(recipe, 1), 3 * (int8_t)take(recipe, 1));
    if (kind == 3)
        return g_strdup_printf("(SELECT %s FROM %s WHERE rowid = %d)", column, table,
                               (int)take(recipe, 1));
    unsigned offset = take(recipe, 2), dropped = take(recipe, 1);
    g_autoptr(GString) added = g_string_new(NULL);
    for (unsigned count = take(recipe, 1) % 32; count; count--)
        g_string_append_printf(added, "%02x", (unsigned)take(recipe, 1));
    g_autofree char *old = g_strdup_printf("CAST(%s AS BLOB)", column);
    g_autofree char *place = g_strdup_printf("%u %% (length(%s) + 1)", offset, old);
    return g_strdup_printf("CAST(coalesce(substr(%s, 1, %s), '') || x'%s' || "
                           "coalesce(substr(%s, %s + %u), '') AS BLOB)",
                           old, place, added->str, old, place,
                           1 + (kind == 4   ? dropped << 12
                                : kind == 5 ? 0
                                            : (int)added->len / 2));
}

static void edit(sqlite3 *database, struct recipe *recipe)
{
#define DESCRIBE_TABLE(identifier, name, columns) { name, columns },
    static const char *const tables[][2] = { RESULT_TABLES(DESCRIBE_TABLE) };
    unsigned choice = take(recipe, 1) % (2 * TABLE_COUNT), which = take(recipe, 1);
    const char *table = tables[MIN(choice, TABLE_BLOBS)][0];
    g_auto(GStrv) columns = g_strsplit(tables[MIN(choice, TABLE_BLOBS)][1], ", ", 0);
    const char *column = choice > TABLE_BLOBS ? "bytes" : columns[which % g_strv_length(columns)];
    g_autofree char *row = g_strdup_printf("rowid = 1 + %d %% (SELECT max(rowid) FROM %s)",
                                           (int)take(recipe, 1), table);
    g_autofree char *value = take_value(recipe, table, column);
    g_autofree char *sql =
        which == 255 ? g_strdup_printf("DELETE FROM %s WHERE %s", table, row)
        : which >= 240
            ? g_strdup_printf("INSERT INTO %s SELECT * FROM %s WHERE %s", table, table, row)
        : which >= 224
            ? g_strdup_printf("UPDATE %s SET %s = %s", table, column, value)
            : g_strdup_printf("UPDATE %s SET %s = %s WHERE %s", table, column, value, row);
    sqlite3_exec(database, sql, NULL, NULL, NULL);
}

static void write_edited(const GByteArray *original, struct recipe *recipe, int file)
{
    sqlite3 *database;
    sqlite3_open(":memory:", &database);
    void *copy = memcpy(sqlite3_malloc64(original->len), original->data, original->len);
    sqlite3_deserialize(database, "main", copy, original->len, original->len,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    sqlite3_create_function(database, "crc", 1, SQLITE_UTF8, NULL, checksum, NULL, NULL);
    while (recipe->at != recipe->end)
        edit(database, recipe);
    sqlite3_exec(database, "UPDATE blobs SET checksum = crc(bytes)", NULL, NULL, NULL);
    sqlite3_int64 size;
    const unsigned char *bytes =
        sqlite3_serialize(database, "main", &size, SQLITE_SERIALIZE_NOCOPY);
    if (write(file, bytes, size) != size)
        abort();
    if (getenv("FUZZ_KEEP"))
        g_file_set_contents(getenv("FUZZ_KEEP"), (const char *)bytes, size, NULL);
    sqlite3_close(database);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const commands[] = {
        "report EDITED",
        "report EDITED --by BY",
        "report EDITED --by BY --format json",
        "report EDITED --by BY --format csv",
        "report EDITED --by BY --function add --thread *",
        "report EDITED --format html",
        "annotate EDITED",
        "annotate EDITED --format json",
        "check EDITED",
        "export EDITED --format pprof",
        "export EDITED --format callgrind",
        "export EDITED --format folded",
        "export EDITED --format speedscope",
        "export EDITED --format lcov",
        "diff ORIGINAL EDITED",
        "diff EDITED ORIGINAL --by BY --format json",
        "diff EDITED EDITED --format markdown --fail-above instructions@add=1%",
        "merge ORIGINAL EDITED --force -o merged.assay",
        "advise EDITED",
        "diff ORIGINAL EDITED --format html",
    };
    struct recipe recipe = { bytes, bytes + size };
    const GByteArray *original = originals->pdata[take(&recipe, 1) % originals->len];
    g_autoptr(GString) line = g_string_new("assay ");
    g_string_append(line, commands[take(&recipe, 1) % G_N_ELEMENTS(commands)]);
    g_string_replace(line, "BY", names_of(groupings)[take(&recipe, 1) % names_count(groupings)], 0);
    if (getenv("FUZZ_KEEP"))
        fprintf(stderr, "%s\n", line->str);

    SCOPED(descriptor) int edited = memfd_create("edited", 0), plain = memfd_create("original", 0);
    write_edited(original, &recipe, edited);
    if (write(plain, original->data, original->len) < 0)
        abort();
    g_autofree char *edited_path = g_strdup_printf("/proc/self/fd/%d", edited);
    g_autofree char *plain_path = g_strdup_printf("/proc/self/fd/%d", plain);
    g_string_replace(line, "EDITED", edited_path, 0);
    g_string_replace(line, "ORIGINAL", plain_path, 0);
    g_auto(GStrv) words = g_strsplit(line->str, " ", 0);
    optind = 0; /* getopt starts again */
    run_command_line((int)g_strv_length(words), words);
    return 0;
}
