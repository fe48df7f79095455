/* Rows by module, function, line and instruction. */
#pragma once

#include "analysis/grouping.h"

#define SOURCE_FIELDS "function", "module", "file", "line_number", "inlined"

uint64_t locate_module(const struct site *at, struct row_key *ret);
void describe_module(const struct site *at, struct description *ret);
uint64_t locate_function(const struct site *at, struct row_key *ret);
void describe_function(const struct site *at, struct description *ret);
uint64_t locate_line(const struct site *at, struct row_key *ret);
void describe_line(const struct site *at, struct description *ret);
uint64_t locate_instruction(const struct site *at, struct row_key *ret);
void describe_instruction(const struct site *at, struct description *ret);
