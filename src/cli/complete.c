/* Works out what the word being typed is: a command, an option, a value or an operand. */
#include "cli/complete.h"

#include "base/text.h"

void offer(struct completion *completion, const char *word, const char *description)
{
    g_autofree char *printable = text_printable(word);
    g_autofree char *remark = text_printable(description ?: "");
    if (*word && g_str_equal(printable, word))
        g_string_append_printf(completion->lines, "%s\t%s\n", word, remark);
}

static void offer_options(struct completion *completion, const char *set, unsigned abilities)
{
    FOR_EACH_OPTION (option, set) {
        g_autofree char *word = g_strconcat("--", option->name, NULL);
        if (option_is_listed(option, abilities))
            offer(completion, word, option->help);
    }
}

/* The option in `word` that takes a value, if any. `ret` is that value, or NULL if it follows. */
static const struct option_spec *option_with_value(const char *set, const char *word,
                                                   const char **ret)
{
    const struct option_spec *found = NULL;
    if (g_str_has_prefix(word, "--")) {
        size_t length = strcspn(word + 2, "=");
        *ret = word[2 + length] ? word + 3 + length : NULL;
        FOR_EACH_OPTION (option, set) { /* getopt also takes the start of a name */
            if (length && !strncmp(option->name, word + 2, length) &&
                (!found || !option->name[length]))
                found = option;
        }
        return found && found->value ? found : NULL;
    }
    for (const char *letter = word + 1; *word == '-' && *letter; letter++) {
        *ret = letter[1] ? letter + 1 : NULL;
        FOR_EACH_OPTION (option, set) {
            if (option->letter == *letter && option->value)
                return option;
        }
    }
    return NULL;
}

static void complete_value(struct completion *completion, const struct option_spec *option,
                           const char *word, const char *value)
{
    const char *comma = strstr(option->value, ",...") ? strrchr(value, ',') : NULL;
    completion->number = g_utf8_strlen(word, (comma ? comma + 1 : value) - word);
    offer_values(completion, option);
}

/* `command` is NULL for a measurement. Its options start at words[first]. */
static void complete_arguments(struct completion *completion, const struct command *command,
                               char **words, int first)
{
    const char *set = command ? command->name : "measure", *value;
    bool takes_program = !command || strstr(command->operands, "PROGRAM");
    const struct option_spec *awaiting = NULL;
    int at = first;
    for (; words[at + 1]; at++) {
        bool is_separator = g_str_equal(words[at], "--");
        if (awaiting) {
            awaiting = NULL;
        } else if (is_separator ? takes_program : !command && *words[at] != '-') {
            completion->kind = "program";
            completion->number = at + 1 + is_separator;
            return;
        } else {
            awaiting = option_with_value(set, words[at], &value);
            awaiting = awaiting && !value ? awaiting : NULL;
        }
    }

    const char *word = words[at];
    const struct option_spec *joined = option_with_value(set, word, &value);
    if (awaiting) {
        complete_value(completion, awaiting, word, word);
    } else if (joined && value) {
        complete_value(completion, joined, word, value);
    } else if (*word == '-') {
        const struct definition *measurement =
            command ? NULL
                    : definitions_find(completion->definitions, DEFINITION_MEASUREMENT,
                                       first ? words[0] : "overview");
        offer_options(completion, set, abilities_of(completion->definitions, measurement));
        if (takes_program)
            offer(completion, "--", "the program follows");
    } else if (command) {
        offer_operands(completion, command);
    } else {
        completion->kind = "program";
        completion->number = at + 1;
    }
}

/* As far as they are right. They tell which result, CPU and definitions the candidates are for. */
static void read_typed_options(const char *set, char **words, struct options *ret)
{
    int count = g_strv_length(words);
    words[count - 1] = "--help"; /* for the unfinished word: it will do as an option or a value */
    error_destroy(options_parse(set, count, words, ret));
    ret->operands = ret->operands ?: names_of((struct names){ 0 });
}

struct error *complete(const struct command *commands, size_t command_count, char **words)
{
    if (!words[0])
        return error_create("give the words so far", "there is nothing to complete");
    const struct command *command = NULL;
    for (size_t i = 0; words[1] && i < command_count; i++)
        command = g_str_equal(commands[i].name, words[0]) ? &commands[i] : command;

    g_autofree char **typed = g_memdup2(words, (g_strv_length(words) + 1) * sizeof(*words));
    SCOPED(options) struct options options = { 0 };
    SCOPED(definitions) struct definitions *definitions = NULL;
    read_typed_options(command ? command->name : "measure", typed, &options);
    TRY(open_definitions(&options, &definitions));

    g_autoptr(GString) lines = g_string_new("");
    struct completion completion = { "words", 0, lines, &options, definitions };
    bool is_option = *words[0] == '-';
    if (words[1] ? g_str_equal(words[0], "help") : !is_option) {
        offer_definitions(&completion, DEFINITION_MEASUREMENT);
        for (size_t i = 0; i < command_count; i++)
            offer(&completion, commands[i].name, commands[i].summary);
        offer(&completion, "help", "the options of a measurement or command");
    } else {
        complete_arguments(&completion, command, words, is_option ? 0 : 1);
        if (!words[1])
            offer(&completion, "--version", "show the version");
    }
    printf("%s %ld\n%s", completion.kind, completion.number, lines->str);
    return NULL;
}
