#include "report/validation.h"

#include "report/findings.h"
#include "report/json_values.h"

#include <math.h>

static json_t *add_values(json_t *object, const struct trial *trial)
{
    static const struct trial none = { NULL, NAN, NAN, NAN };
    trial = trial ?: &none;
    json_object_update_new(object,
                           json_pack("{so so so so so}", "kernel", json_from_text(trial->kernel),
                                     "expected", json_from_number((trial->low + trial->high) / 2),
                                     "expected_low", json_from_number(trial->low), "expected_high",
                                     json_from_number(trial->high), "measured",
                                     json_from_number(trial->measured)));
    return object;
}

static json_t *subject_json(const struct subject *subject)
{
    const struct verdict *verdict = &subject->verdict;
    g_autofree char *text = subject_text(subject);
    json_t *object = json_pack("{so ss ss ss so}", "name", json_from_text(subject->name), "kind",
                               subject->kind, "source", origin_name(subject->origin), "verdict",
                               verdict_word(verdict->kind), "text", json_from_text(text));
    add_values(object, subject_trial(subject));
    if (verdict->kind >= VERDICT_EXACT && verdict->kind != VERDICT_DEAD)
        json_object_set_new(object, "percent", json_from_number(verdict->percent));
    if (verdict->follows)
        json_object_set_new(object, "factor", json_from_number(verdict->factor));
    const char *const texts[][2] = {
        { "follows", verdict->follows },
        { "quantity", subject->quantity },
        { "events", subject->events },
        { "pmu", subject->pmu },
        { "place", subject->place },
        { verdict->kind <= VERDICT_UNTESTED ? "reason" : "note", subject->remark },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i][1])
            json_object_set_new(object, texts[i][0], json_from_text(texts[i][1]));
    }
    json_t *trials = json_array();
    for (guint i = 0; i < subject->trials->len; i++)
        json_array_append_new(
            trials, add_values(json_object(), &g_array_index(subject->trials, struct trial, i)));
    json_object_set_new(object, "trials", trials);
    return object;
}

static json_t *size_json(uint64_t size)
{
    return json_from_number(size ? (long double)size : NAN);
}

static json_t *curve_json(const struct curve *curve)
{
    json_t *points = json_array(), *knees = json_array();
    for (guint i = 0; i < curve->points->len; i++) {
        const struct point *point = &g_array_index(curve->points, struct point, i);
        json_array_append_new(points,
                              json_pack("{so so so}", "size", size_json(point->size), "latency_ns",
                                        json_from_number(point->latency_ns), "bytes_per_second",
                                        json_from_number(round(point->bytes_per_second))));
    }
    for (guint i = 0; i < curve->knees->len; i++) {
        const struct knee *knee = &g_array_index(curve->knees, struct knee, i);
        json_array_append_new(knees, json_pack("{ss so so ss ss}", "level",
                                               geometry_level_name(knee->level), "modelled",
                                               size_json(knee->modelled), "measured",
                                               size_json(knee->measured), "verdict",
                                               verdict_word(knee->verdict), "text", knee->text));
    }
    return json_pack("{ss ss so so}", "name", curve->name, "unit", curve->unit, "points", points,
                     "knees", knees);
}

void validation_write_json(const struct validation *validation, FILE *out)
{
    json_t *verdicts = json_array(), *curves = json_array(), *kernels = json_array();
    for (guint i = 0; i < validation->subjects->len; i++)
        json_array_append_new(verdicts, subject_json(validation_subject(validation, i)));
    for (int i = 0; i < CURVE_COUNT; i++) {
        if (validation->curves[i].points->len)
            json_array_append_new(curves, curve_json(&validation->curves[i]));
    }
    for (guint i = 0; i < validation->kernels.all->len; i++) {
        const struct kernel *kernel = kernels_at(&validation->kernels, i);
        json_array_append_new(kernels,
                              json_pack("{ss ss sI}", "name", kernel->shape.name, "round",
                                        kernel->summary, "rounds", (json_int_t)kernel->rounds));
    }
    json_write_document(json_pack("{si so so si so so so so so}", "schema", 1, "processor",
                                  json_from_text(validation->processor), "command",
                                  json_from_list(validation->request.command), "failures",
                                  validation_failures(validation), "verdicts", verdicts, "curves",
                                  curves, "kernels", kernels, "findings",
                                  json_from_findings(validation->findings), "kept_in",
                                  json_from_text(validation->kept_in)),
                        out);
}
