#include "analysis/invocation.h"

#include "base/text.h"

char *invocation_text(const struct result *result)
{
    g_autofree char *command = text_command(result_run(result, 1)->command);
    const char *input = result_find_setting(result, "stdin");
    /* Merged results whose inputs differ have words there. */
    if (!*command || !input || !strchr(input, '/'))
        return g_steal_pointer(&command);
    g_autofree char *file = text_command((const char *[]){ input, NULL });
    return g_strconcat(command, " <", file, NULL);
}
