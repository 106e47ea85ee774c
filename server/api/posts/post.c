#include "server/api/posts/post.h"

#include "common/record/chain_writer.h"
#include "common/record/event_record.h"
#include "common/record/item.h"
#include "common/record/message.h"
#include "common/signal/text.h"
#include "common/signal/well_known.h"
#include "server/stream/posted.h"
#include "server/stream/value.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* Records leave room for the longest number that the pipeline may give them. */
#define ROOMY_NUMBER (RECORD_MAX_NUMBER / 2)

static const well_known_signal PHONE_SIGNALS[] = {
    {"accuracy", "m", SIGNAL_PHYSICAL},      {"hdop", "", SIGNAL_PHYSICAL},
    {"phone_battery", "%", SIGNAL_PHYSICAL}, {"phone_charging", "", SIGNAL_STATE},
    {"phone_moving", "", SIGNAL_STATE},      {0},
};

/* Nearly all posts need only this catalog, which keeps their history in one piece. */
static catalog *usual;
static pthread_once_t usual_once = PTHREAD_ONCE_INIT;

static void add_signal(signal_list *signals, const char *name, const char *unit, signal_kind kind)
{
    array_push(signals, (signal_def){text_copy(name), text_copy(""), text_copy("http"),
                                     text_copy(unit), 1, 0, SIGNAL_FLOAT64, kind, 64});
}

static catalog *new_catalog(char *const *other_names, size_t count, error *err)
{
    signal_list signals = {0};
    for (const well_known_signal *next = WELL_KNOWN_SIGNALS; next->name; next++)
        add_signal(&signals, next->name, next->unit, next->kind);
    for (const well_known_signal *next = PHONE_SIGNALS; next->name; next++)
        add_signal(&signals, next->name, next->unit, next->kind);
    for (size_t i = 0; i < count; i++)
        add_signal(&signals, other_names[i], "", SIGNAL_PHYSICAL);
    return catalog_new(&signals, err);
}

static void make_usual(void)
{
    usual = new_catalog(NULL, 0, &(error){0});
}

static void forget_samples(post_batch *self)
{
    while (self->other_names.count)
        free(self->other_names.items[--self->other_names.count]);
    self->samples.count = 0;
}

void post_batch_free(post_batch *self)
{
    forget_samples(self);
    for (size_t i = 0; i < self->entries.count; i++)
        free((void *)self->entries.items[i].payload.data);
    free(self->entries.items);
    free(self->deliveries.items);
    free(self->samples.items);
    free(self->other_names.items);
}

void post_begin(post_batch *self, uint32_t vehicle)
{
    pthread_once(&usual_once, make_usual);
    forget_samples(self);
    self->vehicle = vehicle;
    self->first_entry = self->entries.count;
}

static bool is_signal_name(const char *name)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
    return length > 0 && length <= POST_MAX_NAME && !name[length];
}

static size_t find_signal(const post_batch *self, const char *name)
{
    size_t index = 0, usual_count = usual->signals.count;
    while (index < usual_count + self->other_names.count &&
           strcmp(name, index < usual_count ? usual->signals.items[index].name
                                            : self->other_names.items[index - usual_count]) != 0)
        index++;
    return index;
}

bool post_add_sample(post_batch *self, int64_t time_us, const char *signal, double value,
                     error *err)
{
    size_t index = find_signal(self, signal);
    if (index == usual->signals.count + self->other_names.count) {
        if (!is_signal_name(signal))
            return error_set(err, "a signal's name has up to %d letters, digits, _, . and -",
                             POST_MAX_NAME);
        if (self->other_names.count == POST_MAX_SIGNALS)
            return error_set(err, "a post may have %d signals of its own", POST_MAX_SIGNALS);
        array_push(&self->other_names, text_copy(signal));
    }
    bool is_valid = isfinite(value);
    array_push(&self->samples,
               (sample){time_us, is_valid ? double_bits(value) : 0, (uint32_t)index, SENDER_NONE,
                        is_valid ? QUALITY_MEASURED : QUALITY_INVALID});
    return true;
}

static void add_entry(post_batch *self, bytes record)
{
    array_push(&self->entries,
               (journal_entry){ENTRY_POSTED,
                               self->vehicle,
                               POSTED_EPOCH,
                               0,
                               {memory_copy(record.data, record.size), record.size}});
}

void post_add_event(post_batch *self, const vehicle_event *event)
{
    Wire__Record head = WIRE__RECORD__INIT;
    head.lane = WIRE__LANE__EVENTS;
    head.time_us = event->time_us;
    buffer record = {0};
    event_record_append(head, event, &record);
    add_entry(self, buffer_bytes(&record));
    buffer_free(&record);
}

static void add_catalog(post_batch *self, const catalog *signals)
{
    buffer encoded = {0};
    for (uint32_t offset = 0; offset < signals->item.size; offset += PIECE_MAX_DATA) {
        Wire__Piece piece = item_piece(&signals->hash, buffer_bytes(&signals->item), offset);
        Wire__Record record = WIRE__RECORD__INIT;
        record.lane = WIRE__LANE__EVENTS;
        record.body_case = WIRE__RECORD__BODY_CATALOG_PIECE;
        record.catalog_piece = &piece;
        buffer_clear(&encoded);
        message_append(&record.base, &encoded);
        add_entry(self, buffer_bytes(&encoded));
    }
    buffer_free(&encoded);
}

static void take_written(void *context, const written_record *record)
{
    add_entry(context, record->encoded);
}

static bool write_samples(post_batch *self, request *call)
{
    error err;
    catalog *own = NULL;
    if (self->other_names.count &&
        !(own = new_catalog(self->other_names.items, self->other_names.count, &err)))
        return reply_error(call, HTTP_BAD_REQUEST, "%s", err.text);
    const catalog *signals = own ? own : usual;
    if (!stream_has_catalog(request_services(call)->stream, &signals->hash))
        add_catalog(self, signals);
    samples_sort(self->samples.items, self->samples.count);
    chain_writer *writer = chain_writer_new(&(chain_settings){WIRE__LANE__LIVE, signals, 1});
    chain_write_samples(writer, self->samples.items, self->samples.count, &(uint64_t){ROOMY_NUMBER},
                        (record_sink){take_written, self});
    chain_writer_free(writer);
    catalog_free(own);
    return true;
}

bool post_end(post_batch *self, request *call, const char *key, bytes content)
{
    if (self->samples.count && !write_samples(self, call))
        return false;
    delivery made = {self->vehicle, key != NULL,
                     .entry_count = self->entries.count - self->first_entry};
    if (key) {
        made.key = hash_bytes(bytes_of_text(key));
        made.content = hash_bytes(content);
    }
    array_push(&self->deliveries, made);
    return true;
}

bool post_batch_store(post_batch *self, request *call)
{
    const services *parts = request_services(call);
    if (stream_disk_is_full(parts->stream))
        return reply_error(call, HTTP_DISK_FULL, "the server's disk is nearly full");
    int64_t now_us = clock_utc_us();
    for (size_t i = 0; i < self->entries.count; i++)
        self->entries.items[i].received_us = now_us;
    error err;
    return journal_deliver(parts->journal, self->deliveries.items, self->deliveries.count,
                           self->entries.items, now_us, &err) ||
           reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
}

bool post_time_of_number(double number, int64_t *time_us, error *err)
{
    if (!(number >= 0 && number < 1e14))
        return error_set(err, "expected Unix seconds or milliseconds, got %g", number);
    *time_us = llround(number * (number < 1e11 ? 1e6 : 1e3));
    return true;
}

bool post_time_of_text(const char *text, int64_t *time_us, error *err)
{
    char *rest;
    double number = strtod(text, &rest);
    if (*text && !*rest)
        return post_time_of_number(number, time_us, err);
    char *in_utc = text_format("%.64sZ", text);
    bool is_read = parse_time(in_utc, time_us, err) || parse_time(text, time_us, err);
    free(in_utc);
    return is_read;
}
