#include "tests/support/chains.h"

#include "common/record/limits.h"
#include "tests/support/unit.h"

static void take(void *context, const written_record *written)
{
    record_log *self = context;
    assert_in_range(written->encoded.size, 1, RECORD_MAX_SIZE);
    assert_in_range(written->items, 1, RECORD_MAX_ITEMS);
    Wire__Record *record = wire__record__unpack(NULL, written->encoded.size, written->encoded.data);
    assert_non_null(record);
    assert_int_equal(record->number, written->number);
    assert_int_equal(record->number - record->back, written->chain);
    assert_int_equal(record->lane, written->lane);
    assert_true(record->back < CHAIN_MAX_RECORDS);
    array_push(&self->records, record);
    array_push(&self->items, written->items);
    self->chains += record->back == 0;
    self->total_size += written->encoded.size;
    buffer_append(&self->joined, written->encoded.data, written->encoded.size);
}

record_sink record_log_sink(record_log *self)
{
    return (record_sink){take, self};
}

void record_log_free(record_log *self)
{
    for (size_t i = 0; i < self->records.count; i++)
        wire__record__free_unpacked(self->records.items[i], NULL);
    free(self->records.items);
    free(self->items.items);
    buffer_free(&self->joined);
}

void record_log_read(const record_log *self, const catalog *signals, sample_list *samples,
                     frame_list *frames)
{
    chain_reader *reader = NULL;
    int64_t earliest_us = 0, latest_us = 0;
    error err;
    for (size_t i = 0; i < self->records.count; i++) {
        const Wire__Record *record = self->records.items[i];
        if (record->back == 0) {
            chain_reader_free(reader);
            reader = chain_reader_new(record, signals, &err);
            earliest_us = latest_us = record->time_us;
        }
        assert_non_null(reader);
        size_t first = samples ? samples->count : frames->count;
        if (samples ? !chain_read_samples(reader, record, samples, &err)
                    : !chain_read_frames(reader, record, frames, &err))
            fail_msg("%s", err.text);
        size_t end = samples ? samples->count : frames->count;
        assert_int_equal(end - first, self->items.items[i]);
        for (size_t at = first; at < end; at++) {
            int64_t time_us = samples ? samples->items[at].time_us : frames->items[at].time_us;
            earliest_us = MIN(earliest_us, time_us);
            latest_us = MAX(latest_us, time_us);
        }
        assert_true(latest_us - earliest_us <= CHAIN_MAX_SPAN_US);
    }
    chain_reader_free(reader);
}

catalog *catalog_of(const signal_def *shapes, size_t shape_count, size_t count)
{
    signal_list signals = {0};
    for (size_t i = 0; i < count; i++) {
        signal_def signal = shapes[i % shape_count];
        signal.name = text_format("s%zu", i);
        signal.interface = text_copy("");
        signal.sender = text_copy("");
        signal.unit = text_copy("");
        array_push(&signals, signal);
    }
    error err;
    catalog *made = catalog_new(&signals, &err);
    assert_non_null(made);
    return made;
}
