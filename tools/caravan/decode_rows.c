#include "tools/caravan/decode_rows.h"

#include "common/base/clock.h"
#include "common/base/csv_cell.h"
#include "common/can/candump.h"
#include "common/signal/well_known.h"

#include <stdio.h>
#include <string.h>

enum { MAX_WAITING = 4096, WRITE_SIZE = 1 << 18, CHUNK_SIZE = 64 };

static const char *const EVENT_COLUMNS[] = {"ecu", "vin", "code", "state", "status"};

/* What follows the time in a signal's latest row. Most values repeat, and then so does this. */
struct row_tail {
    uint64_t raw;
    char *text; /* NULL before the first row; has room to be copied in whole chunks */
    uint32_t value_start, size;
    value_format format;
};

static size_t format_row_time(const decode_rows *self, int64_t time_us, char text[TIME_TEXT_SIZE])
{
    return (self->iso_time ? format_time_iso : format_time)(time_us, text);
}

static void write_text(decode_rows *self)
{
    fwrite(buffer_text(&self->text), 1, self->text.size, stdout);
    buffer_clear(&self->text);
}

static void make_room(decode_rows *self, size_t size)
{
    write_text(self);
    buffer_extend(&self->text, MAX(size, (size_t)WRITE_SIZE));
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
static void start_tail(row_tail *tail, const signal_def *signal)
{
    size_t length = strlen(signal->name);
    tail->text = memory_new(1, length + 2 + NUMBER_TEXT_SIZE + CHUNK_SIZE);
    tail->text[0] = tail->text[length + 1] = ',';
    memcpy(tail->text + 1, signal->name, length);
    tail->value_start = (uint32_t)length + 2;
    tail->format = value_format_of(signal);
}

static const row_tail *tail_of(decode_rows *self, const sample *item)
{
    row_tail *tail = &self->tails[item->signal];
    if (!tail->text)
        start_tail(tail, &self->signals->items[item->signal]);
    else if (tail->raw == item->raw)
        return tail;
    char *value = tail->text + tail->value_start;
    size_t size = format_value(&tail->format, item->raw, value);
    value[size] = self->with_labels ? ',' : '\n';
    tail->size = tail->value_start + (uint32_t)size + 1;
    tail->raw = item->raw;
    return tail;
}

static bool comes_after(const sample *first, const sample *second)
{
    return first->sender != second->sender ? first->sender > second->sender
                                           : first->signal > second->signal;
}

/* Each frame's samples are nearly always in order already, and few frames share a time. */
static void sort_waiting(sample *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (!comes_after(&items[i - 1], &items[i]))
            continue;
        sample moved = items[i];
        size_t place = i;
        for (; place > 0 && comes_after(&items[place - 1], &moved); place--)
            items[place] = items[place - 1];
        items[place] = moved;
    }
}

/* Within one second, only the six decimals change. */
static void set_time(decode_rows *self, int64_t time_us)
{
    if (self->second_us <= 0 || time_us < self->second_us ||
        time_us - self->second_us >= SECOND_US) {
        self->second_us = time_floor(time_us, SECOND_US);
        self->time_size = format_row_time(self, time_us, self->time);
        return;
    }
    char *end = self->time + self->time_size - self->iso_time; /* before ISO's "Z" */
    format_microseconds((uint32_t)(time_us - self->second_us), end - 6);
}

static void print_sample(decode_rows *self, const sample *item)
{
    const row_tail *tail = tail_of(self, item);
    size_t size = tail->size, room = sizeof self->time + size + CHUNK_SIZE;
    if (self->text.size + room >= self->text.capacity)
        make_room(self, room);
    uint8_t *row = self->text.data + self->text.size, *rest = row + self->time_size;
    const char *text = tail->text;
    self->text.size += self->time_size + size;
    self->count++;
    memcpy(row, self->time, sizeof self->time);
    for (size_t done = 0; done < size; done += CHUNK_SIZE)
        memcpy(rest + done, text + done, CHUNK_SIZE);
    if (self->with_labels) {
        const char *label = signal_label_of(tail->format.signal, item->raw);
        csv_append_cell(&self->text, label ? label : "");
        buffer_append(&self->text, "\n", 1);
    }
}

static void print_waiting(decode_rows *self)
{
    sample *items = self->waiting.items;
    size_t count = self->waiting.count;
    if (!count)
        return;
    set_time(self, items->time_us);
    sort_waiting(items, count);
    for (size_t i = 0; i < count; i++)
        if (items[i].quality == QUALITY_MEASURED && self->has_sender[items[i].sender])
            print_sample(self, &items[i]);
    self->waiting.count = 0;
}

void decode_rows_flush(decode_rows *self)
{
    print_waiting(self);
    write_text(self);
}

void decode_rows_free(decode_rows *self)
{
    for (size_t i = 0; self->tails && i < self->signals->count; i++)
        free(self->tails[i].text);
    free(self->tails);
    free(self->waiting.items);
    buffer_free(&self->text);
}

void decode_rows_sample_header(decode_rows *self)
{
    self->tails = memory_new(self->signals->count + 1, sizeof *self->tails);
    buffer_printf(&self->text, "time,signal,value%s\n", self->with_labels ? ",label" : "");
}

sample_list *decode_rows_samples_at(decode_rows *self, int64_t time_us)
{
    sample_list *waiting = &self->waiting;
    if (waiting->count && (waiting->items->time_us != time_us || waiting->count >= MAX_WAITING))
        print_waiting(self);
    return waiting;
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
