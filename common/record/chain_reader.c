#include "common/record/chain_reader.h"

#include "common/codec/frame_codec.h"
#include "common/codec/sample_codec.h"
#include "common/record/limits.h"
#include "common/record/message.h"

#include <inttypes.h>

struct chain_reader {
    sample_model *samples; /* one of these two */
    frame_model *frames;
    uint32_t records_read;
    bool failed;
};

static bool within_limit(int64_t time_us)
{
    return time_us >= -TIME_LIMIT_US && time_us <= TIME_LIMIT_US;
}

static bool check_opening(const Wire__Record *opening, const catalog *signals, error *err)
{
    if (opening->back != 0)
        return error_set(err, "record %" PRIu64 " does not open a chain", opening->number);
    if (!within_limit(opening->time_us))
        return error_set(err, "the chain's time is out of range");
    if (opening->body_case == WIRE__RECORD__BODY_FRAMES)
        return true;
    if (opening->body_case != WIRE__RECORD__BODY_SAMPLES)
        return error_set(err, "record %" PRIu64 " holds no samples or frames", opening->number);
    if (!signals)
        return error_set(err, "the chain's catalog is missing");
    if (opening->tick_us < 1 || opening->tick_us > SECOND_US)
        return error_set(err, "the chain's tick is not from 1 to 1,000,000 microseconds");
    return true;
}

chain_reader *chain_reader_new(const Wire__Record *opening, const catalog *signals, error *err)
{
    if (!check_opening(opening, signals, err))
        return NULL;
    chain_reader *self = memory_new(1, sizeof *self);
    if (opening->body_case == WIRE__RECORD__BODY_FRAMES)
        self->frames = frame_model_new(opening->time_us);
    else
        self->samples = sample_model_new(&signals->signals, opening->time_us, opening->tick_us);
    return self;
}

void chain_reader_note_hot(const chain_reader *self, hot_set *hot)
{
    hot_set_add(hot, self, sizeof *self);
    if (self->samples)
        sample_model_note_hot(self->samples, hot);
}

void chain_reader_free(chain_reader *self)
{
    if (!self)
        return;
    sample_model_free(self->samples);
    frame_model_free(self->frames);
    free(self);
}

static bool fail(chain_reader *self, const Wire__Record *record, const char *cause, error *err)
{
    self->failed = true;
    return error_set(err, "record %" PRIu64 " %s", record->number, cause);
}

static bool take_turn(chain_reader *self, const Wire__Record *record, bool is_of_kind, error *err)
{
    if (self->failed)
        return fail(self, record, "follows one that did not decode", err);
    if (!is_of_kind)
        return fail(self, record, "is of another kind than its chain", err);
    if (record->back != self->records_read++ || record->back >= CHAIN_MAX_RECORDS)
        return fail(self, record, "is not the next of its chain", err);
    return true;
}

bool chain_read_samples(chain_reader *self, const Wire__Record *record, sample_list *samples,
                        error *err)
{
    if (!take_turn(self, record, self->samples && record->body_case == WIRE__RECORD__BODY_SAMPLES,
                   err))
        return false;
    size_t first = samples->count;
    if (!samples_decode(self->samples, from_binary(record->samples), samples))
        return fail(self, record, "does not decode", err);
    if (samples->count > first && (!within_limit(samples->items[first].time_us) ||
                                   !within_limit(samples->items[samples->count - 1].time_us))) {
        samples->count = first;
        return fail(self, record, "has a time that is out of range", err);
    }
    return true;
}

static bool decode_frames(frame_model *model, bytes coded, frame_list *frames)
{
    uint64_t count;
    if (!bytes_take_varint(&coded, &count) || count > RECORD_MAX_ITEMS)
        return false;
    array_reserve(frames, frames->count + (size_t)count + 1);
    bus_frame *added = frames->items + frames->count;
    range_coder coder = range_reader(coded);
    for (size_t i = 0; i < count; i++)
        if (!code_frame(&coder, model, &added[i]) || !within_limit(added[i].time_us))
            return false;
    if (!range_read_all(&coder))
        return false;
    frames->count += (size_t)count;
    return true;
}

bool chain_read_frames(chain_reader *self, const Wire__Record *record, frame_list *frames,
                       error *err)
{
    bool is_of_kind = self->frames && record->body_case == WIRE__RECORD__BODY_FRAMES;
    return take_turn(self, record, is_of_kind, err) &&
           (decode_frames(self->frames, from_binary(record->frames), frames) ||
            fail(self, record, "does not decode", err));
}
