#include "common/base/random.h"
#include "common/codec/odds.h"
#include "common/record/limits.h"
#include "tests/support/chains.h"
#include "tests/support/golden.h"

static const signal_def SHAPES[] = {
    {.bits = 16, .period_us = SECOND_US},
    {.bits = 12, .type = SIGNAL_SIGNED, .period_us = SECOND_US},
    {.bits = 1},
    {.bits = 64},
    {.bits = 32, .type = SIGNAL_FLOAT32, .period_us = 7 * DAY_US},
    {.bits = 64, .type = SIGNAL_FLOAT64},
    {.bits = 4, .period_us = 1},
    {.bits = 1, .type = SIGNAL_SIGNED},
    {.bits = 0},
};

typedef struct {
    catalog *signals;
    chain_writer *writer;
    uint64_t next_number;
    record_log log;
    sample_list written;
} rig;

static rig rig_start(size_t signal_count, uint32_t tick_us)
{
    rig self = {.signals = catalog_of(SHAPES, COUNT_OF(SHAPES), signal_count), .next_number = 1};
    self.writer = chain_writer_new(&(chain_settings){WIRE__LANE__BACKLOG, self.signals, tick_us});
    return self;
}

/* Writes what was added since `first`. */
static void rig_flush(rig *self, size_t first)
{
    sample *added = self->written.items + first;
    samples_sort(added, self->written.count - first);
    chain_write_samples(self->writer, added, self->written.count - first, &self->next_number,
                        record_log_sink(&self->log));
}

/* By track and time. Samples of one track and time keep their order. */
static void sort_by_track(sample_list *list)
{
    samples_sort(list->items, list->count);
    sample *keys = memory_new(list->count, sizeof *keys);
    for (size_t i = 0; i < list->count; i++)
        keys[i] = (sample){(int64_t)list->items[i].signal << 16 | list->items[i].sender, i};
    samples_sort(keys, list->count);
    for (size_t i = 0; i < list->count; i++)
        keys[i] = list->items[keys[i].raw];
    free(list->items);
    list->items = keys;
}

static void rig_check_and_free(rig *self)
{
    sample_list read = {0};
    record_log_read(&self->log, self->signals, &read, NULL);
    assert_int_equal(read.count, self->written.count);
    for (size_t i = 0, at = 0; i < self->log.items.count; at += self->log.items.items[i++])
        for (size_t k = 1; k < self->log.items.items[i]; k++)
            assert_true(read.items[at + k - 1].time_us <= read.items[at + k].time_us);
    sort_by_track(&read);
    sort_by_track(&self->written);
    for (size_t i = 0; i < read.count; i++) {
        const sample *got = &read.items[i], *put = &self->written.items[i];
        assert_true(got->time_us == put->time_us && got->raw == put->raw);
        assert_true(got->signal == put->signal && got->sender == put->sender);
        assert_int_equal(got->quality, put->quality);
    }
    free(read.items);
    free(self->written.items);
    record_log_free(&self->log);
    chain_writer_free(self->writer);
    catalog_free(self->signals);
}

static uint64_t next_value(prng *random, const signal_def *signal, uint64_t last, bool wild)
{
    uint64_t noise = prng_next(random);
    int64_t way = prng_between(random, 0, 20);
    uint64_t raw = way < 8    ? last
                   : way < 14 ? last + (uint64_t)prng_between(random, -3, 3) * 4
                   : way < 19 ? noise >> prng_between(random, 0, 63)
                              : last + (UINT64_C(1) << 63 >> (noise & 63));
    if (wild || signal->bits == 0)
        return raw;
    return signal->type == SIGNAL_SIGNED ? (uint64_t)sign_extend(raw, signal->bits)
                                         : raw & UINT64_MAX >> (64 - signal->bits);
}

static void write_random_drive(rig *self, prng *random, uint32_t tick_us)
{
    size_t signal_count = self->signals->signals.count;
    uint64_t *last = memory_new(signal_count, sizeof *last);
    int64_t tick = prng_between(random, -1000000000, 1000000000);
    int64_t longest_gap = INT64_C(1) << prng_between(random, 0, 16);
    for (int flush = 0; flush < 12; flush++) {
        size_t first = self->written.count;
        tick -= prng_between(random, 0, 3) == 0 ? prng_between(random, 0, 40 * longest_gap) : 0;
        for (int64_t left = prng_between(random, 1, flush == 5 ? 1500 : 60); left > 0; left--) {
            tick += prng_between(random, 0, 1) * prng_between(random, 0, longest_gap);
            sample item = {.time_us = tick * tick_us, .sender = SENDER_NONE};
            item.signal = (uint32_t)prng_between(random, 0, (int64_t)signal_count - 1);
            if (prng_between(random, 0, 9) == 0)
                item.sender = (uint16_t)prng_between(random, 0, 255);
            if (prng_between(random, 0, 30) == 0)
                item.quality = (uint8_t)prng_between(random, QUALITY_OUTLIER, QUALITY_INVALID);
            last[item.signal] = next_value(random, &self->signals->signals.items[item.signal],
                                           last[item.signal], prng_between(random, 0, 400) == 0);
            item.raw = item.quality == QUALITY_INVALID ? 0 : last[item.signal];
            array_push(&self->written, item);
        }
        rig_flush(self, first);
    }
    free(last);
}

TEST(any_samples_come_back_from_the_same_bytes_on_every_architecture)
{
    buffer all = {0};
    static const uint32_t TICKS_US[] = {1, 7, 10000, 1000000};
    for (uint64_t seed = 0; seed < 40; seed++) {
        prng random = {seed};
        rig test = rig_start((size_t)prng_between(&random, 1, 40), TICKS_US[seed % 4]);
        write_random_drive(&test, &random, TICKS_US[seed % 4]);
        for (size_t i = 0; i < test.log.records.count; i++) /* a catalog's hash depends on zstd */
            buffer_append(&all, test.log.records.items[i]->samples.data,
                          test.log.records.items[i]->samples.len);
        rig_check_and_free(&test);
    }
    assert_golden(buffer_bytes(&all), "61d23dcf6151095532afc2c7a17ab618");
    buffer_free(&all);
}

/* Ten minutes of 20 signals at 1 Hz, which each move by one of eight steps. */
static size_t size_when_flushed_every(int64_t flush_s)
{
    enum { SIGNALS = 20 };
    prng random = {1};
    rig test = rig_start(SIGNALS * COUNT_OF(SHAPES), 10000);
    uint64_t raws[SIGNALS] = {0};
    size_t first = 0;
    for (int64_t second = 1; second <= 600; second++) {
        for (uint32_t i = 0; i < SIGNALS; i++) {
            raws[i] = (raws[i] + (uint64_t)prng_between(&random, -3, 4)) & 0xFFFF;
            array_push(&test.written, (sample){second * SECOND_US, raws[i],
                                               i * (uint32_t)COUNT_OF(SHAPES), SENDER_NONE});
        }
        if (second % flush_s == 0) {
            rig_flush(&test, first);
            first = test.written.count;
        }
    }
    size_t size = test.log.total_size;
    rig_check_and_free(&test);
    return size;
}

TEST(live_records_cost_little_more_than_their_news_and_a_backlog_less)
{
    size_t news = 600 * 20 * 3 / 8, live = size_when_flushed_every(2);
    assert_in_range(live, news, 2 * news);
    assert_in_range(size_when_flushed_every(60), news, live * 3 / 4);
}

TEST(more_signals_than_a_chain_can_track_take_more_chains)
{
    rig test = rig_start(CATALOG_MAX_SIGNALS, 1);
    for (uint32_t signal = 0; signal < CATALOG_MAX_SIGNALS; signal += 5)
        array_push(&test.written, (sample){5, 0, signal, SENDER_NONE});
    rig_flush(&test, 0);
    assert_true(test.log.chains > 1);
    rig_check_and_free(&test);
}

TEST(records_of_a_long_flush_are_nearly_full)
{
    rig test = rig_start(2, 1);
    prng random = {1};
    for (int64_t i = 0; i < 20000; i++)
        array_push(&test.written, (sample){i * 500, prng_next(&random) >> 54, 0, SENDER_NONE});
    rig_flush(&test, 0);
    assert_true(test.log.total_size > (test.log.records.count - 1) * RECORD_MAX_SIZE * 98 / 100);
    rig_check_and_free(&test);
}

TEST(a_chain_ends_at_its_limits_of_items_and_records)
{
    rig test = rig_start(1, 1);
    for (int i = 0; i < 3 * RECORD_MAX_ITEMS; i++)
        array_push(&test.written, (sample){0, 7, 0, SENDER_NONE});
    rig_flush(&test, 0);
    while (test.next_number <= CHAIN_MAX_RECORDS + 1) {
        array_push(&test.written, (sample){1, 7, 0, SENDER_NONE});
        rig_flush(&test, test.written.count - 1);
    }
    assert_int_equal(test.log.chains, 2);
    rig_check_and_free(&test);
}

TEST(a_number_taken_by_another_record_ends_the_chain)
{
    rig test = rig_start(1, 1);
    for (size_t i = 0; i < 2; i++, test.next_number++) {
        array_push(&test.written, (sample){1, 7, 0, SENDER_NONE});
        rig_flush(&test, i);
    }
    assert_int_equal(test.log.chains, 2);
    rig_check_and_free(&test);
}

TEST(damaged_records_give_an_error_or_samples_within_the_limits)
{
    prng random = {3};
    catalog *signals = catalog_of(SHAPES, COUNT_OF(SHAPES), 300);
    size_t refused = 0, accepted = 0;
    for (int round = 0; round < 3000; round++) {
        uint8_t junk[12];
        for (size_t i = 0; i < sizeof junk; i++)
            junk[i] = (uint8_t)prng_next(&random);
        Wire__Record record = WIRE__RECORD__INIT;
        record.body_case = WIRE__RECORD__BODY_SAMPLES;
        record.samples = (ProtobufCBinaryData){(size_t)round % sizeof junk, junk};
        record.time_us = TIME_LIMIT_US;
        record.tick_us = 10000;
        error err;
        sample_list read = {0};
        chain_reader *reader = chain_reader_new(&record, signals, &err);
        bool valid = chain_read_samples(reader, &record, &read, &err);
        assert_true(valid || read.count == 0);
        for (size_t i = 0; i < read.count; i++)
            assert_true(read.items[i].signal < 300 && read.items[i].time_us <= TIME_LIMIT_US);
        refused += !valid;
        accepted += read.count > 0;
        record.back = 1;
        assert_true(valid || !chain_read_samples(reader, &record, &read, &err));
        chain_reader_free(reader);
        free(read.items);
    }
    assert_true(refused > 0 && accepted > 0);
    catalog_free(signals);
}

TEST(an_opening_needs_a_catalog_a_tick_and_a_sane_time)
{
    catalog *signals = catalog_of(SHAPES, 1, 1);
    Wire__Record record = WIRE__RECORD__INIT;
    record.body_case = WIRE__RECORD__BODY_SAMPLES;
    error err;
    assert_null(chain_reader_new(&record, NULL, &err));
    assert_contains(err.text, "catalog");
    assert_null(chain_reader_new(&record, signals, &err));
    assert_contains(err.text, "tick");
    record.tick_us = 1;
    record.time_us = INT64_MIN;
    assert_null(chain_reader_new(&record, signals, &err));
    assert_contains(err.text, "time");
    catalog_free(signals);
}

RUN_TESTS(cmocka_unit_test(live_records_cost_little_more_than_their_news_and_a_backlog_less),
          cmocka_unit_test(any_samples_come_back_from_the_same_bytes_on_every_architecture),
          cmocka_unit_test(more_signals_than_a_chain_can_track_take_more_chains),
          cmocka_unit_test(records_of_a_long_flush_are_nearly_full),
          cmocka_unit_test(a_chain_ends_at_its_limits_of_items_and_records),
          cmocka_unit_test(a_number_taken_by_another_record_ends_the_chain),
          cmocka_unit_test(damaged_records_give_an_error_or_samples_within_the_limits),
          cmocka_unit_test(an_opening_needs_a_catalog_a_tick_and_a_sane_time))
