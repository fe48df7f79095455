/* Where the measured latency steps up, against where the engine's models begin to miss. */
#include "validate/steps.h"

#include "base/text.h"

#include <math.h>

#define LEAST_STEP 1.3 /* in latency, over the three intervals around a knee */

enum {
    AGREEMENT = 2, /* a factor in size: real replacement is not LRU, which blurs a knee */
    ROUNDS = 512,
    LOADS = 16 * ROUNDS,
};

static const struct level {
    unsigned curve;
    enum level_name name;
    const char *quantity;
} levels[] = {
    { CURVE_CACHES, LEVEL_L1D, "l1d.misses" },     { CURVE_CACHES, LEVEL_L2, "l2.misses" },
    { CURVE_CACHES, LEVEL_LLC, "llc.misses" },     { CURVE_TLBS, LEVEL_DTLB1, "dtlb.l1_misses" },
    { CURVE_TLBS, LEVEL_DTLB2, "dtlb.l2_misses" },
};

static uint64_t size_at(const struct curve *curve, int index)
{
    return g_array_index(curve->points, struct point, index).size;
}

/* Noise only adds time, and no larger size is truly faster. */
static double latency_at(const struct curve *curve, int index)
{
    double latency = INFINITY;
    for (guint i = CLAMP(index, 0, (int)curve->points->len - 1); i < curve->points->len; i++)
        latency = fmin(latency, g_array_index(curve->points, struct point, i).latency_ns);
    return latency;
}

static double rise_after(const struct curve *curve, int index)
{
    return latency_at(curve, index + 1) / latency_at(curve, index);
}

/* The steepest rise within an octave on either side. The model has no say in this. */
static bool is_knee(const struct curve *curve, int index)
{
    for (int other = index - 2; other <= index + 2; other++) {
        if (rise_after(curve, other) > rise_after(curve, index))
            return false;
    }
    return latency_at(curve, index + 2) / latency_at(curve, index - 1) >= LEAST_STEP;
}

static double octaves_between(uint64_t one, uint64_t other)
{
    return fabs(log2((double)one / (double)other));
}

static uint64_t nearest_knee(const struct curve *curve, uint64_t size, uint64_t above)
{
    uint64_t nearest = 0;
    for (int i = 0; i + 1 < (int)curve->points->len; i++) {
        if (size_at(curve, i) > above && is_knee(curve, i) &&
            (!nearest || octaves_between(size_at(curve, i), size) < octaves_between(nearest, size)))
            nearest = size_at(curve, i);
    }
    return nearest;
}

static struct error *misses_at(const struct validation *validation, const struct level *level,
                               uint64_t size, bool *ret)
{
    bool is_cache = level->curve == CURVE_CACHES;
    struct kernel chase = { .shape = { "chase", LAYOUT_LINKED, is_cache ? size / LINE_SIZE : size,
                                       is_cache ? LINE_SIZE : (size_t)sysconf(_SC_PAGESIZE) },
                            .rounds = ROUNDS };
    g_autoptr(GArray) kernels = g_array_new(false, false, sizeof(chase));
    g_array_append_val(kernels, chase);
    SCOPED(summary) struct summary *summary = NULL;
    g_autoptr(GHashTable) misses = NULL;
    TRY(run_kernels(validation, is_cache ? "dcache" : "dtlb", kernels, &summary));
    TRY(values_by_function(summary, level->quantity, &misses));
    *ret = value_of_kernel(misses, &chase) > LOADS / 2.0;
    return NULL;
}

/* The last size at which most loads hit, from runs of the model. The search starts where its
 * setting points, since runs at large sizes are slow. */
static struct error *find_modelled(const struct validation *validation, const struct level *level,
                                   uint64_t setting, uint64_t *ret)
{
    const struct curve *curve = &validation->curves[level->curve];
    int count = (int)curve->points->len, at = 0;
    while (at + 1 < count && size_at(curve, at + 1) <= setting)
        at++;
    bool first, misses;
    TRY(misses_at(validation, level, size_at(curve, at), &first));
    for (int step = first ? -1 : 1; at + step >= 0 && at + step < count; at += step) {
        TRY(misses_at(validation, level, size_at(curve, at + step), &misses));
        if (misses != first) {
            *ret = size_at(curve, MIN(at, at + step));
            break;
        }
    }
    return NULL;
}

static void judge(struct knee *knee)
{
    if (!knee->modelled) {
        knee->text = ASSAY_HAVE_ENGINE ? "the model's knee is outside the sizes tried"
                                       : "the models need x86-64";
    } else if (!knee->measured) {
        knee->text = "the latency shows no step";
    } else if (knee->measured > AGREEMENT * knee->modelled) {
        knee->verdict = VERDICT_OVERCOUNTS;
        knee->text = "the model is too small, and overcounts";
    } else if (knee->modelled > AGREEMENT * knee->measured) {
        knee->verdict = VERDICT_UNDERCOUNTS;
        knee->text = "the model is too large, and undercounts";
    } else {
        knee->verdict = VERDICT_WITHIN;
        knee->text = "agrees";
    }
}

struct error *validate_knees(struct validation *validation)
{
    struct geometry model = validation->geometry;
    g_autofree char *overrides = g_strjoinv(",", (char **)validation->request.model);
    TRY(geometry_override(&model, overrides));
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        const struct level *level = &levels[i];
        struct curve *curve = &validation->curves[level->curve];
        uint64_t size = model.levels[level->name].size;
        if (!curve->points->len || !size)
            continue;
        validation_advance(validation, "finding the models' knees", START_OF_KNEES + 4 * i);
        g_autofree char *setting = geometry_text(&model, 1U << level->name, "");
        struct knee knee = { level->name, level->quantity,
                             text_keep(validation->strings, "%s", setting),
                             .verdict = VERDICT_UNTESTED };
        if (ASSAY_HAVE_ENGINE)
            TRY(find_modelled(validation, level, size, &knee.modelled));
        guint count = curve->knees->len;
        uint64_t taken = count ? g_array_index(curve->knees, struct knee, count - 1).measured : 0;
        /* Not the knee nearest to the model's, which a wrong model would share with another level.
         */
        knee.measured =
            nearest_knee(curve, validation->geometry.levels[level->name].size ?: size, taken);
        judge(&knee);
        g_array_append_val(curve->knees, knee);
    }
    return NULL;
}
