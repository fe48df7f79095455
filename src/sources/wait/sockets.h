/* Names a process's sockets by their addresses, from the tables in /proc/PID/net. */
#pragma once

#include <sys/types.h>

struct sockets *sockets_create(void);
void sockets_destroy(struct sockets *sockets); /* accepts NULL */

/* `link` is the descriptor's in /proc, and `target` what it points to. NULL if the socket has no
 * address, or if reading tables has lately taken too long. Connections to one port share a name. */
const char *sockets_name(struct sockets *sockets, pid_t tid, const char *link, const char *target);
