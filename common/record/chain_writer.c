#include "common/record/chain_writer.h"

#include "common/codec/frame_codec.h"
#include "common/codec/sample_codec.h"
#include "common/record/limits.h"
#include "common/record/message.h"

#include <assert.h>

_Static_assert((int)RECORD_MAX_ITEMS == (int)SAMPLE_MAX_BATCH, "a record is a batch");
_Static_assert(CHAIN_MAX_SPAN_US <= SAMPLE_MAX_OFFSET_US, "a chain fits a model");

/* The search for how many samples fill a record ends within this many bytes, or tries. */
enum { CLOSE_ENOUGH = 12, MAX_TRIES = 4 };
/* A record of frames is full once the next frame might not fit: this, and two bytes for each one.
 */
enum { FRAME_RESERVE = 32, FRAME_COUNT_SIZE = 2 };

struct chain_writer {
    chain_settings settings;
    uint64_t opening_number;
    uint32_t records; /* in the open chain */
    int64_t origin_us, earliest_us, latest_us;
    buffer coded, encoded;

    sample_model *samples;        /* NULL between chains */
    sample_model *trial, *fitted; /* what it becomes after the last try, and the best one */
    buffer trial_coded;
    size_t full_count; /* the samples in the last record that was full */

    frame_model *frames; /* NULL between chains */
    range_coder coder;   /* into `trial_coded` */
    size_t frame_count;  /* that it holds */
    size_t frame_room;
};

chain_writer *chain_writer_new(const chain_settings *settings)
{
    chain_writer *self = memory_new(1, sizeof *self);
    self->settings = *settings;
    self->full_count = RECORD_MAX_ITEMS / 4;
    return self;
}

static void close_chain(chain_writer *self)
{
    sample_model_free(self->samples);
    sample_model_free(self->trial);
    sample_model_free(self->fitted);
    self->samples = self->trial = self->fitted = NULL;
    frame_model_free(self->frames);
    self->frames = NULL;
    self->records = 0;
}

void chain_writer_free(chain_writer *self)
{
    if (!self)
        return;
    close_chain(self);
    buffer_free(&self->coded);
    buffer_free(&self->trial_coded);
    buffer_free(&self->encoded);
    free(self);
}

static Wire__Record next_record(const chain_writer *self, uint64_t number, bytes coded)
{
    const chain_settings *settings = &self->settings;
    Wire__Record record = WIRE__RECORD__INIT;
    record.number = number;
    record.lane = settings->lane;
    record.back = self->records;
    if (settings->catalog) {
        record.body_case = WIRE__RECORD__BODY_SAMPLES;
        record.samples = to_binary(coded);
    } else {
        record.body_case = WIRE__RECORD__BODY_FRAMES;
        record.frames = to_binary(coded);
    }
    if (self->records > 0)
        return record;
    record.time_us = self->origin_us;
    record.boot = settings->boot;
    if (settings->catalog) {
        record.catalog = to_binary(hash_view(&settings->catalog->hash));
        record.tick_us = settings->tick_us;
    }
    return record;
}

/* How many coded bytes the next record can hold. Their length then takes a second byte. */
static size_t room_in_record(const chain_writer *self, uint64_t number)
{
    Wire__Record empty = next_record(self, number, (bytes){0});
    return RECORD_MAX_SIZE - wire__record__get_packed_size(&empty) - 1;
}

static void give_record(chain_writer *self, size_t items, uint64_t *next_number, record_sink sink)
{
    uint64_t number = (*next_number)++;
    Wire__Record record = next_record(self, number, buffer_bytes(&self->coded));
    buffer_clear(&self->encoded);
    message_append(&record.base, &self->encoded);
    if (self->records++ == 0)
        self->opening_number = number;
    sink.take(sink.context, &(written_record){.lane = self->settings.lane,
                                              .number = number,
                                              .chain = self->opening_number,
                                              .items = (uint32_t)items,
                                              .encoded = buffer_bytes(&self->encoded)});
}

static bool chain_can_span(const chain_writer *self, int64_t from_us, int64_t to_us)
{
    return MAX(to_us, self->latest_us) - MIN(from_us, self->earliest_us) < CHAIN_MAX_SPAN_US;
}

/* Another writer may have taken numbers from the same lane. */
static bool chain_can_go_on(const chain_writer *self, uint64_t number)
{
    return self->records < CHAIN_MAX_RECORDS && number == self->opening_number + self->records;
}

static void open_chain(chain_writer *self, int64_t origin_us)
{
    close_chain(self);
    self->origin_us = self->earliest_us = self->latest_us = origin_us;
    if (!self->settings.catalog) {
        self->frames = frame_model_new(origin_us);
        return;
    }
    const signal_list *signals = &self->settings.catalog->signals;
    self->samples = sample_model_new(signals, origin_us, self->settings.tick_us);
    self->trial = sample_model_new(signals, origin_us, self->settings.tick_us);
    self->fitted = sample_model_new(signals, origin_us, self->settings.tick_us);
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) swapped = (a);                                                               \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

/* Codes about as many of the samples as fit in `room`, and gives that number: 0 only where the
 * chain has no room for another track. */
static size_t fill_record(chain_writer *self, const sample *samples, size_t count, size_t room)
{
    size_t fits = 0, too_many = count + 1;
    size_t guess = count <= 2 * self->full_count ? count : self->full_count;
    for (unsigned tries = 1; fits + 1 < too_many; tries++) {
        sample_model_assign(self->trial, self->samples);
        buffer_clear(&self->trial_coded);
        bool coded = samples_encode(self->trial, samples, guess, &self->trial_coded);
        size_t size = coded ? self->trial_coded.size : 2 * room;
        if (size <= room) {
            fits = guess;
            SWAP(self->trial, self->fitted);
            SWAP(self->trial_coded, self->coded);
        } else {
            too_many = guess;
        }
        if (fits == guess && (size + CLOSE_ENOUGH >= room || tries >= MAX_TRIES))
            break;
        size_t aim = room - MIN(tries * CLOSE_ENOUGH / 3, room / 2);
        guess = CLAMP(guess * aim / MAX(size, 1), fits + 1, too_many - 1);
    }
    if (fits > 0)
        SWAP(self->samples, self->fitted);
    if (fits > 0 && fits < count)
        self->full_count = fits;
    return fits;
}

void chain_write_samples(chain_writer *self, const sample *samples, size_t count,
                         uint64_t *next_number, record_sink sink)
{
    /* A short flush is not cut in two at the end of a chain: it starts the next. */
    if (count > 0 && !chain_can_span(self, samples->time_us, samples[count - 1].time_us))
        close_chain(self);
    while (count > 0) {
        if (!self->samples || !chain_can_go_on(self, *next_number) ||
            !chain_can_span(self, samples->time_us, samples->time_us))
            open_chain(self, samples->time_us);
        size_t most = MIN(count, RECORD_MAX_ITEMS);
        while (!chain_can_span(self, samples->time_us, samples[most - 1].time_us))
            most--;
        size_t taken = fill_record(self, samples, most, room_in_record(self, *next_number));
        if (taken == 0) {
            assert(self->records > 0);
            close_chain(self);
            continue;
        }
        self->earliest_us = MIN(self->earliest_us, samples->time_us);
        self->latest_us = MAX(self->latest_us, samples[taken - 1].time_us);
        give_record(self, taken, next_number, sink);
        samples += taken;
        count -= taken;
    }
}

void chain_flush_frames(chain_writer *self, uint64_t *next_number, record_sink sink)
{
    if (self->frame_count == 0)
        return;
    assert(self->records == 0 || chain_can_go_on(self, *next_number));
    range_finish(&self->coder);
    buffer_clear(&self->coded);
    buffer_append_varint(&self->coded, self->frame_count);
    buffer_append(&self->coded, self->trial_coded.data, self->trial_coded.size);
    give_record(self, self->frame_count, next_number, sink);
    self->frame_count = 0;
}

static void start_frame_record(chain_writer *self, int64_t time_us, uint64_t number)
{
    if (!self->frames || !chain_can_go_on(self, number))
        open_chain(self, time_us);
    buffer_clear(&self->trial_coded);
    self->coder = range_writer(&self->trial_coded);
    self->frame_room = room_in_record(self, RECORD_MAX_NUMBER) - FRAME_COUNT_SIZE;
}

/* Where the frame does not fit, the model has learned it all the same, and is of no more use. */
static bool add_frame(chain_writer *self, bus_frame frame, uint64_t number)
{
    if (self->frame_count == 0)
        start_frame_record(self, frame.time_us, number);
    range_coder mark = self->coder;
    code_frame(&self->coder, self->frames, &frame);
    if (range_size_bound(&self->coder) > self->frame_room) {
        range_rewind(&self->coder, &mark);
        return false;
    }
    self->frame_count++;
    self->earliest_us = MIN(self->earliest_us, frame.time_us);
    self->latest_us = MAX(self->latest_us, frame.time_us);
    return true;
}

void chain_write_frame(chain_writer *self, const bus_frame *frame, uint64_t *next_number,
                       record_sink sink)
{
    assert(frame->length <= FRAME_MAX_LENGTH);
    if (self->frame_count == RECORD_MAX_ITEMS ||
        range_size_bound(&self->coder) + FRAME_RESERVE + 2u * frame->length > self->frame_room)
        chain_flush_frames(self, next_number, sink);
    if (chain_can_span(self, frame->time_us, frame->time_us) &&
        add_frame(self, *frame, *next_number))
        return;
    chain_flush_frames(self, next_number, sink);
    close_chain(self);
    bool added = add_frame(self, *frame, *next_number);
    assert(added); /* a new model spends under 200 bytes on any frame */
    (void)added;
}
