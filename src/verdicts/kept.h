/* The verdicts that are kept for each machine, in the user's cache directory. */
#pragma once

#include "events/event.h"
#include "verdicts/verdict.h"

#define KEPT_VERDICTS_FILE "verdicts.ini"
#define KEPT_PROGRAM "program " /* starts the basis of a verdict on a program */

/* As a result's run names it. Several may share a home directory. */
struct judged_machine {
    const char *host, *processor;
};

/* No text is NULL. A later verdict replaces one with the same first three. */
struct kept_verdict {
    const char *source; /* as reports name it: "hardware", "exact" */
    const char *name;   /* a quantity, a metric, or what kept_event_name gives */
    const char *basis;  /* "" for the kernels; else what else it was tried on */
    const char *model;  /* the setting of --model that it holds for, or "" */
    const char *text;   /* "overcounts by 20% on kernel load" */
    const char *date;   /* kept_verdicts_add sets it */
    enum verdict_kind kind;
};

/* The same however the event is spelled. For g_free. */
char *kept_event_name(const struct event *event);

MUST_CHECK struct error *kept_verdicts_add(struct judged_machine machine, const GArray *verdicts);

/* Returns struct kept_verdict, whose texts are in `strings`. What is damaged is left out. */
GArray *kept_verdicts_load(struct judged_machine machine, GStringChunk *strings);
