#include "analysis/grouping.h"

#include "analysis/call_grouping.h"
#include "analysis/data_grouping.h"
#include "analysis/file_grouping.h"
#include "analysis/parties.h"
#include "analysis/paths.h"
#include "analysis/ranks.h"
#include "analysis/region_grouping.h"
#include "base/containers.h"
#include "base/suggest.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/wait.h>

#define ANY_ADDRESS UINT64_MAX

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

static struct field address_field(uint64_t address)
{
    return (struct field){ g_strdup_printf("0x%" PRIx64, address) };
}

/* ---- By who ran. ---- */

char *process_ending(const struct process *process)
{
    if (process->state != PROCESS_ENDED)
        return g_strdup(process->state == PROCESS_RUNNING ? "still running" : "status unknown");
    if (WIFSIGNALED(process->wait_status))
        return text_signal(WTERMSIG(process->wait_status));
    return g_strdup_printf("exit %d", WEXITSTATUS(process->wait_status));
}

static uint32_t thread_at(const struct result *result, struct place place)
{
    return result_scope(result, place.scope)->thread;
}

static uint64_t locate_process(const struct site *at, struct row_key *ret)
{
    ret->owner = result_process_in(at->result, at->place.scope);
    return ANY_ADDRESS;
}

static void describe_process(const struct site *at, struct description *ret)
{
    const struct process *process = result_process(at->result, at->key.owner);
    *ret = (struct description){ { text_field(process->name),
                                   number_field(process->pid),
                                   { process_ending(process) },
                                   { text_command(process->command) } } };
}

static uint64_t locate_run(const struct site *at, struct row_key *ret)
{
    ret->owner = ret->number =
        result_process(at->result, result_process_in(at->result, at->place.scope))->run;
    return ANY_ADDRESS;
}

static void describe_run(const struct site *at, struct description *ret)
{
    *ret = (struct description){
        { number_field((int64_t)at->key.owner),
          { text_command(result_run(at->result, at->key.owner)->command) } }
    };
}

static uint64_t locate_thread(const struct site *at, struct row_key *ret)
{
    ret->owner = thread_at(at->result, at->place);
    return ANY_ADDRESS;
}

static const char *name_of_thread(const struct result *result, const struct thread *thread)
{
    return thread->name ?: result_process(result, thread->process)->name ?: "thread";
}

char *thread_title(const struct result *result, uint32_t number)
{
    const struct thread *thread = result_thread(result, number);
    return g_strdup_printf("%s (%d)", name_of_thread(result, thread), thread->tid);
}

static void describe_thread(const struct site *at, struct description *ret)
{
    const struct thread *thread = result_thread(at->result, at->key.owner);
    const struct process *process = result_process(at->result, thread->process);
    *ret = (struct description){ { { thread_title(at->result, at->key.owner) },
                                   text_field(process->name),
                                   number_field(process->pid),
                                   number_field(thread->tid),
                                   text_field(name_of_thread(at->result, thread)) } };
}

static uint64_t locate_phase(const struct site *at, struct row_key *ret)
{
    ret->owner = at->place.scope ? result_scope(at->result, at->place.scope)->phase + 1 : 0;
    return ANY_ADDRESS;
}

static void describe_phase(const struct site *at, struct description *ret)
{
    ret->fields[0] = text_field(at->key.owner == PHASE_STARTUP + 1 ? "startup" : "program");
}

/* ---- By code. ---- */

static uint64_t locate_module(const struct site *at, struct row_key *ret)
{
    ret->owner = at->place.module;
    return ANY_ADDRESS;
}

static void describe_module(const struct site *at, struct description *ret)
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

static uint64_t locate_function(const struct site *at, struct row_key *ret)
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

static void describe_function(const struct site *at, struct description *ret)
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
static uint64_t locate_line(const struct site *at, struct row_key *ret)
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

static void describe_line(const struct site *at, struct description *ret)
{
    describe_source(at->result, at->place, at->detail, ret->fields);
}

static uint64_t locate_instruction(const struct site *at, struct row_key *ret)
{
    *ret = (struct row_key){ at->place.module, at->place.module ? at->place.address : 0 };
    return at->place.address + 1;
}

static void describe_instruction(const struct site *at, struct description *ret)
{
    ret->fields[0] = address_field(at->place.address);
    describe_source(at->result, at->place, at->detail, ret->fields + 1);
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

#define SOURCE_FIELDS "function", "module", "file", "line_number", "inlined"

#define ACCESS_GROUPING(kind)                                                       \
    {                                                                               \
        "access", { "function", "module", "data" }, locate_access, describe_access, \
            .label_kind = (kind)                                                    \
    }

static const struct grouping access_grouping = ACCESS_GROUPING(LABEL_DATA);
static const struct grouping writer_grouping = ACCESS_GROUPING(LABEL_SHARED_LINE);

static const struct grouping groupings[] = {
    { "total" },
    { "process", { "pid", "status", "command" }, locate_process, describe_process },
    { "thread", { "process", "pid", "tid", "name" }, locate_thread, describe_thread },
    { "run", { "command" }, locate_run, describe_run, .is_ordered = true },
    { "rank",
      { "host" },
      locate_rank,
      describe_rank,
      .key_of_run = key_of_rank,
      .is_ordered = true },
    { "phase", { NULL }, locate_phase, describe_phase },
    { "module", { "path", "build_id" }, locate_module, describe_module, .is_by_code = true },
    { "directory", { NULL }, locate_directory, describe_file, true, .is_by_code = true },
    { "file", { NULL }, locate_file, describe_file, true, .is_by_code = true },
    { "function", { "module", "address" }, locate_function, describe_function, .is_by_code = true },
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
