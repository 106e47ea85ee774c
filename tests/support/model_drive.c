#include "tests/support/model_drive.h"

#include "common/base/file.h"
#include "common/record/chain_reader.h"
#include "common/record/message.h"
#include "tests/support/unit.h"

#define STEP_US (100 * MILLISECOND_US)
#define ONE_WAY_US (100 * MILLISECOND_US)
#define BOOTING_US (20 * SECOND_US)
enum { HEADERS = 70, MAX_RUNS = 128, LANES = 5 };

static const char DBC[] = "BO_ 256 Test: 8 ECU\n"
                          " SG_ Seconds : 0|32@1+ (1,0) [0|0] \"\" X\n"
                          " SG_ Noise : 32|32@1+ (1,0) [0|0] \"\" X\n";

static int64_t now_us(const model_drive *self)
{
    return self->true_us - self->boot_us;
}

static void boot(model_drive *self)
{
    self->boot_us = self->true_us - BOOTING_US;
    self->connected = false;
    error err;
    self->core =
        core_new(&(core_settings){&self->options, ++self->epoch, ++self->boot, now_us(self)},
                 &(int){0}, &err);
    if (!self->core)
        fail_msg("%s", err.text);
}

model_drive *model_drive_new(const char *config)
{
    model_drive *self = memory_new(1, sizeof *self);
    *self = (model_drive){.driving = true, .bytes_per_second = 100000, .true_us = TRUE_START_US};
    scratch_file("test.dbc", DBC);
    char *text = text_format("[vehicle]\nname = van\n[uplink]\nserver = fleet.invalid\n"
                             "key = 000102030405060708090a0b0c0d0e0f\n[spool]\npath = spool\n"
                             "[can can0]\ndbc = test.dbc\n[signal *]\nfilter = off\n%s",
                             config);
    self->config_path = text_copy(scratch_file("agent.conf", text));
    array_push(&self->options.configs, self->config_path);
    free(text);
    boot(self);
    return self;
}

static void drop_flying(model_drive *self)
{
    while (self->flying.count)
        buffer_free(&self->flying.items[--self->flying.count].payload);
}

void model_drive_free(model_drive *self)
{
    core_free(self->core);
    drop_flying(self);
    for (model_stream *stream = self->streams.items;
         stream < self->streams.items + self->streams.count; stream++) {
        for (size_t i = 0; i < stream->records.count; i++)
            if (stream->records.items[i].record)
                wire__record__free_unpacked(stream->records.items[i].record, NULL);
        free(stream->records.items);
    }
    free(self->streams.items);
    free(self->flying.items);
    free(self->options.configs.items);
    free(self->config_path);
    free(self);
}

void model_drive_cut_power(model_drive *self, int64_t off_us)
{
    /* The files as they are now stand in for what an orderly end would leave. */
    const char *names[] = {"spool", "spool-wal", "spool.state/budget"};
    buffer saved[COUNT_OF(names)] = {0};
    bool found[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        found[i] = file_read(scratch_path(names[i]), SIZE_MAX / 2, &saved[i], &(error){0});
    core_free(self->core);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_true(!found[i] ||
                    file_replace(scratch_path(names[i]), buffer_bytes(&saved[i]), &(error){0}));
        buffer_free(&saved[i]);
    }
    drop_flying(self);
    self->true_us += off_us + BOOTING_US;
    boot(self);
}

static void launch(model_drive *self, bool upward, uint8_t token, bytes payload)
{
    uint64_t size = payload.size + HEADERS;
    self->ip_bytes += size;
    core_count_bytes(self->core, upward ? size : 0, upward ? 0 : size);
    if (upward)
        self->link_free_us = MAX(self->link_free_us, self->true_us) +
                             (int64_t)size * SECOND_US / self->bytes_per_second;
    if (prng_unit(&self->random) < self->loss)
        return;
    model_datagram datagram = {(upward ? self->link_free_us : self->true_us) + ONE_WAY_US, token,
                               upward};
    buffer_append(&datagram.payload, payload.data, payload.size);
    array_push(&self->flying, datagram);
}

static model_stream *stream_of(model_drive *self, stream_id id)
{
    for (size_t i = 0; i < self->streams.count; i++)
        if (stream_equal(self->streams.items[i].id, id))
            return &self->streams.items[i];
    array_push(&self->streams, (model_stream){id});
    return &self->streams.items[self->streams.count - 1];
}

/* Gives whether it leaves a gap. */
static bool store(model_drive *self, uint64_t epoch, Wire__Record *record)
{
    model_stream *stream = stream_of(self, (stream_id){epoch, record->lane});
    uint64_t count = record->body_case == WIRE__RECORD__BODY_ABSENT ? record->absent->count : 1;
    while (stream->records.count < record->number - 1 + count)
        array_push(&stream->records, (model_record){0});
    model_record *first = &stream->records.items[record->number - 1];
    if (first->received_us) {
        wire__record__free_unpacked(record, NULL);
        return false;
    }
    for (uint64_t i = 0; i < count; i++)
        first[i] = (model_record){i ? NULL : record, self->true_us};
    while (stream->through < stream->records.count &&
           stream->records.items[stream->through].received_us)
        stream->through++;
    return stream->through < stream->records.count;
}

static void fill_mark(const model_stream *stream, Wire__Mark *mark, uint64_t runs[MAX_RUNS])
{
    wire__mark__init(mark);
    mark->lane = stream->id.lane;
    mark->through = stream->through;
    mark->runs = runs;
    for (size_t at = (size_t)stream->through;
         at < stream->records.count && mark->n_runs < MAX_RUNS;) {
        size_t from = at;
        while (at < stream->records.count &&
               (stream->records.items[at].received_us != 0) == mark->n_runs % 2)
            at++;
        runs[mark->n_runs++] = at - from;
    }
}

static void serve(model_drive *self, const model_datagram *datagram)
{
    Wire__Upload *upload =
        wire__upload__unpack(NULL, datagram->payload.size, datagram->payload.data);
    assert_non_null(upload);
    uint64_t epoch = upload->epoch ? upload->epoch : self->epoch;
    uint32_t lanes = upload->ask;
    for (size_t i = 0; i < upload->n_records; i++) {
        Wire__Record *record =
            wire__record__unpack(NULL, upload->records[i].len, upload->records[i].data);
        assert_non_null(record);
        uint32_t bit = 1u << record->lane;
        lanes |= store(self, epoch, record) ? bit : 0;
    }
    Wire__Mark marks[LANES], *pointers[LANES];
    uint64_t runs[LANES][MAX_RUNS];
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.marks = pointers;
    reply.epoch = upload->epoch;
    for (unsigned lane = 0; lane < LANES; lane++)
        if (lanes >> lane & 1)
            fill_mark(stream_of(self, (stream_id){epoch, lane}),
                      pointers[reply.n_marks++] = &marks[lane], runs[lane]);
    Wire__Welcome welcome = WIRE__WELCOME__INIT;
    reply.welcome = upload->hello ? &welcome : NULL;
    reply.time_us = upload->hello || upload->want_time ? (uint64_t)self->true_us : 0;
    if (lanes || datagram->token) {
        buffer encoded = {0};
        message_append(&reply.base, &encoded);
        launch(self, false, datagram->token, buffer_bytes(&encoded));
        buffer_free(&encoded);
    }
    wire__upload__free_unpacked(upload, NULL);
}

static void deliver(model_drive *self)
{
    for (size_t i = 0; i < self->flying.count;) {
        model_datagram datagram = self->flying.items[i];
        if (datagram.due_us > self->true_us) {
            i++;
            continue;
        }
        memmove(&self->flying.items[i], &self->flying.items[i + 1],
                (--self->flying.count - i) * sizeof datagram);
        if (datagram.upward) {
            serve(self, &datagram);
        } else {
            Wire__Reply *reply =
                wire__reply__unpack(NULL, datagram.payload.size, datagram.payload.data);
            core_receive(self->core, now_us(self), datagram.token, reply);
            wire__reply__free_unpacked(reply, NULL);
        }
        buffer_free(&datagram.payload);
    }
}

static void talk(model_drive *self)
{
    exchange *sender = core_exchange(self->core);
    bool connected = self->online && core_link_wish(self->core).wanted &&
                     !exchange_is_dead(sender, now_us(self));
    if (connected && !self->connected)
        core_connected(self->core);
    if (!connected && self->connected) {
        core_disconnected(self->core, false);
        drop_flying(self);
    }
    self->connected = connected;
    deliver(self);
    for (exchange_post post;
         core_link_wish(self->core).wanted && exchange_next(sender, now_us(self), &post);)
        launch(self, true, post.token, post.payload);
}

static void drive(model_drive *self)
{
    reading next = {READING_FRAME,
                    .frame = {now_us(self), 0x100, .length = 8, .interface = "can0"}};
    uint64_t data =
        (uint64_t)((self->true_us - TRUE_START_US) / SECOND_US) | prng_next(&self->random) << 32;
    for (int i = 0; i < 8; i++)
        next.frame.data[i] = (uint8_t)(data >> 8 * i);
    core_take(self->core, &next);
}

void model_drive_run(model_drive *self, int64_t duration_us)
{
    for (int64_t end_us = self->true_us + duration_us; self->true_us < end_us;
         self->true_us += STEP_US) {
        core_tick(self->core, now_us(self));
        if (core_flush_is_due(self->core, now_us(self))) {
            core_flush(self->core, now_us(self));
            core_commit(self->core);
        }
        if (self->driving)
            drive(self);
        talk(self);
    }
}

/* The last one that the server has of a boot's Clock, or else of an event of that type. */
static const model_record *find_notice(const model_drive *self, uint64_t boot_id, const char *type)
{
    const model_record *found = NULL;
    for (const model_stream *stream = self->streams.items;
         stream < self->streams.items + self->streams.count; stream++) {
        for (size_t i = 0; i < stream->records.count; i++) {
            const Wire__Record *record = stream->records.items[i].record;
            if (record && (type ? record->body_case == WIRE__RECORD__BODY_EVENT &&
                                      strcmp(record->event->type, type) == 0
                                : record->body_case == WIRE__RECORD__BODY_CLOCK &&
                                      record->clock->boot == boot_id))
                found = &stream->records.items[i];
        }
    }
    return found;
}

const model_record *model_drive_event(const model_drive *self, const char *type)
{
    return find_notice(self, 0, type);
}

static void read_stream(const model_drive *self, const model_stream *stream, model_samples *out)
{
    chain_reader *reader = NULL;
    Wire__Clock clock = WIRE__CLOCK__INIT;
    sample_list samples = {0};
    int64_t whole_us = 0; /* a record can be read once all before it in its chain have come */
    for (const model_record *item = stream->records.items;
         item < stream->records.items + stream->through; item++) {
        if (!item->record || item->record->body_case != WIRE__RECORD__BODY_SAMPLES)
            continue;
        if (!item->record->back) {
            chain_reader_free(reader);
            reader =
                chain_reader_new(item->record, core_plan(self->core)->chosen.catalog, &(error){0});
            const model_record *mapping =
                item->record->boot ? find_notice(self, item->record->boot, NULL) : NULL;
            assert_true(mapping || !item->record->boot);
            clock = mapping ? *mapping->record->clock : (Wire__Clock)WIRE__CLOCK__INIT;
            whole_us = 0;
        }
        whole_us = MAX(whole_us, item->received_us);
        samples.count = 0;
        assert_true(reader && chain_read_samples(reader, item->record, &samples, &(error){0}));
        for (const sample *next = samples.items; next < samples.items + samples.count; next++) {
            int64_t true_us = TRUE_START_US + (int64_t)next->raw * SECOND_US;
            if (next->signal == 0)
                array_push(out,
                           (model_sample){next->time_us + clock.offset_us, true_us,
                                          whole_us - true_us, stream->id.lane, clock.estimated});
        }
    }
    chain_reader_free(reader);
    free(samples.items);
}

static int by_true_time(const void *a, const void *b)
{
    int64_t first = ((const model_sample *)a)->true_us, second = ((const model_sample *)b)->true_us;
    return (first > second) - (first < second);
}

model_samples model_drive_samples(const model_drive *self)
{
    model_samples all = {0};
    for (size_t i = 0; i < self->streams.count; i++)
        read_stream(self, &self->streams.items[i], &all);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_true_time);
    return all;
}
