#include "tools/caravan/decode_rows.h"

#include "common/base/csv_cell.h"
#include "common/can/candump.h"
#include "common/signal/text.h"
#include "common/signal/well_known.h"

#include <stdio.h>
#include <string.h>

enum { MAX_WAITING = 1 << 16, WRITE_SIZE = 1 << 16 };

static const char *const EVENT_COLUMNS[] = {"ecu", "vin", "code", "state", "status"};

static size_t format_row_time(const decode_rows *self, int64_t time_us, char text[TIME_TEXT_SIZE])
{
    return (self->iso_time ? format_time_iso : format_time)(time_us, text);
}

static void write_text(decode_rows *self)
{
    fwrite(buffer_text(&self->text), 1, self->text.size, stdout);
    buffer_clear(&self->text);
}

static void end_row(decode_rows *self)
{
    buffer_append(&self->text, "\n", 1);
    self->count++;
    if (self->text.size >= WRITE_SIZE)
        write_text(self);
}

static void add_text_cell(decode_rows *self, const char *text)
{
    buffer_append(&self->text, ",", 1);
    csv_append_cell(&self->text, text);
}

/* A signal's name has only letters, digits, underscores and a point, so it needs no quotes. */
static void print_sample(decode_rows *self, const sample *item, bytes time)
{
    const signal_def *signal = &self->signals->items[item->signal];
    size_t name_size = strlen(signal->name), start = self->text.size;
    char *row = (char *)buffer_extend(&self->text, time.size + name_size + 2 + NUMBER_TEXT_SIZE);
    char *out = mempcpy(row, time.data, time.size);
    *out++ = ',';
    out = mempcpy(out, signal->name, name_size);
    *out++ = ',';
    out += format_signal_value(signal, item->raw, out);
    buffer_truncate(&self->text, start + (size_t)(out - row));
    if (self->with_labels) {
        const char *label = signal_label_of(signal, item->raw);
        add_text_cell(self, label ? label : "");
    }
    end_row(self);
}

/* While samples wait, their time holds their place in the log. */
static int compare_waiting(const void *a, const void *b)
{
    const sample *first = a, *second = b;
    if (first->sender != second->sender)
        return first->sender < second->sender ? -1 : 1;
    if (first->signal != second->signal)
        return first->signal < second->signal ? -1 : 1;
    return (first->time_us > second->time_us) - (first->time_us < second->time_us);
}

static void print_waiting(decode_rows *self)
{
    sample *items = self->waiting.items;
    size_t count = self->waiting.count;
    if (!count)
        return;
    char time[TIME_TEXT_SIZE];
    size_t time_size = format_row_time(self, self->waiting_us, time), in_order = 1;
    while (in_order < count && compare_waiting(&items[in_order - 1], &items[in_order]) < 0)
        in_order++;
    if (in_order < count)
        qsort(items, count, sizeof *items, compare_waiting);
    for (size_t i = 0; i < count; i++)
        print_sample(self, &items[i], (bytes){(uint8_t *)time, time_size});
    self->waiting.count = 0;
}

void decode_rows_flush(decode_rows *self)
{
    print_waiting(self);
    write_text(self);
}

void decode_rows_free(decode_rows *self)
{
    free(self->waiting.items);
    buffer_free(&self->text);
}

void decode_rows_sample_header(decode_rows *self)
{
    buffer_printf(&self->text, "time,signal,value%s\n", self->with_labels ? ",label" : "");
}

void decode_rows_sample(decode_rows *self, sample item)
{
    if (item.time_us != self->waiting_us || self->waiting.count == MAX_WAITING)
        print_waiting(self);
    self->waiting_us = item.time_us;
    item.time_us = (int64_t)self->waiting.count;
    array_push(&self->waiting, item);
}

void decode_rows_event_header(decode_rows *self)
{
    buffer_printf(&self->text, "time,type");
    for (size_t i = 0; i < COUNT_OF(EVENT_COLUMNS); i++)
        add_text_cell(self, EVENT_COLUMNS[i]);
    buffer_printf(&self->text, "\n");
}

void decode_rows_event(decode_rows *self, const vehicle_event *event)
{
    char time[TIME_TEXT_SIZE];
    format_row_time(self, event->time_us, time);
    buffer_printf(&self->text, "%s,%s", time, event->type);
    for (size_t i = 0; i < COUNT_OF(EVENT_COLUMNS); i++) {
        const char *value = "";
        for (size_t j = 0; j < EVENT_MAX_FIELDS && event->fields[j].name; j++)
            if (strcmp(event->fields[j].name, EVENT_COLUMNS[i]) == 0)
                value = event->fields[j].value;
        add_text_cell(self, value);
    }
    end_row(self);
}

void decode_rows_frame(decode_rows *self, const bus_frame *frame)
{
    char line[CANDUMP_LINE_SIZE];
    buffer_append(&self->text, line, candump_format(frame, line) - 1);
    end_row(self);
}

void decode_rows_signal_header(decode_rows *self)
{
    buffer_printf(&self->text, "signal,unit,kind,bits,factor,offset,sender,interface,vss_path\n");
}

void decode_rows_signal(decode_rows *self, const signal_def *signal)
{
    static const char *const KINDS[] = {"state", "physical", "counter",
                                        "angle", "latitude", "longitude"};
    char factor[NUMBER_TEXT_SIZE], offset[NUMBER_TEXT_SIZE];
    format_number(signal->factor, factor);
    format_number(signal->offset, offset);
    buffer_printf(&self->text, "%s", signal->name);
    add_text_cell(self, signal->unit);
    buffer_printf(&self->text, ",%s,%d,%s,%s", KINDS[signal->kind], signal->bits, factor, offset);
    add_text_cell(self, signal->sender);
    add_text_cell(self, signal->interface);
    const well_known_signal *known = well_known_find(signal->name);
    add_text_cell(self, known ? known->vss_path : "");
    end_row(self);
}
