#include "analysis/statistics.h"

#include "analysis/moments.h"

#include <math.h>

/* The row of what belongs to no interval comes last. */
static guint count_intervals(const struct breakdown *rows)
{
    guint count = rows->rows->len;
    return count - (count && !((const struct row *)rows->rows->pdata[count - 1])->key.owner);
}

static struct statistics over(const struct breakdown *rows, guint column, guint first, guint end)
{
    struct moments all = { 0 };
    for (guint i = first; i < end; i++)
        moments_add(&all, breakdown_value(rows, rows->rows->pdata[i], column));
    if (!all.count)
        return (struct statistics){ 0, NAN, NAN, NAN, NAN };
    return (struct statistics){ all.count, all.mean, moments_deviation(&all), all.minimum,
                                all.maximum };
}

struct statistics statistics_of(const struct breakdown *rows, guint column)
{
    return over(rows, column, 0, count_intervals(rows));
}

guint statistics_outline(const struct breakdown *rows, guint column, guint count, long double *ret)
{
    uint64_t intervals = count_intervals(rows);
    count = MIN(count, intervals);
    for (guint i = 0; i < count; i++)
        ret[i] = over(rows, column, i * intervals / count, (i + 1) * intervals / count).mean;
    return count;
}
