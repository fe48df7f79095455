#include "analysis/statistics.h"

#include <math.h>

/* The row of what belongs to no interval comes last. */
static guint count_intervals(const struct breakdown *rows)
{
    guint count = rows->rows->len;
    return count - (count && !((const struct row *)rows->rows->pdata[count - 1])->key.owner);
}

/* Welford's method. */
static struct statistics over(const struct breakdown *rows, guint column, guint first, guint end)
{
    struct statistics it = { .minimum = NAN, .maximum = NAN };
    long double squares = 0;
    for (guint i = first; i < end; i++) {
        long double value = breakdown_value(rows, rows->rows->pdata[i], column);
        if (isnan(value))
            continue;
        long double step = value - it.mean;
        it.mean += step / ++it.count;
        squares += step * (value - it.mean);
        it.minimum = fminl(it.minimum, value);
        it.maximum = fmaxl(it.maximum, value);
    }
    it.deviation = it.count > 1 ? sqrtl(squares / (it.count - 1)) : 0;
    if (!it.count)
        it.mean = it.deviation = NAN;
    return it;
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
