#include "store/record_set.h"

#include <stdbool.h>

static void free_string(void *string)
{
    g_string_free(string, true);
}

struct record_set record_set_create(void)
{
    return (struct record_set){
        g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, free_string,
                              NULL),
        g_string_new(NULL),
    };
}

void record_set_destroy(struct record_set *set)
{
    g_hash_table_destroy(set->numbers);
    free_string(set->bytes);
}

uint32_t record_set_add(struct record_set *set, GString *record)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(set->numbers, record));
    if (number) {
        free_string(record);
        return number;
    }
    number = g_hash_table_size(set->numbers) + 1;
    g_hash_table_insert(set->numbers, record, GUINT_TO_POINTER(number));
    g_string_append_len(set->bytes, record->str, (gssize)record->len);
    return number;
}
