#include "cli/commands.h"

#include "sources/import/import.h"
#include "store/lifecycle.h"

#include <sys/stat.h>

struct error *convert_import(const struct import *import, const struct definitions *definitions,
                             struct output *output)
{
    SCOPED(store) struct store *store = store_create(output);
    for (guint i = 0; definitions && i < definitions->user_files->len; i++) {
        const struct definition_file *file =
            &g_array_index(definitions->user_files, struct definition_file, i);
        store_add_definitions(store, file->name, file->text);
    }
    TRY(import_read(import, store));
    return store_commit(store);
}

bool stdin_has_data(void)
{
    struct stat status;
    return !fstat(STDIN_FILENO, &status) && !S_ISCHR(status.st_mode);
}

struct error *command_import(const struct options *options, int *ret)
{
    (void)ret;
    const char *path = options->operands[0];
    if (path && options->operands[1])
        return error_create("name one file", "unexpected argument '%s'", options->operands[1]);
    if (!path && !stdin_has_data())
        return error_create("name a file, or pipe one in", "there is nothing to import");
    struct report report;
    SCOPED(definitions) struct definitions *definitions = NULL;
    SCOPED(import) struct import *import = NULL;
    SCOPED(output) struct output *output = NULL;
    TRY(read_report_options(options, &report));
    TRY(open_definitions(options, &definitions));
    TRY(output_create(options->output, "import", options->force, &output));
    TRY(output_spare(output, path && !g_str_equal(path, "-") ? path : "/dev/stdin"));
    TRY(import_open(path ?: "-", options->cpu, &import));
    TRY(convert_import(import, definitions, output));
    return options->quiet ? NULL : show_new_result(&report, output->path, stdout);
}
