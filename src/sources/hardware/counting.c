#include "sources/hardware/counting.h"

#include "base/text.h"
#include "counters/host.h"
#include "events/sysfs.h"

#include <errno.h>

/* A group, or the part of one that the kernel took, on one thread or CPU. */
struct bank {
    struct counter_group group;
    struct tally *tallies[COUNTER_GROUP_MAX];
};

struct counting {
    struct selection *selection;
    struct tally **tallies; /* by group and member */
    unsigned *passes;       /* of each group */
    unsigned pass_count, pass;
    GArray *banks;
};

static const unsigned every_pass = UINT_MAX;

static const GArray *group_at(const struct counting *counting, guint index)
{
    return counting->selection->groups->pdata[index];
}

static const struct event *leader_of(const GArray *group)
{
    return &g_array_index(group, struct event, 0);
}

static unsigned index_of_core(const struct core *core)
{
    unsigned index = 0;
    while (core->processor->cores[index] != core)
        index++;
    return index;
}

struct counting *counting_create(struct selection *selection)
{
    guint count = selection->groups->len;
    struct counting *counting = g_new(struct counting, 1);
    *counting = (struct counting){ selection,
                                   g_new(struct tally *, count),
                                   g_new0(unsigned, count),
                                   1,
                                   0,
                                   g_array_new(false, false, sizeof(struct bank)) };
    unsigned next_pass[MAX_CORE_TYPES] = { 0 };
    for (guint i = 0; i < count; i++) {
        const struct event *leader = leader_of(group_at(counting, i));
        counting->tallies[i] = g_new0(struct tally, group_at(counting, i)->len);
        if (!selection->request->passes || leader->kind != EVENT_CORE)
            continue;
        counting->passes[i] =
            leader->pinned ? every_pass : next_pass[index_of_core(leader->core)]++;
        counting->pass_count = MAX(counting->pass_count, next_pass[index_of_core(leader->core)]);
    }
    return counting;
}

static void close_banks(struct counting *counting)
{
    for (guint i = 0; i < counting->banks->len; i++)
        counter_group_close(&g_array_index(counting->banks, struct bank, i).group);
    g_array_set_size(counting->banks, 0);
}

void counting_destroy(struct counting *counting)
{
    if (!counting)
        return;
    close_banks(counting);
    for (guint i = 0; i < counting->selection->groups->len; i++)
        g_free(counting->tallies[i]);
    g_free(counting->tallies);
    g_free(counting->passes);
    g_array_unref(counting->banks);
    g_free(counting);
}

unsigned counting_passes(const struct counting *counting)
{
    return counting->pass_count;
}

static bool is_in_pass(const struct counting *counting, guint group)
{
    return counting->passes[group] == counting->pass || counting->passes[group] == every_pass;
}

/* The CPUs on which to open an event for the whole system. A PMU that serves a whole socket would
 * count once for each of its CPUs, and so names one. */
static void find_cpus(const struct request *request, const struct event *event, cpu_set_t *ret)
{
    g_auto(GStrv) pmus = event->kind == EVENT_OTHER ? sysfs_pmus() : NULL;
    for (char **pmu = pmus; pmu && *pmu; pmu++) {
        g_autofree char *type = sysfs_pmu_file(*pmu, "", "type");
        g_autofree char *mask = sysfs_pmu_file(*pmu, "", "cpumask");
        if (type && mask && strtoul(type, NULL, 10) == event->type && cpu_list_parse(mask, ret))
            return;
    }
    if (!event->core || !event->core->cpus || !cpu_list_parse(event->core->cpus, ret))
        host_online_cpus(ret);
    if (CPU_COUNT(&request->limits.cpus))
        CPU_AND(ret, ret, &request->limits.cpus);
}

static void keep_bank(struct counting *counting, struct bank *bank)
{
    if (bank->group.count)
        g_array_append_val(counting->banks, *bank);
    *bank = (struct bank){ 0 };
}

static int add_to_bank(struct bank *bank, const struct perf_event_attr *attr,
                       struct counter_target target, struct tally *tally)
{
    int status = counter_group_add(&bank->group, attr, target);
    if (!status) {
        bank->tallies[bank->group.count - 1] = tally;
        tally->was_opened = true;
    }
    return status;
}

/* A hypervisor may offer fewer counters than the CPU has: what does not fit gets a second bank. */
static void open_group(struct counting *counting, guint index, struct counter_target target)
{
    const GArray *group = group_at(counting, index);
    struct bank bank = { 0 }, overflow = { 0 };
    for (guint i = 0; i < group->len; i++) {
        const struct event *event = &g_array_index(group, struct event, i);
        struct tally *tally = &counting->tallies[index][i];
        if (event_is_placeholder(event) || event->kind == EVENT_TOOL || tally->failure)
            continue;
        struct perf_event_attr attr = { .disabled = 1, .inherit = target.thread != -1 };
        attr.enable_on_exec = !request_attaches(counting->selection->request);
        event_fill_attr(event, &attr);
        int status = add_to_bank(&bank, &attr, target, tally);
        if (bank.group.count && (status == -EINVAL || status == -ENOSPC)) {
            status = add_to_bank(&overflow, &attr, target, tally);
            if (status && overflow.group.count) {
                keep_bank(counting, &overflow);
                status = add_to_bank(&overflow, &attr, target, tally);
            }
        }
        if (status && status != -ESRCH) {
            g_autofree char *text = obstacle_text(obstacle_of_open(status, &attr, target));
            bool needs_system = event->kind == EVENT_OTHER && status == -EINVAL && attr.inherit;
            tally->failure = text_keep(counting->selection->strings, "%s%s", text,
                                       needs_system ? "; it may need -a" : "");
        }
    }
    keep_bank(counting, &bank);
    keep_bank(counting, &overflow);
}

static void enable_banks(const struct counting *counting, bool enabled)
{
    for (guint i = 0; i < counting->banks->len; i++)
        counter_group_enable(&g_array_index(counting->banks, struct bank, i).group, enabled);
}

static void open_on_cpus(struct counting *counting, guint index)
{
    cpu_set_t cpus;
    find_cpus(counting->selection->request, leader_of(group_at(counting, index)), &cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus))
            open_group(counting, index, (struct counter_target){ -1, cpu });
    }
    for (guint i = 0; !CPU_COUNT(&cpus) && i < group_at(counting, index)->len; i++)
        counting->tallies[index][i].was_opened = true; /* --pin leaves out this type of core */
}

/* On the whole system if there are no threads. An event that fails gets its own failure. */
static bool open_pass(void *context, const pid_t *threads, unsigned count)
{
    struct counting *counting = context;
    close_banks(counting);
    for (guint i = 0; i < counting->selection->groups->len; i++) {
        if (!is_in_pass(counting, i))
            continue;
        for (unsigned j = 0; j < count; j++)
            open_group(counting, i, (struct counter_target){ threads[j], -1 });
        if (!count)
            open_on_cpus(counting, i);
    }
    return true;
}

void counting_start(struct counting *counting, struct launch *launch, unsigned pass)
{
    const struct request *request = counting->selection->request;
    g_autoptr(GArray) threads = request_threads(request, launch);
    counting->pass = pass;
    open_pass(counting, (const pid_t *)threads->data, threads->len);
    if (counting->banks->len)
        request_settle_threads(request, launch, threads, open_pass, counting);
    if (request_attaches(request))
        enable_banks(counting, true);
}

static void read_bank(const struct bank *bank)
{
    struct counter_reading reading = { 0 };
    int status = counter_group_read(&bank->group, &reading);
    for (unsigned i = 0; i < bank->group.count; i++) {
        struct tally *tally = bank->tallies[i];
        if (status)
            tally->failure = status == -EBUSY ? "another program holds the counters"
                                              : "the kernel gave no reading of it";
        tally->value += reading.values[i];
        tally->enabled_ns += reading.enabled_ns;
        tally->running_ns += reading.running_ns;
    }
}

static struct tally *tally_of(const struct counting *counting, guint wanted_index)
{
    const struct wanted_event *wanted = selection_wanted(counting->selection, wanted_index);
    return &counting->tallies[wanted->group][wanted->member];
}

/* Groups are stopped one after another, so one that always ran can fall just short of its anchor.
 */
static uint64_t possible_time(const struct counting *counting, const struct event *leader,
                              const struct tally *tally)
{
    const struct selection *selection = counting->selection;
    if (selection->processor->core_count == 1 || leader->kind != EVENT_CORE)
        return tally->enabled_ns;
    int index = selection->anchors[index_of_core(leader->core)];
    const struct tally *anchor = index < 0 ? NULL : tally_of(counting, index);
    if (!anchor || anchor->failure ||
        tally->running_ns >= anchor->running_ns - anchor->running_ns / 1000)
        return tally->running_ns;
    return anchor->running_ns;
}

static void refresh(struct counting *counting)
{
    if (!counting->banks->len)
        return;
    for (guint i = 0; i < counting->banks->len; i++) {
        const struct bank *bank = &g_array_index(counting->banks, struct bank, i);
        for (unsigned j = 0; j < bank->group.count; j++)
            *bank->tallies[j] = (struct tally){ .was_opened = true, bank->tallies[j]->failure };
    }
    for (guint i = 0; i < counting->banks->len; i++)
        read_bank(&g_array_index(counting->banks, struct bank, i));
    for (guint i = 0; i < counting->selection->groups->len; i++) {
        const GArray *group = group_at(counting, i);
        for (guint j = 0; is_in_pass(counting, i) && j < group->len; j++) {
            struct tally *tally = &counting->tallies[i][j];
            tally->possible_ns = possible_time(counting, leader_of(group), tally);
        }
    }
}

void counting_stop(struct counting *counting)
{
    enable_banks(counting, false);
    refresh(counting);
    close_banks(counting);
}

GArray *counting_read(struct counting *counting)
{
    refresh(counting);
    GArray *tallies = g_array_new(false, false, sizeof(struct tally));
    for (guint i = 0; i < counting->selection->wanted->len; i++)
        g_array_append_vals(tallies, tally_of(counting, i), 1);
    return tallies;
}
