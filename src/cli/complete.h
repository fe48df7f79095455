/* What can follow on a command line, for the scripts in share/completion.
 *
 * `assay --complete WORD...` takes the words after "assay", of which the last is being typed. It
 * prints "KIND NUMBER", and then a line for each candidate, with a tab before any description.
 *   words, files, results, directories, pids   what the shell should offer besides; the first
 *                                              NUMBER characters of the word stay, as in --by=
 *   program                                    another command's line starts at WORD NUMBER, from 1
 */
#pragma once

#include "cli/commands.h"

struct completion {
    const char *kind;
    long number;
    GString *lines;
    const struct options *options; /* those typed so far */
    const struct definitions *definitions;
};

/* `words` ends in NULL. */
MUST_CHECK struct error *complete(const struct command *commands, size_t command_count,
                                  char **words);

/* ---- The candidates. A failure only leaves them out. ---- */

void offer(struct completion *completion, const char *word, const char *description);
void offer_definitions(struct completion *completion, unsigned kinds);
void offer_operands(struct completion *completion, const struct command *command);
void offer_values(struct completion *completion, const struct option_spec *option);
