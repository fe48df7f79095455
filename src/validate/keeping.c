/* Which verdicts later reports will cite. */
#include "validate/steps.h"

#include "base/cache_file.h"
#include "base/text.h"
#include "verdicts/kept.h"

char *subject_text(const struct subject *subject)
{
    g_autofree char *verdict = verdict_text(&subject->verdict);
    enum verdict_kind kind = subject->verdict.kind;
    if (subject->place)
        return g_strdup_printf("%s, most in %s", verdict, subject->place);
    if (subject->is_on_program || (kind != VERDICT_OVERCOUNTS && kind != VERDICT_UNDERCOUNTS))
        return g_steal_pointer(&verdict);
    return g_strdup_printf("%s on kernel %s", verdict, subject_trial(subject)->kernel);
}

static void add_subject(struct validation *validation, const struct subject *subject,
                        GArray *verdicts)
{
    bool is_event = g_str_equal(subject->kind, "event");
    g_autofree char *text = subject_text(subject);
    g_autofree char *program =
        subject->is_on_program ? g_path_get_basename(validation->request.command[0]) : NULL;
    struct kept_verdict kept = {
        .source = origin_name(subject->origin),
        .name = is_event ? subject->identity : subject->name,
        .basis = text_keep(validation->strings, "%s%s", program ? KEPT_PROGRAM : "", program ?: subject->pmu ?: ""),
        .model = "",
        .text = text_keep(validation->strings, "%s", text),
        .kind = subject->verdict.kind,
    };
    if (subject->origin == ORIGIN_MODELLED && !g_str_has_prefix(subject->name, "branches."))
        return; /* it holds for one geometry, of which the knees say more */
    if (kept.name)
        g_array_append_val(verdicts, kept);
}

static void add_knee(struct validation *validation, const struct curve *curve,
                     const struct knee *knee, GArray *verdicts)
{
    const char *text =
        knee->verdict == VERDICT_WITHIN
            ? "in agreement with the measured latency"
            : text_keep(validation->strings, "modelled with %s, but the latency steps up at %g %s",
                        knee->setting,
                        (double)knee->measured / (curve == validation->curves ? 1024 : 1),
                        curve == validation->curves ? "KiB" : curve->unit);
    struct kept_verdict kept = {
        origin_name(ORIGIN_MODELLED), knee->quantity, "", knee->setting, text, .kind = knee->verdict
    };
    g_array_append_val(verdicts, kept);
}

void keep_verdicts(struct validation *validation)
{
    /* They would be verdicts on the user's assumptions, and not on the machine. */
    if (*validation->request.expectations || *validation->request.model || validation->is_uncertain)
        return;
    g_autoptr(GArray) verdicts = g_array_new(false, false, sizeof(struct kept_verdict));
    for (guint i = 0; i < validation->subjects->len; i++) {
        if (validation_subject(validation, i)->verdict.kind > VERDICT_UNTESTED)
            add_subject(validation, validation_subject(validation, i), verdicts);
    }
    for (const struct curve *curve = validation->curves; curve < validation->curves + CURVE_COUNT;
         curve++) {
        for (guint i = 0; i < curve->knees->len; i++) {
            if (g_array_index(curve->knees, struct knee, i).verdict > VERDICT_UNTESTED)
                add_knee(validation, curve, &g_array_index(curve->knees, struct knee, i), verdicts);
        }
    }
    if (!verdicts->len)
        return;
    g_autoptr(error_value) error = kept_verdicts_add(
        (struct judged_machine){ g_get_host_name(), validation->processor }, verdicts);
    g_autofree char *path = cache_file_path(KEPT_VERDICTS_FILE);
    if (error)
        validation_find(validation, "not-kept", SEVERITY_WARNING,
                        text_keep(validation->strings, "Later reports cannot cite this: %s; %s.",
                                  error->cause, error->remedy));
    else
        validation->kept_in = text_keep(validation->strings, "%s", path);
}
