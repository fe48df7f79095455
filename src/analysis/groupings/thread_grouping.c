#include "analysis/groupings/thread_grouping.h"

#include "base/text.h"

#include <sys/wait.h>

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

uint64_t locate_process(const struct site *at, struct row_key *ret)
{
    ret->owner = result_process_in(at->result, at->place.scope);
    return ANY_ADDRESS;
}

void describe_process(const struct site *at, struct description *ret)
{
    const struct process *process = result_process(at->result, at->key.owner);
    *ret = (struct description){ { text_field(process->name),
                                   number_field(process->pid),
                                   { process_ending(process) },
                                   { text_command(process->command) } } };
}

uint64_t locate_run(const struct site *at, struct row_key *ret)
{
    ret->owner = ret->number =
        result_process(at->result, result_process_in(at->result, at->place.scope))->run;
    return ANY_ADDRESS;
}

void describe_run(const struct site *at, struct description *ret)
{
    *ret = (struct description){
        { number_field((int64_t)at->key.owner),
          { text_command(result_run(at->result, at->key.owner)->command) } }
    };
}

uint64_t locate_thread(const struct site *at, struct row_key *ret)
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

void describe_thread(const struct site *at, struct description *ret)
{
    const struct thread *thread = result_thread(at->result, at->key.owner);
    const struct process *process = result_process(at->result, thread->process);
    *ret = (struct description){ { { thread_title(at->result, at->key.owner) },
                                   text_field(process->name),
                                   number_field(process->pid),
                                   number_field(thread->tid),
                                   text_field(name_of_thread(at->result, thread)) } };
}

uint64_t locate_phase(const struct site *at, struct row_key *ret)
{
    const struct scope *scope = result_scope(at->result, at->place.scope);
    bool is_nested = !scope->thread && scope->labels[LABEL_REGION]; /* and so counted twice */
    ret->owner = at->place.scope && !is_nested ? scope->phase + 1 : 0;
    return ANY_ADDRESS;
}

void describe_phase(const struct site *at, struct description *ret)
{
    ret->fields[0] = text_field(at->key.owner == PHASE_STARTUP + 1 ? "startup" : "program");
}
