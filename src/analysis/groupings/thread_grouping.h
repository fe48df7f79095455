/* Rows by who ran: a thread, its process, its run, or its phase. */
#pragma once

#include "analysis/grouping.h"

uint64_t locate_process(const struct site *at, struct row_key *ret);
void describe_process(const struct site *at, struct description *ret);
uint64_t locate_thread(const struct site *at, struct row_key *ret);
void describe_thread(const struct site *at, struct description *ret);
uint64_t locate_run(const struct site *at, struct row_key *ret);
void describe_run(const struct site *at, struct description *ret);
uint64_t locate_phase(const struct site *at, struct row_key *ret);
void describe_phase(const struct site *at, struct description *ret);
