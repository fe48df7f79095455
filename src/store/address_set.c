#include "store/address_set.h"

#include "base/order.h"

void address_set_clear(struct address_set *set)
{
    g_clear_pointer(&set->pages, g_hash_table_destroy);
    set->recent = NULL;
}

struct address_page *address_set_page(struct address_set *set, uint64_t start)
{
    if (!set->pages)
        set->pages = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct address_page *page = g_hash_table_lookup(set->pages, &start);
    if (!page) {
        page = g_new0(struct address_page, 1);
        page->start = start;
        g_hash_table_add(set->pages, page);
    }
    return page;
}

void address_set_add_range(struct address_set *set, uint64_t start, uint64_t end)
{
    while (start < end) {
        uint64_t count = MIN(end - start, 64 - start % 64);
        *address_set_word(set, start) |= UINT64_MAX >> (64 - count) << start % 64;
        start += count;
    }
}

bool address_set_has_any(const struct address_set *set, uint64_t start, uint64_t end)
{
    uint64_t size = MIN(end - start, 1 << 20);
    for (uint64_t done = 0; set->pages && done < size;) {
        uint64_t offset = (start + done) % ADDRESS_PAGE_SIZE, first = start + done - offset;
        uint64_t limit = MIN(ADDRESS_PAGE_SIZE, offset + size - done);
        const struct address_page *page = g_hash_table_lookup(set->pages, &first);
        for (uint64_t at = offset; page && at < limit; at++) {
            if (page->bits[at / 64] >> at % 64 & 1)
                return true;
        }
        done += limit - offset;
    }
    return false;
}

static int compare_pages(const void *first, const void *second)
{
    const struct address_page *a = first, *b = second;
    return ORDER(a->start, b->start);
}

void address_set_walk(const struct address_set *set, uint64_t (*visit)(void *, uint64_t),
                      void *context)
{
    if (!set->pages)
        return;
    g_autoptr(GList) pages = g_list_sort(g_hash_table_get_keys(set->pages), compare_pages);
    uint64_t wanted = 0;
    for (GList *link = pages; link; link = link->next) {
        const struct address_page *page = link->data;
        for (size_t word = 0; word < G_N_ELEMENTS(page->bits); word++) {
            for (uint64_t bits = page->bits[word]; bits; bits &= bits - 1) {
                uint64_t address = page->start + word * 64 + __builtin_ctzll(bits);
                if (address >= wanted)
                    wanted = visit(context, address);
            }
        }
    }
}
