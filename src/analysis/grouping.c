#include "analysis/grouping.h"

#include "analysis/groupings/call_grouping.h"
#include "analysis/groupings/code_grouping.h"
#include "analysis/groupings/data_grouping.h"
#include "analysis/groupings/file_grouping.h"
#include "analysis/groupings/region_grouping.h"
#include "analysis/groupings/thread_grouping.h"
#include "analysis/parties.h"
#include "analysis/paths.h"
#include "analysis/ranks.h"
#include "base/containers.h"
#include "base/suggest.h"

#include <inttypes.h>

guint row_key_hash(const void *key)
{
    const struct row_key *it = key;
    uint64_t mixed = (it->owner << 40) + it->number + (uintptr_t)it->tag * 31;
    return hash_of_word(mixed);
}

gboolean row_key_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct row_key)) == 0;
}

void release_description(struct description *description)
{
    for (int i = 0; i < MAX_FIELDS; i++)
        g_free(description->fields[i].text);
    g_free(description->remark);
}

struct field text_field(const char *text)
{
    return (struct field){ g_strdup(text) };
}

struct field number_field(int64_t number)
{
    return (struct field){ g_strdup_printf("%" PRId64, number), true };
}

/* ---- By label. ---- */

static uint64_t locate_label(const struct site *at, struct row_key *ret)
{
    ret->owner = result_scope(at->result, at->place.scope)->labels[at->grouping->label_kind];
    return ANY_ADDRESS;
}

static void describe_label(const struct site *at, struct description *ret)
{
    const struct label *label = result_label(at->result, at->key.owner);
    ret->fields[0].text =
        label->name ? g_strdup(label->name)
                    : function_name(at->result, label->module, label->address, at->detail);
}

static uint64_t locate_interval(const struct site *at, struct row_key *ret)
{
    locate_label(at, ret);
    ret->number = result_label(at->result, ret->owner)->address;
    return ANY_ADDRESS;
}

static struct field seconds_field(uint64_t ns)
{
    return (struct field){
        g_strdup_printf("%" PRIu64 ".%06" PRIu64, ns / 1000000000, ns % 1000000000 / 1000), true
    };
}

static void describe_interval(const struct site *at, struct description *ret)
{
    const struct label *label = result_label(at->result, at->key.owner);
    *ret = (struct description){ { seconds_field(label->address), seconds_field(label->size) } };
}

/* A label and a function together. */
static uint64_t locate_access(const struct site *at, struct row_key *ret)
{
    struct row_key code = { 0 };
    locate_label(at, ret);
    if (!ret->owner)
        return ANY_ADDRESS;
    uint64_t end = locate_function(at, &code);
    ret->number = code.number;
    ret->tag = result_module(at->result, at->place.module);
    return end;
}

static void describe_access(const struct site *at, struct description *ret)
{
    const char *data = result_label(at->result, at->key.owner)->name ?: "[unknown]";
    char *function = function_name(at->result, at->place.module, at->place.address, at->detail);
    *ret = (struct description){ { { g_strdup_printf("%s in %s", data, function) },
                                   { function },
                                   text_field(result_module(at->result, at->place.module)->name),
                                   text_field(data) } };
}

#define ACCESS_GROUPING(kind)                                                       \
    {                                                                               \
        "access", { "function", "module", "data" }, locate_access, describe_access, \
            .label_kind = (kind)                                                    \
    }

static const struct grouping access_grouping = ACCESS_GROUPING(LABEL_DATA);
static const struct grouping writer_grouping = ACCESS_GROUPING(LABEL_SHARED_LINE);

static const struct grouping groupings[] = {
    { "total" },
    { "process",
      { "pid", "status", "command" },
      locate_process,
      describe_process,
      .is_coarse = true,
      .is_within_run = true },
    { "thread",
      { "process", "pid", "tid", "name" },
      locate_thread,
      describe_thread,
      .is_coarse = true,
      .is_within_run = true },
    { "run",
      { "command" },
      locate_run,
      describe_run,
      .is_coarse = true,
      .is_within_run = true,
      .is_ordered = true },
    { "rank",
      { "host" },
      locate_rank,
      describe_rank,
      .is_coarse = true,
      .key_of_run = key_of_rank,
      .is_ordered = true },
    { "phase", { NULL }, locate_phase, describe_phase, .is_coarse = true },
    { "module",
      { "path", "build_id" },
      locate_module,
      describe_module,
      .is_coarse = true,
      .is_by_code = true },
    { "directory", { NULL }, locate_directory, describe_file, true, .is_by_code = true },
    { "file", { NULL }, locate_file, describe_file, true, .is_by_code = true },
    { "function",
      { "module", "address" },
      locate_function,
      describe_function,
      .is_coarse = true,
      .is_by_code = true },
    { "line", { SOURCE_FIELDS }, locate_line, describe_line, true, .is_by_code = true },
    { "instruction",
      { "line", SOURCE_FIELDS },
      locate_instruction,
      describe_instruction,
      true,
      .is_by_code = true },
    { "call", { CALL_FIELDS }, locate_call, describe_call, .is_by_call = true },
    { "stack",
      { "function", "module", "depth" },
      locate_stack,
      describe_stack,
      true,
      .steps = "function" },
    { "region",
      { REGION_FIELDS },
      locate_label,
      describe_region,
      .may_nest = true,
      .label_kind = LABEL_REGION,
      .fold = fold_by_name },
    { "nesting",
      { "region", "depth" },
      locate_label,
      describe_nesting,
      .may_nest = true,
      .label_kind = LABEL_REGION,
      .fold = fold_by_label },
    { "mark",
      { NULL },
      locate_label,
      describe_label,
      .label_kind = LABEL_MARK,
      .fold = fold_by_label },
    { "interval",
      { "duration" },
      locate_interval,
      describe_interval,
      .is_ordered = true,
      .label_kind = LABEL_INTERVAL },
    { "wait",
      { WAIT_FIELDS },
      locate_label,
      describe_wait,
      .has_waiters = true,
      .label_kind = LABEL_LOCK },
    { "lock",
      { WAIT_FIELDS },
      locate_lock,
      describe_wait,
      .is_within_run = true,
      .has_waiters = true,
      .has_holders = true },
    { "syscall", { NULL }, locate_label, describe_label, .label_kind = LABEL_SYSCALL },
    { "signal", { NULL }, locate_label, describe_label, .label_kind = LABEL_SIGNAL },
    { "data",
      { DATA_FIELDS },
      locate_label,
      describe_data,
      .label_kind = LABEL_DATA,
      .parts = &access_grouping },
    ACCESS_GROUPING(LABEL_DATA),
    { "sharing",
      { SHARING_FIELDS },
      locate_label,
      describe_sharing,
      .label_kind = LABEL_SHARED_LINE,
      .parts = &writer_grouping },
};

struct names grouping_names(void)
{
    struct names names = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++)
        names_add(&names, groupings[i].name);
    return names;
}

struct error *grouping_find(const char *name, const struct grouping **ret)
{
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        if (g_ascii_strcasecmp(groupings[i].name, name) == 0) {
            *ret = &groupings[i];
            return NULL;
        }
    }
    SCOPED(names) struct names known = grouping_names();
    return error_unknown("grouping", name, names_of(known), NULL);
}

bool grouping_names_functions(const struct grouping *grouping)
{
    return g_str_equal(grouping->name, "function") || grouping->is_by_call || grouping->steps;
}
