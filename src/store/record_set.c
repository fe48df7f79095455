#include "store/record_set.h"

#include <libdeflate.h>
#include <stdbool.h>
#include <string.h>

static uint32_t size_of(const void *key)
{
    uint32_t size;
    memcpy(&size, key, sizeof(size));
    return sizeof(size) + size;
}

static guint hash_key(const void *key)
{
    return libdeflate_crc32(0, key, size_of(key));
}

static gboolean keys_equal(const void *a, const void *b)
{
    return size_of(a) == size_of(b) && memcmp(a, b, size_of(a)) == 0;
}

struct record_set record_set_create(void)
{
    return (struct record_set){ g_hash_table_new(hash_key, keys_equal), g_string_chunk_new(4096),
                                g_string_new(NULL) };
}

void record_set_destroy(struct record_set *set)
{
    g_hash_table_destroy(set->numbers);
    g_string_chunk_free(set->keys);
    g_string_free(set->bytes, true);
}

uint32_t record_set_add(struct record_set *set, GString *record)
{
    uint32_t size = record->len;
    g_autoptr(GString) key = g_string_prepend_len(record, (const char *)&size, sizeof(size));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(set->numbers, key->str));
    if (number)
        return number;
    number = g_hash_table_size(set->numbers) + 1;
    g_hash_table_insert(set->numbers,
                        g_string_chunk_insert_len(set->keys, key->str, (gssize)key->len),
                        GUINT_TO_POINTER(number));
    g_string_append_len(set->bytes, key->str + sizeof(size), size);
    return number;
}
