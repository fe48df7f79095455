#include "report/waiters.h"

#include "base/order.h"
#include "base/text.h"
#include "report/json_values.h"
#include "report/numbers.h"
#include "report/short_name.h"

enum {
    PARTY_INDENT = 6,
    STACK_INDENT = 8,
    FRAME_INDENT = 4,
    MAX_FRAMES_IN_WORDS = 8,
    MAX_NAME_WIDTH = 60,
};

static char *thread_name(const struct result *result, uint32_t number)
{
    return number ? thread_title(result, number) : NULL;
}

static const char *why_no_holder(const struct result *result, uint32_t label)
{
    return label_fact(result_label(result, label), "no_holder") ?: "it was not seen";
}

static bool is_standard_library(struct paths *paths, uint32_t path)
{
    static const char *const prefixes[] = { "libc.so", "libstdc++", "[vdso]",    "std::", "<std::",
                                            "core::",  "<alloc::",  "__gthread", NULL };
    const char *module = result_module(paths->result, paths_step(paths, path)->place.module)->name;
    FOR_EACH_NAME (prefix, prefixes) {
        if (g_str_has_prefix(module ?: "", prefix) ||
            g_str_has_prefix(paths_name(paths, path, DEMANGLE_NAME), prefix))
            return true;
    }
    return false;
}

/* Of the library's frames, only the one that the program called says anything to its author. */
static uint32_t skip_library(struct paths *paths, uint32_t path)
{
    uint32_t at = path, called = path;
    for (; at && is_standard_library(paths, at); at = paths_at(paths, at)->caller)
        called = at;
    return at && paths_step(paths, at)->place.module ? called : path;
}

static void write_stack_in_words(struct page *page, struct paths *paths, uint32_t path)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = 0;
    const char *outermost = "";
    for (path = skip_library(paths, path); path; path = paths_at(paths, path)->caller, count++) {
        outermost = paths_name(paths, path, DEMANGLE_NAME);
        g_autofree char *name =
            count < MAX_FRAMES_IN_WORDS ? name_fit(outermost, MAX_NAME_WIDTH) : NULL;
        if (name)
            g_string_append_printf(text, "%s%s", count ? " < " : "", name);
    }
    if (count > MAX_FRAMES_IN_WORDS)
        g_string_append_printf(text, " < %u more%s", count - MAX_FRAMES_IN_WORDS,
                               g_str_equal(outermost, "[cut]") ? " < [cut]" : "");
    page_move_to(page, STACK_INDENT);
    page_wrap(page, STYLE_FAINT, STACK_INDENT, text->str);
}

static void write_party(struct page *page, struct parties *parties, const struct party *party,
                        uint64_t total)
{
    const struct result *result = parties->paths->result;
    g_autofree char *name = thread_name(result, party->thread);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s: ", party->role == ROLE_HOLDER ? "holder" : "waiter",
                    numeral_percent(percentage(party->ns, total)).text);
    if (name)
        g_string_append(text, name);
    else
        g_string_append_printf(text, "unknown; %s", why_no_holder(result, party->label));
    if (party->other_threads)
        g_string_append_printf(text, " and %u more", party->other_threads);
    if (name && !party->path)
        g_string_append(text, ", stack unknown");
    page_move_to(page, PARTY_INDENT);
    page_wrap(page, STYLE_PLAIN, STACK_INDENT, text->str);
    if (party->path)
        write_stack_in_words(page, parties->paths, party->path);
}

void waiters_write(struct page *page, struct parties *parties, uint32_t label, bool with_holders,
                   guint limit)
{
    for (enum role role = ROLE_WAITER; role <= (with_holders ? ROLE_HOLDER : ROLE_WAITER); role++) {
        const struct party *list;
        guint count = parties_find(parties, label, role, &list);
        uint64_t total = 0;
        for (guint i = 0; i < count; i++)
            total += list[i].ns;
        for (guint i = 0; i < count && (!limit || (i < limit && list[i].ns * 100 >= total) || !i);
             i++)
            write_party(page, parties, &list[i], total);
    }
}

static json_t *party_json(struct parties *parties, const struct party *party)
{
    const struct result *result = parties->paths->result;
    g_autofree char *name = thread_name(result, party->thread);
    SCOPED(description) struct description stack = { 0 };
    if (party->path)
        describe_stack(&(struct site){ .result = result,
                                       .key = { party->path },
                                       .detail = DEMANGLE_SIGNATURE,
                                       .paths = parties->paths },
                       &stack);
    return json_pack("{so so so}", "thread", json_from_text(name), "tid",
                     name ? json_integer(result_thread(result, party->thread)->tid) : json_null(),
                     "stack", json_from_text(stack.fields[0].text));
}

json_t *waiters_json(struct parties *parties, uint32_t label, enum role role)
{
    json_t *array = json_array();
    const struct party *list;
    for (guint i = 0, count = parties_find(parties, label, role, &list); i < count; i++) {
        json_t *object = party_json(parties, &list[i]);
        json_object_set_new(object, "seconds", json_from_number(list[i].ns / 1e9L));
        if (!list[i].thread)
            json_object_set_new(object, "reason",
                                json_from_text(why_no_holder(parties->paths->result, label)));
        json_array_append_new(array, object);
    }
    return array;
}

/* ---- A single look. ---- */

static int by_thread(const void *first, const void *second)
{
    const struct party *a = first, *b = second;
    return ORDER(a->thread, b->thread);
}

static void write_state(struct page *page, const struct result *result, const struct party *party)
{
    const struct label *label = result_label(result, party->label);
    const char *kind = label_fact(label, "kind") ?: "", *holder = label_fact(label, "holder");
    const char *why_not = label_fact(label, "no_holder");
    g_autofree char *name = thread_name(result, party->thread);
    g_autoptr(GString) text = g_string_new(party->label ? "blocked: " : "running");
    const char *last_word = label->name ? strrchr(label->name, ' ') : NULL;
    if (label->name && !g_str_has_prefix(label->name, kind) &&
        !(last_word && g_str_equal(last_word + 1, kind)))
        g_string_append_printf(text, "%s ", kind);
    g_string_append(text, label->name ?: "");
    if (holder || why_not)
        g_string_append_printf(text, holder ? ", held by %s" : ", holder unknown: %s",
                               holder ?: why_not);
    page_end_line(page);
    page_write(page, STYLE_STRONG, "%s ", name ?: "[unknown]");
    page_wrap(page, STYLE_PLAIN, FRAME_INDENT, text->str);
}

void snapshot_write(struct page *page, struct parties *parties)
{
    struct paths *paths = parties->paths;
    g_array_sort(parties->all, by_thread);
    for (guint i = 0; i < parties->all->len; i++) {
        const struct party *party = &g_array_index(parties->all, struct party, i);
        write_state(page, paths->result, party);
        if (!party->path) {
            page_move_to(page, FRAME_INDENT);
            page_wrap(page, STYLE_FAINT, FRAME_INDENT, "stack unknown");
        }
        for (uint32_t path = party->path; path; path = paths_at(paths, path)->caller) {
            struct place place = paths_step(paths, path)->place;
            page_move_to(page, FRAME_INDENT);
            page_write(page, STYLE_PLAIN, "%s", paths_name(paths, path, DEMANGLE_NAME));
            if (place.module)
                page_write(page, STYLE_FAINT, "  %s",
                           result_module(paths->result, place.module)->name);
            page_end_line(page);
        }
    }
}

json_t *snapshot_json(struct parties *parties)
{
    json_t *array = json_array();
    g_array_sort(parties->all, by_thread);
    for (guint i = 0; i < parties->all->len; i++) {
        const struct party *party = &g_array_index(parties->all, struct party, i);
        const struct label *label = result_label(parties->paths->result, party->label);
        json_t *object = party_json(parties, party);
        json_object_update_new(object, json_pack("{ss so so so}", "state",
                                                 party->label ? "blocked" : "running", "kind",
                                                 json_from_text(label_fact(label, "kind")), "wait",
                                                 json_from_text(label->name), "holder",
                                                 json_from_text(label_fact(label, "holder"))));
        json_array_append_new(array, object);
    }
    return array;
}
