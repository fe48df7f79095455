#include "counters/sampler.h"

#include "counters/host.h"
#include "counters/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* The kernel maps no ring for an inherited event unless it is bound to a CPU. So each event is
 * opened once for each place, a thread on a CPU, and writes to that CPU's ring. */
struct opened {
    uint64_t id;
    int descriptor; /* -1 where the event is not open */
};

struct member {
    struct perf_event_attr attr;
    cpu_set_t cpus;
    bool has_cpus, joins_group;
    struct opened *places; /* by thread, then by CPU */
};

struct stream {
    int cpu;
    int descriptor; /* owns the ring, and outlasts its member */
    struct ring ring;
    const struct perf_event_header *header; /* of `next`, or NULL if the ring is empty */
    struct record next;
    int next_member;
};

struct identity {
    uint64_t id;
    int member;
};

struct sampler {
    pid_t *threads;
    struct stream *streams;
    struct member *members; /* the first gives the side-band records */
    struct identity *identities;
    size_t thread_count, stream_count, member_count, identity_count, leader;
    bool starts_on_exec;
    int poller;
    int64_t clock_offset_ns;
    struct sampler_health health;
    uint64_t dropped; /* by the PMU */
};

static const struct obstacle no_memory = { OBSTACLE_EVENT, "there is not enough memory" };

static size_t place_count(const struct sampler *sampler)
{
    return sampler->thread_count * sampler->stream_count;
}

static void close_member(const struct sampler *sampler, struct member *member)
{
    for (size_t i = 0; i < place_count(sampler); i++) {
        int descriptor = member->places[i].descriptor;
        if (descriptor >= 0 && descriptor != sampler->streams[i % sampler->stream_count].descriptor)
            close(descriptor);
    }
    free(member->places);
}

static void forget_threads(struct sampler *sampler)
{
    while (sampler->member_count)
        close_member(sampler, &sampler->members[--sampler->member_count]);
    free(sampler->identities);
    free(sampler->members);
    free(sampler->threads);
}

static void complete_attr(const struct sampler *sampler, struct sampler_event *event)
{
    struct perf_event_attr *attr = &event->attr;
    attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr->read_format = PERF_FORMAT_LOST;
    attr->sample_id_all = attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->inherit = sampler->threads[0] != -1;
    attr->disabled = !event->joins_group;
    attr->enable_on_exec = attr->disabled && sampler->starts_on_exec;
}

static struct obstacle open_member(struct sampler *sampler, struct sampler_event *event,
                                   struct member *ret)
{
    complete_attr(sampler, event);
    *ret = (struct member){ .has_cpus = event->cpus, .joins_group = event->joins_group };
    if (event->cpus)
        ret->cpus = *event->cpus;
    ret->places = calloc(place_count(sampler), sizeof(*ret->places));
    if (!ret->places)
        return no_memory;
    int failure = -ESRCH;
    bool is_open = false;
    struct counter_target target = { 0, -1 };
    for (size_t i = 0; i < place_count(sampler); i++) {
        struct opened *place = &ret->places[i];
        int cpu = sampler->streams[i % sampler->stream_count].cpu;
        int leader =
            event->joins_group ? sampler->members[sampler->leader].places[i].descriptor : -1;
        place->descriptor = -1;
        if (failure != -ESRCH || (event->cpus && !CPU_ISSET(cpu, event->cpus)) ||
            (event->joins_group && leader < 0))
            continue;
        target = (struct counter_target){ sampler->threads[i / sampler->stream_count], cpu };
        place->descriptor = counter_open(&event->attr, target, leader);
        if (place->descriptor < 0)
            failure = place->descriptor;
        else
            is_open |= !ioctl(place->descriptor, PERF_EVENT_IOC_ID, &place->id);
    }
    ret->attr = event->attr;
    if (is_open && failure == -ESRCH)
        return (struct obstacle){ OBSTACLE_NONE };
    close_member(sampler, ret);
    return obstacle_of_open(failure, &event->attr, target);
}

/* If one ring has to be smaller, start again: the first must not take the whole allowance. */
static int map_rings(struct sampler *sampler, size_t size)
{
    for (size_t i = 0; i < sampler->stream_count; i++) {
        struct stream *stream = &sampler->streams[i];
        int status = stream->descriptor < 0 ? 0 : ring_map(&stream->ring, stream->descriptor, size);
        if (!status && (!stream->ring.control || stream->ring.size * 2 > size)) {
            sampler->health.ring_size = stream->ring.size ?: sampler->health.ring_size;
            continue;
        }
        if (size <= (size_t)getpagesize())
            return status;
        for (size_t j = 0; j <= i; j++)
            ring_unmap(&sampler->streams[j].ring);
        return map_rings(sampler, size / 2);
    }
    return 0;
}

static int connect_member(struct sampler *sampler, const struct member *member)
{
    for (size_t i = 0; i < place_count(sampler); i++) {
        int descriptor = member->places[i].descriptor;
        int owner = sampler->streams[i % sampler->stream_count].descriptor;
        if (descriptor >= 0 && descriptor != owner &&
            ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner))
            return -errno;
    }
    return 0;
}

/* A ring wakes every event that writes to it, but one whose thread has ended stays silent. */
static int adopt_rings(struct sampler *sampler, const struct member *side_band, size_t size)
{
    for (size_t i = 0; i < place_count(sampler); i++) {
        int descriptor = side_band->places[i].descriptor;
        struct stream *stream = &sampler->streams[i % sampler->stream_count];
        if (stream->descriptor < 0)
            stream->descriptor = descriptor;
    }
    int status = sampler->health.ring_size ? 0 : map_rings(sampler, size);
    status = status ?: connect_member(sampler, side_band);
    for (size_t i = 0; i < place_count(sampler) && !status; i++)
        epoll_ctl(sampler->poller, EPOLL_CTL_ADD, side_band->places[i].descriptor,
                  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
    return status;
}

static int compare_identities(const void *a, const void *b)
{
    uint64_t left = ((const struct identity *)a)->id, right = ((const struct identity *)b)->id;
    return (left > right) - (left < right);
}

static bool make_room(struct sampler *sampler)
{
    void *members =
        reallocarray(sampler->members, sampler->member_count + 1, sizeof(struct member));
    sampler->members = members ?: sampler->members;
    void *identities =
        reallocarray(sampler->identities, sampler->identity_count + place_count(sampler),
                     sizeof(struct identity));
    sampler->identities = identities ?: sampler->identities;
    return members && identities;
}

static struct obstacle add_member(struct sampler *sampler, struct sampler_event *event,
                                  size_t ring_size)
{
    if (!make_room(sampler))
        return no_memory;
    struct member *member = &sampler->members[sampler->member_count];
    struct obstacle obstacle = open_member(sampler, event, member);
    if (obstacle.kind)
        return obstacle;
    int status = sampler->member_count ? connect_member(sampler, member)
                                       : adopt_rings(sampler, member, ring_size);
    if (status) {
        close_member(sampler, member);
        return obstacle_of_ring(status);
    }
    for (size_t i = 0; i < place_count(sampler); i++) {
        if (member->places[i].descriptor >= 0)
            sampler->identities[sampler->identity_count++] =
                (struct identity){ member->places[i].id, (int)sampler->member_count };
    }
    qsort(sampler->identities, sampler->identity_count, sizeof(struct identity),
          compare_identities);
    if (!event->joins_group)
        sampler->leader = sampler->member_count;
    sampler->member_count++;
    return obstacle;
}

struct obstacle sampler_add(struct sampler *sampler, struct sampler_event *event)
{
    return add_member(sampler, event, 0);
}

static struct obstacle set_up(struct sampler *sampler, const struct sampler_spec *spec)
{
    cpu_set_t cpus;
    host_online_cpus(&cpus);
    if (spec->cpus)
        CPU_AND(&cpus, &cpus, spec->cpus);
    sampler->poller = epoll_create1(EPOLL_CLOEXEC);
    if (sampler->poller < 0)
        return obstacle_of_open(-EMFILE, &(struct perf_event_attr){ 0 },
                                (struct counter_target){ 0 });
    sampler->clock_offset_ns = host_monotonic_offset_ns();
    sampler->starts_on_exec = spec->starts_on_exec;
    sampler->thread_count = spec->thread_count ?: 1;
    sampler->threads = calloc(sampler->thread_count, sizeof(*sampler->threads));
    sampler->streams = calloc(CPU_COUNT(&cpus), sizeof(*sampler->streams));
    if (!sampler->threads || !sampler->streams)
        return no_memory;
    for (size_t i = 0; i < sampler->thread_count; i++)
        sampler->threads[i] = spec->thread_count ? spec->threads[i] : -1;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus))
            sampler->streams[sampler->stream_count++] = (struct stream){ cpu, .descriptor = -1 };
    }

    /* With no watermark given, the kernel wakes us when a ring is half full. */
    struct sampler_event side_band = { .attr = {
                                           .type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_DUMMY,
                                           .exclude_kernel = 1,
                                           .exclude_hv = 1,
                                           .mmap = 1,
                                           .mmap2 = 1,
                                           .build_id = !spec->omits_build_ids,
                                           .mmap_data = spec->reports_data_mappings,
                                           .comm = 1,
                                           .comm_exec = 1,
                                           .task = 1,
                                       } };
    return add_member(sampler, &side_band, spec->ring_size);
}

struct obstacle sampler_create(const struct sampler_spec *spec, struct sampler **ret)
{
    struct sampler *sampler = calloc(1, sizeof(*sampler));
    struct obstacle obstacle = sampler ? set_up(sampler, spec) : no_memory;
    if (obstacle.kind)
        sampler_destroy(sampler);
    else
        *ret = sampler;
    return obstacle;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    forget_threads(sampler);
    for (size_t i = 0; i < sampler->stream_count; i++) {
        ring_unmap(&sampler->streams[i].ring);
        if (sampler->streams[i].descriptor >= 0)
            close(sampler->streams[i].descriptor);
    }
    if (sampler->poller >= 0)
        close(sampler->poller);
    free(sampler->streams);
    free(sampler);
}

/* The events that own the rings stay open, but nothing enables them any more. */
bool sampler_reopen(void *context, const pid_t *threads, unsigned count)
{
    struct sampler *sampler = context, fresh = *sampler;
    fresh.members = NULL;
    fresh.identities = NULL;
    fresh.member_count = fresh.identity_count = 0;
    fresh.thread_count = count;
    fresh.threads = calloc(count, sizeof(*threads));
    bool is_open = fresh.threads;
    for (unsigned i = 0; is_open && i < count; i++)
        fresh.threads[i] = threads[i];
    for (size_t i = 0; is_open && i < sampler->member_count; i++) {
        const struct member *it = &sampler->members[i];
        struct sampler_event event = { it->attr, it->has_cpus ? &it->cpus : NULL, it->joins_group };
        is_open = !sampler_add(&fresh, &event).kind;
    }
    forget_threads(is_open ? sampler : &fresh);
    if (is_open)
        *sampler = fresh;
    return is_open;
}

void sampler_enable(struct sampler *sampler, bool enabled)
{
    for (size_t i = 0; i < sampler->member_count; i++) {
        const struct member *member = &sampler->members[i];
        for (size_t j = 0; member->attr.disabled && j < place_count(sampler); j++) {
            if (member->places[j].descriptor >= 0)
                ioctl(member->places[j].descriptor,
                      enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        }
    }
}

int sampler_descriptor(const struct sampler *sampler)
{
    return sampler->poller;
}

void sampler_active_cpus(struct sampler *sampler, cpu_set_t *ret)
{
    CPU_ZERO(ret);
    for (size_t i = 0; i < sampler->stream_count; i++) {
        struct stream *stream = &sampler->streams[i];
        if (ring_refresh(&stream->ring))
            CPU_SET(stream->cpu, ret);
    }
}

static void advance(const struct sampler *sampler, struct stream *stream)
{
    for (; (stream->header = ring_peek(&stream->ring));
         ring_consume(&stream->ring, stream->header)) {
        size_t size = stream->header->size;
        struct identity key = { record_event_id(stream->header, size, &sampler->members[0].attr) };
        const struct identity *found = bsearch(&key, sampler->identities, sampler->identity_count,
                                               sizeof(key), compare_identities);
        stream->next_member = found ? found->member : 0;
        if (record_parse(stream->header, size, &sampler->members[stream->next_member].attr,
                         &stream->next)) {
            stream->next.time += sampler->clock_offset_ns;
            return;
        }
    }
}

static void note_health(struct sampler *sampler, const struct record *record)
{
    sampler->health.samples += record->type == PERF_RECORD_SAMPLE;
    sampler->health.throttles += record->type == PERF_RECORD_THROTTLE;
    if (record->type == PERF_RECORD_LOST)
        sampler->health.lost += record->lost;
    if (record->type == PERF_RECORD_LOST_SAMPLES)
        sampler->dropped += record->lost;
}

static void drain_until(struct sampler *sampler, uint64_t end, sampler_visitor *visit,
                        void *context)
{
    struct epoll_event ready[64];
    while (epoll_wait(sampler->poller, ready, 64, 0) == 64)
        continue;
    struct stream *streams = sampler->streams, *last = streams + sampler->stream_count;
    for (struct stream *stream = streams; stream < last; stream++) {
        ring_refresh(&stream->ring);
        advance(sampler, stream);
    }
    for (;;) {
        struct stream *oldest = NULL;
        for (struct stream *stream = streams; stream < last; stream++) {
            if (stream->header && (!oldest || stream->next.time < oldest->next.time))
                oldest = stream;
        }
        if (!oldest || oldest->next.time > end)
            return;
        note_health(sampler, &oldest->next);
        visit(context, oldest->next_member - 1, &oldest->next);
        ring_consume(&oldest->ring, oldest->header);
        advance(sampler, oldest);
    }
}

/* Whatever led to a record from before now is in its ring by now. Later ones must wait. */
void sampler_drain(struct sampler *sampler, sampler_visitor *visit, void *context)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    drain_until(sampler, now.tv_sec * UINT64_C(1000000000) + now.tv_nsec, visit, context);
}

void sampler_finish(struct sampler *sampler, sampler_visitor *visit, void *context)
{
    sampler_enable(sampler, false);
    drain_until(sampler, UINT64_MAX, visit, context);
}

/* Word 0 of a reading is the count; word 1 is the losses, if the format is PERF_FORMAT_LOST. */
static uint64_t sum_word(const struct sampler *sampler, const struct member *member, int word)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < place_count(sampler); i++) {
        uint64_t words[2] = { 0 };
        int descriptor = member->places[i].descriptor;
        if (descriptor >= 0 && read(descriptor, words, sizeof(words)) > 0)
            sum += words[word];
    }
    return sum;
}

/* A LOST record comes only once there is room again, so the last losses show only in a reading. */
struct sampler_health sampler_health(const struct sampler *sampler)
{
    struct sampler_health health = sampler->health;
    uint64_t lost = 0;
    for (size_t i = 0; i < sampler->member_count; i++) {
        if (sampler->members[i].attr.read_format == PERF_FORMAT_LOST)
            lost += sum_word(sampler, &sampler->members[i], 1);
    }
    health.lost = (lost > health.lost ? lost : health.lost) + sampler->dropped;
    return health;
}

uint64_t sampler_count(const struct sampler *sampler, int event)
{
    return sum_word(sampler, &sampler->members[event + 1], 0);
}
