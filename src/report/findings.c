#include "report/findings.h"

#include "report/json_values.h"

/* A command gets a line of its own, however long, so that it can be copied. */
void findings_write_text(struct page *page, const GArray *findings, bool spaced)
{
    static const enum style styles[] = { STYLE_STRONG, STYLE_WARNING, STYLE_ERROR };
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        const char *next = strstr(finding->text, FINDING_NEXT);
        g_autofree char *words =
            g_strndup(finding->text, next ? (size_t)(next - finding->text) : strlen(finding->text));
        if (i == 0 || spaced)
            page_end_line(page);
        page_write(page, styles[finding->severity], "%s: ", severity_name(finding->severity));
        page_wrap(page, STYLE_PLAIN, 2, words);
        if (next) {
            page_write(page, STYLE_FAINT, " %s", FINDING_NEXT);
            page_write(page, STYLE_PLAIN, "%s", next + strlen(FINDING_NEXT));
            page_end_line(page);
        }
    }
}

json_t *json_from_finding(const struct finding *finding)
{
    return json_pack("{sossso}", "id", json_from_text(finding->id), "severity",
                     severity_name(finding->severity), "text", json_from_text(finding->text));
}

json_t *json_from_findings(const GArray *findings)
{
    json_t *array = json_array();
    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(array,
                              json_from_finding(&g_array_index(findings, struct finding, i)));
    return array;
}
