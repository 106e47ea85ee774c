#include "agent/record/recorder.h"

enum { LANES = WIRE__LANE__BULK + 1 };

struct recorder {
    spool *store;
    const signal_selection *chosen;
    uint32_t tick_us;
    time_base base;
    chain_writer *writers[LANES]; /* made when first needed */
    bool frames_pending;
    sample_list low_priority;
};

recorder *recorder_new(spool *store)
{
    return memory_copy(&(recorder){store}, sizeof(recorder));
}

static void drop_writer(recorder *self, Wire__Lane lane)
{
    chain_writer_free(self->writers[lane]);
    self->writers[lane] = NULL;
}

static void drop_writers(recorder *self)
{
    recorder_flush_frames(self);
    for (Wire__Lane lane = 0; lane < (Wire__Lane)LANES; lane++)
        drop_writer(self, lane);
}

void recorder_free(recorder *self)
{
    if (!self)
        return;
    drop_writers(self);
    free(self->low_priority.items);
    free(self);
}

void recorder_use(recorder *self, const signal_selection *chosen, uint32_t tick_us)
{
    drop_writers(self);
    self->chosen = chosen;
    self->tick_us = tick_us;
    if (chosen->catalog->signals.count)
        spool_use_catalog(self->store, chosen->catalog);
}

void recorder_set_time_base(recorder *self, time_base base)
{
    if (base.boot != self->base.boot)
        drop_writers(self);
    self->base = base;
}

static void stage_record(void *context, const written_record *record)
{
    spool_add(context, record, false);
}

static chain_writer *writer_of(recorder *self, Wire__Lane lane)
{
    if (spool_take_cut(self->store, lane))
        drop_writer(self, lane);
    if (!self->writers[lane])
        self->writers[lane] = chain_writer_new(
            &(chain_settings){lane, lane == WIRE__LANE__RAW ? NULL : self->chosen->catalog,
                              self->tick_us, self->base.boot});
    return self->writers[lane];
}

static void write_lane(recorder *self, Wire__Lane lane, sample_list *samples)
{
    uint64_t number = spool_next_number(self->store, lane);
    if (samples->count)
        chain_write_samples(writer_of(self, lane), samples->items, samples->count, &number,
                            (record_sink){stage_record, self->store});
    samples->count = 0;
}

void recorder_write_samples(recorder *self, sample_list *samples, bool live)
{
    for (size_t i = 0; i < samples->count; i++)
        samples->items[i].time_us =
            time_floor(samples->items[i].time_us + self->base.offset_us, self->tick_us);
    samples_sort(samples->items, samples->count);
    if (!live) {
        size_t kept = 0;
        for (size_t i = 0; i < samples->count; i++) {
            if (self->chosen->channels[samples->items[i].signal].low_priority)
                array_push(&self->low_priority, samples->items[i]);
            else
                samples->items[kept++] = samples->items[i];
        }
        samples->count = kept;
        write_lane(self, WIRE__LANE__BULK, &self->low_priority);
    }
    write_lane(self, live ? WIRE__LANE__LIVE : WIRE__LANE__BACKLOG, samples);
}

void recorder_write_frame(recorder *self, const bus_frame *frame)
{
    /* A writer that holds frames is not replaced, or they would vanish uncounted. */
    chain_writer *writer =
        self->frames_pending ? self->writers[WIRE__LANE__RAW] : writer_of(self, WIRE__LANE__RAW);
    bus_frame timed = *frame;
    timed.time_us += self->base.offset_us;
    uint64_t number = spool_next_number(self->store, WIRE__LANE__RAW);
    chain_write_frame(writer, &timed, &number, (record_sink){stage_record, self->store});
    self->frames_pending = true;
}

void recorder_flush_frames(recorder *self)
{
    uint64_t number = spool_next_number(self->store, WIRE__LANE__RAW);
    if (self->frames_pending)
        chain_flush_frames(self->writers[WIRE__LANE__RAW], &number,
                           (record_sink){stage_record, self->store});
    self->frames_pending = false;
}

void recorder_end(recorder *self)
{
    drop_writers(self);
    const Wire__Lane lanes[] = {WIRE__LANE__LIVE, WIRE__LANE__BACKLOG, WIRE__LANE__BULK};
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        if (spool_next_number(self->store, lanes[i]) > 1)
            notice_end(self->store, lanes[i]);
}
