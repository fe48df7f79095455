/* The values that one rule's formulas read, for the whole result or for one row. */
#pragma once

#include "analysis/rules/evidence.h"

/* Counters that run all the time still differ by this much, as they start and stop at other
 * moments. */
#define TIGHT_MARGIN 1.02

struct rule_values {
    const struct evidence *evidence;
    const struct rule *rule;
    struct subject subject;
    double margin;

    /* Of the condition's inputs. */
    bool is_hopeless;   /* it has some that are measured, and the result has none of them */
    bool is_mixed;      /* they differ in privilege */
    double wide_margin; /* what multiplexing and sampling allow */

    struct names columns;        /* the stored quantities behind all the rule's formulas */
    unsigned condition_columns;  /* how many of them, from the first, its condition has */
    double *values;              /* of those, for the subject */
    struct scaled_count *counts; /* of the events, for the subject */
};

struct rule_values rule_values_create(const struct evidence *evidence, const struct rule *rule);
void release_rule_values(struct rule_values *values);

/* Call one of these before rule_values_evaluate. Rows must have been made with `columns`. */
MUST_CHECK struct error *rule_values_take_totals(struct rule_values *values);
void rule_values_take_row(struct rule_values *values, const struct breakdown *rows,
                          const struct row *row);

MUST_CHECK struct error *rule_values_compile(const struct rule_values *values, const char *text,
                                             struct formula **ret);
double rule_values_evaluate(const struct rule_values *values, const struct formula *formula);
