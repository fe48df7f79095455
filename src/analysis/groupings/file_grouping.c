#include "analysis/groupings/file_grouping.h"

/* Several modules may have code from one file, so the key is the interned path alone. */
uint64_t locate_file(const struct site *at, struct row_key *ret)
{
    struct span line = { .end = at->place.address + 1 };
    if (at->place.level)
        line.name = result_find_level(at->result, at->place).name;
    else
        result_find_line(at->result, at->place.module, at->place.address, &line);
    *ret = (struct row_key){ at->place.module != 0, 0, g_intern_string(line.name) };
    return line.end;
}

uint64_t locate_directory(const struct site *at, struct row_key *ret)
{
    uint64_t end = locate_file(at, ret);
    g_autofree char *directory = ret->tag ? g_path_get_dirname(ret->tag) : NULL;
    ret->tag = g_intern_string(directory);
    return end;
}

void describe_file(const struct site *at, struct description *ret)
{
    ret->fields[0] = text_field(at->key.tag ?: "[no lines]");
}
