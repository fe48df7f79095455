#include "sources/wait/sockets.h"

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/xattr.h>

enum {
    /* A table takes milliseconds, and a server may have a new socket at every look. */
    FREE_NS = 20000000,
    COST_FACTOR = 100,
    MAX_FIELDS = 10,
};

struct sockets {
    GHashTable *names; /* by inode; NULL for one that has none */
    GStringChunk *strings;
    int64_t started_ns, spent_ns;
};

struct sockets *sockets_create(void)
{
    struct sockets *sockets = g_new(struct sockets, 1);
    *sockets =
        (struct sockets){ g_hash_table_new(NULL, NULL), g_string_chunk_new(256), monotonic_ns() };
    return sockets;
}

void sockets_destroy(struct sockets *sockets)
{
    if (!sockets)
        return;
    g_hash_table_unref(sockets->names);
    g_string_chunk_free(sockets->strings);
    g_free(sockets);
}

static void *key_of(const char *inode)
{
    return GSIZE_TO_POINTER(strtoul(inode, NULL, 10));
}

/* Cuts off the first `count` fields, and returns the rest of the line; NULL if it has fewer. */
static char *split(char *line, char **fields, int count)
{
    for (int i = 0; i < count; i++) {
        if (!(fields[i] = strtok_r(i ? NULL : line, " ", &line)))
            return NULL;
    }
    return line;
}

static unsigned port_of(const char *address)
{
    const char *colon = strchr(address, ':');
    return colon ? strtoul(colon + 1, NULL, 16) : 0;
}

/* The kernel prints an address as 32-bit words in this machine's byte order. */
static char *address_text(const char *address)
{
    uint32_t words[4] = { 0 };
    size_t count = MIN(strcspn(address, ":") / 8, G_N_ELEMENTS(words));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strndup(address + 8 * i, 8);
        words[i] = strtoul(word, NULL, 16);
    }
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, host, sizeof(host));
    return g_strdup_printf(count == 1 ? "%s:%u" : "[%s]:%u", host, port_of(address));
}

/* Listeners come first in the table. */
static const char *name_internet(struct sockets *sockets, const char *protocol, char *line,
                                 GHashTable *served, void **ret_key)
{
    char *fields[MAX_FIELDS];
    if (!split(line, fields, MAX_FIELDS))
        return NULL;
    *ret_key = key_of(fields[9]);
    void *port = GUINT_TO_POINTER(port_of(fields[1]));
    bool listens = strtoul(fields[3], NULL, 16) == TCP_LISTEN;
    if (listens)
        g_hash_table_add(served, port);
    bool is_accepted = !listens && g_hash_table_contains(served, port);
    bool is_outgoing = !is_accepted && port_of(fields[2]);
    g_autofree char *address = address_text(fields[is_outgoing ? 2 : 1]);
    return text_keep(sockets->strings, "%.3s %s %s", protocol,
                     is_accepted   ? "clients of"
                     : is_outgoing ? "to"
                     : listens     ? "listening on"
                                   : "on",
                     address);
}

static const char *name_local(struct sockets *sockets, char *line, void **ret_key)
{
    enum {
        ACCEPTS = 1 << 16
    };
    char *fields[7];
    const char *path = split(line, fields, G_N_ELEMENTS(fields));
    if (!path || !*path)
        return NULL;
    *ret_key = key_of(fields[6]);
    return text_keep(sockets->strings, "unix %s %s",
                     strtoul(fields[3], NULL, 16) & ACCEPTS ? "listening on" : "on", path);
}

static void read_table(struct sockets *sockets, pid_t tid, const char *table)
{
    g_autofree char *text = kernel_file_read(NULL, "/proc/%d/net/%s", tid, table);
    g_autoptr(GHashTable) served = g_hash_table_new(NULL, NULL);
    char *rest = text;
    strsep(&rest, "\n");
    for (char *line; (line = strsep(&rest, "\n"));) {
        void *key = NULL;
        const char *name = g_str_equal(table, "unix")
                               ? name_local(sockets, line, &key)
                               : name_internet(sockets, table, line, served, &key);
        if (name)
            g_hash_table_insert(sockets->names, key, (void *)name);
    }
}

static const char *table_of(const char *link)
{
    static const char *const tables[][2] = { { "TCP", "tcp" },   { "TCPv6", "tcp6" },
                                             { "UDP", "udp" },   { "UDPv6", "udp6" },
                                             { "UNIX", "unix" }, { "UNIX-STREAM", "unix" } };
    char protocol[32] = "";
    getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (g_str_equal(tables[i][0], protocol))
            return tables[i][1];
    }
    return NULL;
}

const char *sockets_name(struct sockets *sockets, pid_t tid, const char *link, const char *target)
{
    void *key = key_of(target + strlen("socket:["));
    if (!g_hash_table_contains(sockets->names, key) &&
        sockets->spent_ns < FREE_NS + (monotonic_ns() - sockets->started_ns) / COST_FACTOR) {
        int64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        const char *table = table_of(link);
        g_hash_table_insert(sockets->names, key, NULL);
        if (table)
            read_table(sockets, tid, table);
        sockets->spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    return g_hash_table_lookup(sockets->names, key);
}
