#include "sources/engine/sharing.h"

#include "base/order.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Code that writes a line this much less than the busiest does, such as the code that sets it
     * up, does not make the sharing true. */
    RARE = 100,
    MAX_LISTED = 16,
};

/* What one thread wrote to a line. */
struct author {
    int32_t tid;
    uint64_t bytes, busy_bytes;
};

static int by_line_and_thread(const void *left, const void *right)
{
    const struct shared_write *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return ORDER(a->tid, b->tid);
}

static GArray *list_authors(const struct shared_write *writes, size_t count)
{
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, writes[i].counts[SHARING_WRITES]);
    GArray *authors = g_array_new(FALSE, TRUE, sizeof(struct author));
    g_array_set_size(authors, 1);
    struct author *first = (struct author *)authors->data;
    *first = (struct author){ writes->first_tid, writes->first_bytes };
    for (size_t i = 0; i < count; i++) {
        bool is_first = writes[i].tid == writes->first_tid;
        if (!is_first && (i == 0 || writes[i].tid != writes[i - 1].tid))
            g_array_set_size(authors, authors->len + 1);
        struct author *author =
            &g_array_index(authors, struct author, is_first ? 0 : authors->len - 1);
        author->tid = writes[i].tid;
        author->bytes |= writes[i].bytes;
        if (writes[i].counts[SHARING_WRITES] >= most / RARE)
            author->busy_bytes |= writes[i].bytes;
    }
    return authors;
}

/* The bytes that several threads keep writing. A thread alone is compared with all that the others
 * wrote, since the first writer's early writes are not counted. */
static uint64_t contended_bytes(const GArray *authors)
{
    const struct author *list = (const struct author *)authors->data;
    guint busy = 0;
    for (guint i = 0; i < authors->len; i++)
        busy += list[i].busy_bytes != 0;
    uint64_t once = 0, again = 0;
    for (guint i = 0; i < authors->len; i++) {
        uint64_t bytes = busy > 1 ? list[i].busy_bytes : list[i].bytes;
        again |= once & bytes;
        once |= bytes;
    }
    return again;
}

/* "thread 71 bytes 0-7 16-23, thread 72 bytes 8-15" */
static char *describe_authors(const GArray *authors)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(authors->len, MAX_LISTED); i++) {
        const struct author *author = &g_array_index(authors, struct author, i);
        g_string_append(text, i ? ", " : "");
        if (author->tid)
            g_string_append_printf(text, "thread %" PRId32 " bytes", author->tid);
        else
            g_string_append(text, "another thread bytes");
        for (uint64_t left = author->bytes; left;) {
            uint64_t rest = left & (left + (left & -left));
            int low = __builtin_ctzll(left), high = 63 - __builtin_clzll(left ^ rest);
            g_string_append_printf(text, " %d", low);
            if (high > low)
                g_string_append_printf(text, "-%d", high);
            left = rest;
        }
    }
    if (authors->len > MAX_LISTED)
        g_string_append_printf(text, ", and %u more", authors->len - MAX_LISTED);
    return g_string_free(text, FALSE);
}

static int by_offset(const void *left, const void *right)
{
    const struct shared_write *a = *(struct shared_write *const *)left;
    const struct shared_write *b = *(struct shared_write *const *)right;
    return ORDER(b->offset, a->offset);
}

/* The objects in a line, in order, with where it starts in the first: "table+128 and count". */
static char *name_line(struct shared_write *writes, size_t count)
{
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        guint seen = 0;
        while (seen < firsts->len &&
               ((struct shared_write *)firsts->pdata[seen])->object != writes[i].object)
            seen++;
        if (seen == firsts->len)
            g_ptr_array_add(firsts, &writes[i]);
    }
    g_ptr_array_sort(firsts, by_offset);
    GString *name = g_string_new(NULL);
    for (guint i = 0; i < firsts->len; i++) {
        const struct shared_write *write = firsts->pdata[i];
        g_string_append_printf(name, "%s%s", i ? " and " : "", write->object);
        if (write->offset > 0)
            g_string_append_printf(name, "+%" PRId64, write->offset);
    }
    return g_string_free(name, FALSE);
}

static void judge_line(struct shared_write *writes, size_t count, struct store *store,
                       struct worst_line *worst)
{
    g_autoptr(GArray) authors = list_authors(writes, count);
    uint64_t contended = contended_bytes(authors), all = 0, apart = 0, false_handovers = 0;
    for (struct shared_write *write = writes; write < writes + count; write++) {
        all += write->counts[SHARING_WRITES];
        if (write->bytes & contended)
            continue;
        apart += write->counts[SHARING_WRITES];
        false_handovers += write->counts[SHARING_FALSE_HANDOVERS] =
            write->counts[SHARING_HANDOVERS];
    }
    const char *kind = !contended ? "false" : apart > all / RARE ? "true and false" : "true";
    g_autofree char *name = name_line(writes, count);
    g_autofree char *offset = g_strdup_printf("%" PRId64, writes->offset);
    g_autofree char *address = g_strdup_printf("%#" PRIx64, writes->line);
    g_autofree char *threads = g_strdup_printf("%u", authors->len);
    g_autofree char *writers = describe_authors(authors);
    const char *const facts[] = { "kind",    kind,      "data",  writes->object, "offset",
                                  offset,    "address", address, "threads",      threads,
                                  "writers", writers,   NULL };
    uint32_t label =
        store_add_label(store, &(struct label){ LABEL_SHARED_LINE, writes->scope.labels[LABEL_DATA],
                                                name, .size = LEDGER_SHARED_LINE, .facts = facts });
    for (size_t i = 0; i < count; i++)
        writes[i].scope.labels[LABEL_SHARED_LINE] = label;
    if (false_handovers > worst->false_handovers) {
        g_free(worst->text);
        *worst = (struct worst_line){ false_handovers, g_strdup_printf("%s (%s)", name, writers) };
    }
}

void sharing_judge(struct shared_write *writes, size_t count, struct store *store,
                   struct worst_line *worst)
{
    if (count)
        qsort(writes, count, sizeof(*writes), by_line_and_thread);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && writes[end].line == writes[first].line)
            end++;
        judge_line(&writes[first], end - first, store, worst);
    }
}
