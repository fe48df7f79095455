#include "sources/import/sheet.h"

#include <math.h>

/* Letter case matters only in modifiers: :h is not :H. */
static guint hash_event(const void *name)
{
    guint hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (*at | 0x20);
    return hash;
}

static gboolean is_same_event(const void *first, const void *second)
{
    if (g_str_equal(first, second))
        return true;
    const char *modifiers = strrchr(first, ':') ?: strrchr(first, '/');
    return !g_ascii_strcasecmp(first, second) &&
           (!modifiers || g_str_has_suffix(second, modifiers));
}

struct sheet *sheet_create(void)
{
    struct sheet *sheet = g_new(struct sheet, 1);
    *sheet = (struct sheet){
        .events = g_array_new(false, false, sizeof(struct sheet_event)),
        .cells = g_array_new(false, false, sizeof(struct sheet_cell)),
        .slices = g_array_new(false, false, sizeof(struct sheet_slice)),
        .runs = g_array_new(false, false, sizeof(struct sheet_run)),
        .suspects = g_array_new(false, false, sizeof(struct sheet_suspect)),
        .stride = 1,
        .event_numbers = { g_hash_table_new(hash_event, is_same_event),
                           g_hash_table_new(hash_event, is_same_event) },
        .strings = g_string_chunk_new(4096),
    };
    return sheet;
}

void sheet_destroy(struct sheet *sheet)
{
    if (!sheet)
        return;
    GArray *arrays[] = { sheet->events, sheet->cells, sheet->slices, sheet->runs, sheet->suspects };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_destroy(sheet->event_numbers[0]);
    g_hash_table_destroy(sheet->event_numbers[1]);
    g_string_chunk_free(sheet->strings);
    g_free(sheet);
}

const char *sheet_keep(struct sheet *sheet, const char *text)
{
    return text ? g_string_chunk_insert_const(sheet->strings, text) : NULL;
}

void sheet_begin_run(struct sheet *sheet, const char *command)
{
    sheet_end_slice(sheet);
    bool is_used = sheet->slices->len && SHEET_LAST(sheet, slice)->run + 1 == sheet->runs->len;
    if (is_used || !sheet->runs->len)
        g_array_set_size(sheet->runs, sheet->runs->len + 1);
    *SHEET_LAST(sheet, run) = (struct sheet_run){ sheet_keep(sheet, command) };
}

void sheet_cell_add(struct sheet_cell *cell, const struct sheet_cell *other)
{
    long double sum = cell->value + other->value;
    if (cell->state != READING_COUNTED)
        cell->running_percent = other->running_percent;
    else if (sum > 0 && other->running_percent != cell->running_percent)
        /* Weighted so that the value times the share remains what the counters really saw. */
        cell->running_percent =
            (double)((cell->value * cell->running_percent + other->value * other->running_percent) /
                     sum);
    cell->value = sum;
    cell->state = MAX(cell->state, other->state);
}

/* The event's cell in `slice`, or NULL. */
static struct sheet_cell *cell_in(const struct sheet *sheet, const struct sheet_slice *slice,
                                  guint event)
{
    guint index = SHEET_AT(sheet, event, event)->cell;
    bool is_there = index - slice->first_cell < slice->cell_count &&
                    SHEET_AT(sheet, cell, index)->event == event;
    return is_there ? SHEET_AT(sheet, cell, index) : NULL;
}

static bool can_join(const struct sheet *sheet, const struct sheet_slice *first,
                     const struct sheet_slice *second)
{
    return first->kind == SLICE_INTERVAL && second->kind == SLICE_INTERVAL &&
           first->run == second->run && first->joined + second->joined <= sheet->stride;
}

/* Moves slice `from` down to follow the first `kept` slices, or into the last of them. Returns how
 * many are kept then. */
static guint settle(struct sheet *sheet, guint kept, guint from)
{
    struct sheet_slice moved = *SHEET_AT(sheet, slice, from);
    struct sheet_slice *target = kept ? SHEET_AT(sheet, slice, kept - 1) : NULL;
    if (target && can_join(sheet, target, &moved)) {
        target->end = moved.end;
        target->joined += moved.joined;
        for (guint i = target->first_cell; i < target->first_cell + target->cell_count; i++)
            SHEET_AT(sheet, event, SHEET_AT(sheet, cell, i)->event)->cell = i;
    } else {
        guint first_cell = target ? target->first_cell + target->cell_count : 0;
        target = SHEET_AT(sheet, slice, kept++);
        *target = moved;
        target->first_cell = first_cell;
        target->cell_count = 0;
    }
    for (guint i = 0; i < moved.cell_count; i++) {
        struct sheet_cell cell = *SHEET_AT(sheet, cell, moved.first_cell + i);
        struct sheet_cell *sum = cell_in(sheet, target, cell.event);
        if (sum)
            sheet_cell_add(sum, &cell);
        else
            *SHEET_AT(sheet, cell, target->first_cell + target->cell_count++) = cell;
    }
    return kept;
}

static void keep_slices(struct sheet *sheet, guint count)
{
    g_array_set_size(sheet->slices, count);
    const struct sheet_slice *last = count ? SHEET_LAST(sheet, slice) : NULL;
    g_array_set_size(sheet->cells, last ? last->first_cell + last->cell_count : 0);
    sheet->is_open = false;
}

void sheet_drop_slice(struct sheet *sheet)
{
    keep_slices(sheet, sheet->slices->len - 1);
}

void sheet_end_slice(struct sheet *sheet)
{
    if (!sheet->is_open)
        return;
    sheet->is_open = false;
    for (guint i = SHEET_LAST(sheet, slice)->first_cell; i < sheet->cells->len; i++) {
        struct sheet_cell *cell = SHEET_AT(sheet, cell, i);
        if (cell->copies < 2)
            continue;
        bool is_whole = cell->value == truncl(cell->value);
        cell->value = is_whole ? roundl(cell->value / cell->copies) : cell->value / cell->copies;
        SHEET_AT(sheet, event, cell->event)->has_copies = true;
    }
    if (!SHEET_LAST(sheet, slice)->cell_count)
        sheet_drop_slice(sheet);
    else if (sheet->stride > 1)
        keep_slices(sheet, settle(sheet, sheet->slices->len - 1, sheet->slices->len - 1));
}

/* Whether it is more than `percent` full. */
static bool is_fuller(const struct sheet *sheet, uint64_t percent)
{
    return sheet->slices->len >= MAX_SHEET_SLICES * percent / 100 ||
           sheet->cells->len + MAX_SHEET_EVENTS >= MAX_SHEET_CELLS * percent / 100;
}

struct error *sheet_begin_slice(struct sheet *sheet, struct sheet_slice slice)
{
    sheet_end_slice(sheet);
    if (is_fuller(sheet, 100)) {
        sheet->stride *= 2;
        guint kept = 0;
        for (guint from = 0; from < sheet->slices->len; from++)
            kept = settle(sheet, kept, from);
        keep_slices(sheet, kept);
        if (is_fuller(sheet, 90))
            return error_create("split the file",
                                "there are over %d runs and regions, or over %d counts in them",
                                MAX_SHEET_SLICES * 9 / 10, MAX_SHEET_CELLS * 9 / 10);
    }
    if (!sheet->runs->len)
        sheet_begin_run(sheet, NULL);
    slice.region = sheet_keep(sheet, slice.region);
    slice.run = sheet->runs->len - 1;
    slice.first_cell = sheet->cells->len;
    slice.joined = 1;
    g_array_append_val(sheet->slices, slice);
    sheet->is_open = true;
    return NULL;
}

static struct error *number_event(struct sheet *sheet, const char *name, bool is_quantity,
                                  guint *ret)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(sheet->event_numbers[is_quantity], name));
    if (!number) {
        if (sheet->events->len == MAX_SHEET_EVENTS)
            return error_create("split the file", "there are over %d events", MAX_SHEET_EVENTS);
        if (strlen(name) > MAX_EVENT_NAME)
            return error_create("give it a shorter one, with name=",
                                "an event's name has over %d characters", MAX_EVENT_NAME);
        struct sheet_event event = { sheet_keep(sheet, name), .is_quantity = is_quantity };
        number = g_array_append_val(sheet->events, event)->len;
        g_hash_table_insert(sheet->event_numbers[is_quantity], (void *)event.name,
                            GUINT_TO_POINTER(number));
    }
    *ret = number - 1;
    return NULL;
}

static struct error *add(struct sheet *sheet, const struct reading *reading, bool is_quantity)
{
    guint number = 0;
    TRY(number_event(sheet, reading->event, is_quantity, &number));
    struct sheet_event *event = SHEET_AT(sheet, event, number);
    bool is_counted = reading->state == READING_COUNTED;
    if (is_counted && reading->value >= 0x1p64L)
        return error_create("correct the line, or remove it",
                            "the value of %s is more than a counter can hold", event->name);
    if (is_counted && reading->unit) {
        event->unit = event->unit ?: sheet_keep(sheet, reading->unit);
        if (g_ascii_strcasecmp(event->unit, reading->unit))
            return error_create("import those runs separately", "%s is in %s here, but in %s above",
                                event->name, reading->unit, event->unit);
    }
    if (!sheet->is_open)
        TRY(sheet_begin_slice(sheet, (struct sheet_slice){ SLICE_RUN }));
    struct sheet_slice *slice = SHEET_LAST(sheet, slice);
    struct sheet_cell added = { is_counted ? reading->value : 0,
                                MIN(reading->running_percent, 100),
                                reading->place,
                                number,
                                is_counted,
                                reading->state };
    struct sheet_cell *cell = cell_in(sheet, slice, number);
    if (!cell) {
        event->cell = slice->first_cell + slice->cell_count++;
        g_array_append_val(sheet->cells, added);
        return NULL;
    }
    if (is_counted && reading->place && reading->place == cell->first_place &&
        cell->copies < UINT8_MAX)
        cell->copies++;
    sheet_cell_add(cell, &added);
    return NULL;
}

struct error *sheet_add(struct sheet *sheet, const struct reading *reading)
{
    return add(sheet, reading, false);
}

struct error *sheet_add_quantity(struct sheet *sheet, const char *quantity, long double value)
{
    return add(sheet, &(struct reading){ quantity, NULL, READING_COUNTED, value, 100 }, true);
}

const struct sheet_event *sheet_find(const struct sheet *sheet, const char *event)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(sheet->event_numbers[false], event));
    return number ? SHEET_AT(sheet, event, number - 1) : NULL;
}

bool sheet_has_events(const struct sheet *sheet)
{
    return g_hash_table_size(sheet->event_numbers[false]) > 0;
}
