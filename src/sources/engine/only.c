#include "sources/engine/only.h"

#include <string.h>

#include "base/order.h"
#include "sources/engine/mapped_file.h"

struct wanted {
    const char *name;
    bool exists, ran;
};

struct hook {
    uint64_t file_offset;
    struct wanted *wanted;
};

struct hooked_file {
    GArray *hooks; /* struct hook, by offset */
};

struct only {
    struct wanted *wanted;
    size_t count;
    GHashTable *files; /* struct hooked_file, by identity */

    /* Whether more code can still appear. */
    GHashTable *libraries; /* names, and whether each has been seen or is only needed */
    size_t awaited;
    bool open_ended;

    bool has_library; /* so a name may be a region's, which shows only when that begins */
};

static void destroy_file(void *file)
{
    g_array_unref(((struct hooked_file *)file)->hooks);
    g_free(file);
}

struct only *only_create(const char *const *names)
{
    struct only *only = g_new0(struct only, 1);
    only->count = g_strv_length((char **)names);
    only->wanted = g_new0(struct wanted, only->count);
    for (size_t i = 0; i < only->count; i++)
        only->wanted[i].name = names[i];
    only->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_file);
    only->libraries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return only;
}

void only_destroy(struct only *only)
{
    if (!only)
        return;
    g_hash_table_unref(only->files);
    g_hash_table_unref(only->libraries);
    g_free(only->wanted);
    g_free(only);
}

static int by_offset(const void *left, const void *right)
{
    uint64_t a = ((const struct hook *)left)->file_offset;
    uint64_t b = ((const struct hook *)right)->file_offset;
    return ORDER(a, b);
}

static bool all_exist(const struct only *only)
{
    for (size_t i = 0; i < only->count; i++)
        if (!only->wanted[i].exists)
            return false;
    return true;
}

static void find_hooks(struct only *only, struct binary *binary, GArray *hooks)
{
    for (struct wanted *wanted = only->wanted; wanted < only->wanted + only->count; wanted++) {
        g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        binary_find_entries(binary, wanted->name, entries);
        for (guint i = 0; i < entries->len; i++) {
            struct hook hook = { .wanted = wanted };
            if (binary_offset_of(binary, g_array_index(entries, uint64_t, i), &hook.file_offset)) {
                g_array_append_val(hooks, hook);
                wanted->exists = true;
            }
        }
    }
    g_array_sort(hooks, by_offset);
    g_autoptr(GArray) library = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (!only->has_library && !all_exist(only))
        binary_find_entries(binary, "assay_region_begin", library);
    only->has_library |= library->len > 0;
}

static void note_library(struct only *only, const char *path, bool seen)
{
    char *name = g_path_get_basename(path);
    void *was_seen = NULL;
    bool known = g_hash_table_lookup_extended(only->libraries, name, NULL, &was_seen);
    if (!known && !seen)
        only->awaited++;
    if (known && seen && !was_seen)
        only->awaited--;
    g_hash_table_insert(only->libraries, name, GINT_TO_POINTER(seen || was_seen));
}

static void note_linkage(struct only *only, struct binary *binary, const char *path)
{
    struct linkage linkage;
    binary_read_linkage(binary, &linkage);
    /* A library that is run as the program is the loader, which runs whatever it is told to. */
    only->open_ended |= linkage.soname && g_hash_table_size(only->libraries) == 0;
    note_library(only, linkage.soname ?: path, true);
    for (guint i = 0; i < linkage.needed->len; i++)
        note_library(only, linkage.needed->pdata[i], false);
    only->open_ended |= linkage.open_ended;
    g_ptr_array_unref(linkage.needed);
}

static struct error *require_matches(const struct only *only)
{
    for (size_t i = 0; i < only->count; i++)
        if (!only->wanted[i].exists)
            return error_create(
                "take the name from a report by function; a function that is "
                "stripped, or inlined everywhere, cannot be found",
                "--only: no function in the program or its libraries is named '%s'%s",
                only->wanted[i].name,
                only->has_library ? ", and no region of that name began" : "");
    return NULL;
}

static struct hooked_file *read_file(struct only *only, const struct ledger_mailbox *mailbox)
{
    struct ledger_file_identity identity = mailbox->file;
    g_autofree char *key = file_key(&identity, "");
    struct hooked_file *file = g_hash_table_lookup(only->files, key);
    if (file)
        return file;
    file = g_new(struct hooked_file, 1);
    file->hooks = g_array_new(FALSE, FALSE, sizeof(struct hook));
    g_hash_table_insert(only->files, g_steal_pointer(&key), file);

    g_autofree char *path = g_strndup(mailbox->path, sizeof(mailbox->path));
    struct binary *binary = open_mapped_file(path, &identity);
    only->open_ended |= !binary;
    if (binary) {
        find_hooks(only, binary, file->hooks);
        note_linkage(only, binary, path);
        binary_close(binary);
    }
    return file;
}

struct error *only_answer(struct only *only, struct ledger_mailbox *mailbox)
{
    const GArray *hooks = read_file(only, mailbox)->hooks;
    uint32_t count = mailbox->hook_count = 0;
    for (guint i = 0; i < hooks->len; i++) {
        const struct hook *hook = &g_array_index(hooks, struct hook, i);
        if (i > 0 && hook[-1].file_offset == hook->file_offset)
            continue;
        if (count == LEDGER_MAX_HOOKS)
            return error_create("give template or function arguments to narrow it",
                                "--only matches more than %d functions in one file",
                                LEDGER_MAX_HOOKS);
        mailbox->hooks[count++] = (struct ledger_hook){ hook->file_offset, LEDGER_HOOK_SCOPE };
    }
    mailbox->hook_count = count;
    return only->open_ended || only->awaited || only->has_library ? NULL : require_matches(only);
}

struct hooked_file *only_hooks_in(const struct only *only, const struct ledger_file_identity *file)
{
    g_autofree char *key = file_key(file, "");
    struct hooked_file *found = g_hash_table_lookup(only->files, key);
    return found && found->hooks->len ? found : NULL;
}

void only_note_execution(struct hooked_file *file, uint64_t file_offset)
{
    guint i;
    if (!g_array_binary_search(file->hooks, &(struct hook){ file_offset }, by_offset, &i))
        return;
    const struct hook *hooks = (const struct hook *)file->hooks->data;
    while (i > 0 && hooks[i - 1].file_offset == file_offset)
        i--;
    for (; i < file->hooks->len && hooks[i].file_offset == file_offset; i++)
        hooks[i].wanted->ran = true;
}

void only_note_region(struct only *only, const char *name)
{
    for (struct wanted *it = only->wanted; it < only->wanted + only->count; it++)
        if (g_str_equal(it->name, name))
            it->exists = it->ran = true;
}

struct error *only_conclude(const struct only *only, struct store *store)
{
    TRY(require_matches(only));
    for (size_t i = 0; i < only->count; i++)
        if (!only->wanted[i].ran)
            store_add_finding(store, "only-never-ran", SEVERITY_WARNING,
                              "%s exists but was never entered, so nothing was counted in it. If "
                              "the compiler inlined it into its callers, mark it noinline.",
                              only->wanted[i].name);
    return NULL;
}
