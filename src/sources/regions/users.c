/* Which programs use libassay, so that they can be helped to the board, or else be missed aloud. */
#include "sources/regions/state.h"

#include "base/containers.h"
#include "procfs/mappings.h"
#include "symbols/binary.h"

#include <fcntl.h>

enum {
    MAX_ARGUMENTS_TRIED = 64,
    MAX_USERS_NAMED = 5,
};

static bool binary_is_user(const struct binary *binary)
{
    return binary_links_to(binary, "libassay.so", BOARD_SECTION);
}

bool regions_file_is_user(const char *path)
{
    struct binary *binary = binary_open(path, NULL);
    bool is_user = binary && binary_is_user(binary);
    binary_close(binary);
    return is_user;
}

void regions_expect(struct regions *regions, const char *program, const char *const *command)
{
    if (!regions)
        return;
    if (regions_file_is_user(program)) {
        regions->user = program;
        return;
    }
    for (int i = 1; !regions->user && i < MAX_ARGUMENTS_TRIED && command[i]; i++) {
        if (!access(command[i], X_OK) && regions_file_is_user(command[i]))
            regions->user = command[i];
    }
    if (regions->user)
        fcntl(regions->descriptor, F_SETFD, 0);
}

bool regions_are_used(const struct regions *regions)
{
    return regions && regions->board->finders;
}

void regions_note_program(struct regions *regions, const char *name, const char *const *paths)
{
    FOR_EACH_NAME (path, paths) {
        void *verdict = g_hash_table_lookup(regions->verdicts, path);
        if (!verdict) {
            verdict = GINT_TO_POINTER(1 + regions_file_is_user(path));
            g_hash_table_insert(regions->verdicts, g_strdup(path), verdict);
        }
        if (GPOINTER_TO_INT(verdict) == 2) {
            g_ptr_array_add(regions->users, (void *)g_intern_string(name));
            return;
        }
    }
}

static char *list_users(const struct regions *regions)
{
    SCOPED(names) struct names names = { 0 };
    for (guint i = 0; i < regions->users->len && names_count(names) < MAX_USERS_NAMED; i++)
        names_add_once(&names, regions->users->pdata[i]);
    return g_strjoinv(", ", (char **)names_of(names));
}

void regions_explain_absence(struct regions *regions)
{
    uint32_t finders = regions->board->finders, users = regions->users->len;
    if (regions->board->saw_other_version)
        return;
    g_autofree char *who =
        !finders ? g_strdup(regions->user ?: store_find_module(regions->store, binary_is_user))
        : finders < users ? list_users(regions)
                          : NULL;
    if (!who)
        return;
    g_autofree char *what =
        finders ? g_strdup_printf("%u of the %u processes that use libassay (%s) did not reach "
                                  "assay, so any regions that they ran",
                                  users - finders, users, who)
                : g_strdup_printf(
                      "%s uses libassay, but did not reach assay, so any regions that it ran", who);
    store_add_finding(regions->store, "regions-unreached", SEVERITY_WARNING,
                      "%s are missing. A setuid program never does, nor one behind sudo, or one "
                      "that a script starts as another user, in another namespace or as a "
                      "daemon. Put assay directly before the program.",
                      what);
}

void regions_explain_attaching(struct store *store, pid_t pid)
{
    struct proc_mappings mappings = { 0 };
    proc_mappings_read(&mappings, pid);
    for (guint i = 0; i < proc_mappings_count(&mappings); i++) {
        const struct proc_mapping *mapping = proc_mappings_at(&mappings, i);
        if (!mapping->is_executable || *mapping->path != '/' ||
            !regions_file_is_user(mapping->path))
            continue;
        store_add_finding(store, "regions-unreached", SEVERITY_NOTE,
                          "The process uses libassay, which records regions only if assay starts "
                          "the program. For them, leave out -p.");
        break;
    }
    proc_mappings_clear(&mappings);
}
