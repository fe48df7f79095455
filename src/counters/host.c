#include "counters/host.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_text(const char *path, char *text, size_t capacity)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, capacity - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

long host_number(const char *path, long otherwise)
{
    char text[32];
    return read_text(path, text, sizeof(text)) ? strtol(text, NULL, 10) : otherwise;
}

int64_t host_monotonic_offset_ns(void)
{
    char text[128];
    if (!read_text("/proc/self/timens_offsets", text, sizeof(text)))
        return 0;
    char *at = text + strcspn(text, " ");
    int64_t seconds = strtoll(at, &at, 10);
    return seconds * 1000000000 + strtoll(at, NULL, 10);
}

static void skip_spaces(const char **text)
{
    while (isspace((unsigned char)**text))
        ++*text;
}

static bool take_character(const char **text, char character)
{
    skip_spaces(text);
    if (**text != character)
        return false;
    ++*text;
    return true;
}

static bool take_number(const char **text, unsigned long *ret)
{
    skip_spaces(text);
    if (!isdigit((unsigned char)**text))
        return false;
    *ret = strtoul(*text, (char **)text, 10);
    return *ret < CPU_SETSIZE;
}

bool cpu_list_parse(const char *text, cpu_set_t *ret)
{
    CPU_ZERO(ret);
    do {
        unsigned long first, step = 1;
        if (!take_number(&text, &first))
            return false;
        unsigned long last = first;
        if ((take_character(&text, '-') && !take_number(&text, &last)) ||
            (take_character(&text, ':') && !take_number(&text, &step)) || last < first || !step)
            return false;
        for (unsigned long cpu = first; cpu <= last; cpu += step)
            CPU_SET(cpu, ret);
    } while (take_character(&text, ','));
    return !*text;
}

void host_online_cpus(cpu_set_t *ret)
{
    char text[4096];
    if (!read_text("/sys/devices/system/cpu/online", text, sizeof(text)) ||
        !cpu_list_parse(text, ret))
        sched_getaffinity(0, sizeof(*ret), ret);
}

static int is_thread(const struct dirent *entry)
{
    return isdigit((unsigned char)entry->d_name[0]);
}

int host_threads(pid_t process, pid_t **ret)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/task", process);
    struct dirent **entries;
    int count = scandir(path, &entries, is_thread, NULL);
    if (count < 0)
        return errno == ENOENT ? -ESRCH : -errno;
    *ret = calloc(count + 1, sizeof(**ret));
    for (int i = 0; i < count; i++) {
        if (*ret)
            (*ret)[i] = (pid_t)strtol(entries[i]->d_name, NULL, 10);
        free(entries[i]);
    }
    free(entries);
    return *ret ? count : -ENOMEM;
}
