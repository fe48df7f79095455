#include "analysis/groupings/code_grouping.h"

#include <inttypes.h>

static struct field address_field(uint64_t address)
{
    return (struct field){ g_strdup_printf("0x%" PRIx64, address) };
}

uint64_t locate_module(const struct site *at, struct row_key *ret)
{
    ret->owner = at->place.module;
    return ANY_ADDRESS;
}

void describe_module(const struct site *at, struct description *ret)
{
    const struct stored_module *module = result_module(at->result, at->place.module);
    *ret = (struct description){ { text_field(module->name), text_field(module->module.path),
                                   text_field(module->module.build_id) } };
}

char *function_name(const struct result *result, uint32_t module, uint64_t address,
                    enum demangle_detail detail)
{
    struct span function;
    if (!result_find_function(result, module, address, &function))
        return g_strdup("[unknown]");
    if (function.name)
        return demangle(function.name, detail);
    return g_strdup_printf("%s+0x%" PRIx64, result_module(result, module)->name, function.number);
}

/* The symbol of the inlined function that the place stands for, or NULL. */
static const char *inlined_at(const struct site *at)
{
    return at->place.level ? result_find_level(at->result, at->place).inlined : NULL;
}

uint64_t locate_function(const struct site *at, struct row_key *ret)
{
    struct span function;
    ret->owner = at->place.module;
    const char *inlined = inlined_at(at);
    if (inlined) {
        function = result_find_inlined(at->result, at->place.module, inlined);
        *ret = (struct row_key){ at->place.module, function.number, function.name };
        return at->place.address + 1;
    }
    if (!result_find_function(at->result, at->place.module, at->place.address, &function))
        return at->place.address + 1;
    ret->number = function.number;
    /* Generated code can hold several functions, one after another, that start at one address. */
    ret->tag = function.name ?: "";
    return function.end;
}

void describe_function(const struct site *at, struct description *ret)
{
    const char *inlined = inlined_at(at);
    *ret = (struct description){
        { { inlined ? demangle(inlined, at->detail)
                    : function_name(at->result, at->place.module, at->place.address, at->detail) },
          text_field(result_module(at->result, at->place.module)->name) }
    };
    if (at->key.tag && (!inlined || at->key.number))
        ret->fields[2] = address_field(at->key.number);
}

static bool find_line(const struct result *result, struct place place, struct span *ret)
{
    if (!place.level)
        return result_find_line(result, place.module, place.address, ret);
    *ret = result_find_level(result, place);
    return ret->name != NULL;
}

/* Code without lines gets a row for each function. */
uint64_t locate_line(const struct site *at, struct row_key *ret)
{
    struct span line;
    if (!find_line(at->result, at->place, &line)) {
        uint64_t end = locate_function(at, ret);
        return at->place.level ? at->place.address + 1 : MIN(end, line.end);
    }
    *ret = (struct row_key){ at->place.module, line.number, line.name };
    return line.end;
}

/* Fills in: line, function, module, file, line_number, inlined. */
static void describe_source(const struct result *result, struct place place,
                            enum demangle_detail detail, struct field *fields)
{
    struct span line;
    fields[1].text = function_name(result, place.module, place.address, detail);
    fields[2] = text_field(result_module(result, place.module)->name);
    if (!find_line(result, place, &line)) {
        fields[0] = text_field("[no line]");
        return;
    }
    g_autofree char *base = g_path_get_basename(line.name);
    fields[0].text = g_strdup_printf("%s:%" PRIu64, base, line.number);
    fields[3] = text_field(line.name);
    fields[4] = number_field((int64_t)line.number);
    fields[5].text = line.inlined ? demangle(line.inlined, detail) : NULL;
}

void describe_line(const struct site *at, struct description *ret)
{
    describe_source(at->result, at->place, at->detail, ret->fields);
}

uint64_t locate_instruction(const struct site *at, struct row_key *ret)
{
    *ret = (struct row_key){ at->place.module, at->place.module ? at->place.address : 0 };
    return at->place.address + 1;
}

void describe_instruction(const struct site *at, struct description *ret)
{
    ret->fields[0] = address_field(at->place.address);
    describe_source(at->result, at->place, at->detail, ret->fields + 1);
}
