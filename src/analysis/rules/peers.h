/* Peers: threads, forked workers or ranks that do the same kind of work. */
#pragma once

#include "analysis/rules/inquiry.h"

enum {
    LEAST_THREAD_PERCENT = 1 /* of the busiest; below it, a thread is a runtime's idle helper */
};

/* For inquiry.works. */
GHashTable *peers_create_works(void);

/* FACT_PEERS_COUNT or FACT_PEERS_EXCESS, of a row by thread. */
double peer_fact(const struct inquiry *inquiry, const struct focus *focus, enum fact fact);
