/* For samples and frames, the input is a chain: each record after its size. */
#include "common/record/item.h"
#include "common/record/limits.h"
#include "tests/fuzz/targets.h"
#include "tests/support/chains.h"
#include "tests/support/traffic.h"

#include <assert.h>

enum { SIGNALS = 20, MAX_RECORDS = 4, TICK_US = 10000 };

static catalog *test_catalog(void)
{
    static const signal_def SHAPES[] = {
        {.bits = 16, .period_us = SECOND_US},
        {.bits = 12, .type = SIGNAL_SIGNED, .factor = 0.5},
        {.bits = 1},
        {.bits = 64, .type = SIGNAL_FLOAT64},
    };
    return catalog_of(SHAPES, COUNT_OF(SHAPES), SIGNALS);
}

static void append_record(void *context, const written_record *record)
{
    buffer_append_varint(context, record->encoded.size);
    buffer_append(context, record->encoded.data, record->encoded.size);
}

void seed_samples(unsigned seed, buffer *input)
{
    prng *random = &(prng){seed};
    catalog *signals = test_catalog();
    chain_writer *writer = chain_writer_new(&(chain_settings){WIRE__LANE__LIVE, signals, TICK_US});
    uint64_t next_number = 1;
    int64_t time_us = 0;
    for (unsigned flush = 0; flush < MAX_RECORDS; flush++) {
        sample batch[2 * SIGNALS];
        for (uint32_t i = 0; i < COUNT_OF(batch); i++) {
            time_us += TICK_US * (prng_between(random, 0, 3) / 3);
            batch[i] = (sample){time_us, (uint64_t)prng_between(random, 0, i % 7), i % SIGNALS,
                                SENDER_NONE};
            batch[i].quality = prng_between(random, 0, 30) ? QUALITY_MEASURED : QUALITY_OUTLIER;
        }
        chain_write_samples(writer, batch, COUNT_OF(batch), &next_number,
                            (record_sink){append_record, input});
    }
    chain_writer_free(writer);
    catalog_free(signals);
}

void seed_frames(unsigned seed, buffer *input)
{
    prng *random = &(prng){seed};
    frame_list frames = {0};
    traffic_shape shape = traffic_shape_at_random(random);
    shape.senders = shape.senders % 6 + 1;
    shape.odd_percent = MIN(shape.odd_percent, 10);
    traffic_generate(random, shape, 40, &frames);
    chain_writer *writer = chain_writer_new(&(chain_settings){WIRE__LANE__RAW});
    uint64_t next_number = 1;
    for (size_t i = 0; i < frames.count; i++) {
        chain_write_frame(writer, &frames.items[i], &next_number,
                          (record_sink){append_record, input});
        if (i % 20 == 19)
            chain_flush_frames(writer, &next_number, (record_sink){append_record, input});
    }
    chain_writer_free(writer);
    free(frames.items);
}

static bool read_samples(chain_reader *reader, const Wire__Record *record)
{
    error err;
    sample_list read = {0};
    bool accepted = chain_read_samples(reader, record, &read, &err);
    assert(read.count <= (accepted ? RECORD_MAX_ITEMS : 0));
    for (size_t i = 0; i < read.count; i++) {
        const sample *item = &read.items[i];
        assert(item->signal < SIGNALS && item->quality != QUALITY_FILLED);
        assert(llabs(item->time_us) <= TIME_LIMIT_US &&
               (i == 0 || item[-1].time_us <= item->time_us));
    }
    free(read.items);
    return accepted;
}

static bool read_frames(chain_reader *reader, const Wire__Record *record)
{
    error err;
    frame_list read = {0};
    bool accepted = chain_read_frames(reader, record, &read, &err);
    assert(read.count <= (accepted ? RECORD_MAX_ITEMS : 0));
    for (size_t i = 0; i < read.count; i++) {
        const bus_frame *frame = &read.items[i];
        assert(frame->length <= FRAME_MAX_LENGTH && llabs(frame->time_us) <= TIME_LIMIT_US);
        assert(frame->interface[INTERFACE_NAME_SIZE - 1] == '\0');
    }
    free(read.items);
    return accepted;
}

/* `signals` is NULL for frames. */
static bool read_chain(bytes input, const catalog *signals)
{
    chain_reader *reader = NULL;
    bool accepted = true;
    uint64_t size;
    bytes encoded;
    for (unsigned i = 0; accepted && i < MAX_RECORDS && input.size > 0; i++) {
        accepted = bytes_take_varint(&input, &size) && bytes_take(&input, size, &encoded);
        Wire__Record *record =
            accepted ? wire__record__unpack(NULL, encoded.size, encoded.data) : NULL;
        error err;
        if (record && record->back == 0) {
            chain_reader_free(reader);
            reader = chain_reader_new(record, signals, &err);
        }
        accepted = record && reader && (signals ? read_samples : read_frames)(reader, record);
        wire__record__free_unpacked(record, NULL);
    }
    chain_reader_free(reader);
    return accepted;
}

bool fuzz_samples(bytes input)
{
    static catalog *signals;
    signals = signals ? signals : test_catalog();
    return read_chain(input, signals);
}

bool fuzz_frames(bytes input)
{
    return read_chain(input, NULL);
}

/* The input is what a catalog's item holds, since a mutated zstd frame seldom gets further. */
void seed_catalog(unsigned seed, buffer *input)
{
    prng *random = &(prng){seed};
    signal_def shape = {.bits = (uint8_t)prng_between(random, 1, 64), .factor = 0.25};
    catalog *signals = catalog_of(&shape, 1, (size_t)prng_between(random, 1, 5));
    error err;
    bool unpacked = item_unpack(buffer_bytes(&signals->item), input, &err);
    assert(unpacked);
    catalog_free(signals);
}

bool fuzz_catalog(bytes input)
{
    error err;
    buffer item = {0};
    catalog *signals =
        item_pack(input, &item, &err) ? catalog_from_item(buffer_bytes(&item), &err) : NULL;
    bool accepted = signals != NULL;
    for (size_t i = 0; accepted && i < signals->signals.count; i++)
        assert(signals->signals.items[i].bits <= 64 && signals->signals.items[i].name[0] != '\0');
    catalog_free(signals);
    buffer_free(&item);
    return accepted;
}
