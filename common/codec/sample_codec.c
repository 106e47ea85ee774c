/* A batch is the tracks that are new, then each known track's times and values in turn. */
#include "common/codec/sample_codec.h"

#include "common/codec/series.h"

#include <string.h>

enum { COUNT_BITS = 14, KEY_BITS = 32, NEIGHBOUR_STEPS = 64, SHORT_RUN = 48 };

typedef struct {
    value_series values;
    time_series times;
    uint32_t key; /* the sender, then the signal */
    uint16_t last_count;
    uint8_t follows;  /* a bit for each batch: were its times those of the track before? */
    uint8_t recounts; /* the same: did its count change? */
    uint8_t last_quality;
    bool was_unusual, is_old;
} track;

typedef struct {
    time_odds times;
    value_odds values;
    number_odds new_tracks, key_gap, count;
    odds follows[9], recounted[4], more[2], unusual[2], widened, measured[3], invalid[3];
} batch_odds;

struct sample_model {
    const signal_list *signals;
    int64_t origin_us;
    uint32_t tick_us;
    int32_t nearby; /* the first time of the last track that had its own */
    track *tracks;  /* by key */
    size_t track_count;
    batch_odds odds;
};

/* One batch on its way through the coder. Its samples are by track, and their times in ticks. */
typedef struct {
    range_coder coder;
    sample_model *model;
    sample_list *samples; /* the reader adds to them as it goes */
    size_t next, end;     /* the current track's first sample, and the limit */
    size_t leader_count;  /* how many the track before had */
    int64_t neighbour_steps[NEIGHBOUR_STEPS];
    size_t neighbour_count;
} batch;

sample_model *sample_model_new(const signal_list *signals, int64_t origin_us, uint32_t tick_us)
{
    static const uint8_t FOLLOWS_PERCENT[] = {8, 40, 25, 65, 20, 55, 45, 96, 60};
    sample_model *self = memory_new(1, sizeof *self);
    *self = (sample_model){.signals = signals, .origin_us = origin_us, .tick_us = tick_us};
    batch_odds *model = &self->odds;
    time_odds_init(&model->times);
    value_odds_init(&model->values);
    number_odds_init(&model->new_tracks);
    number_odds_init(&model->key_gap);
    number_odds_init(&model->count);
    for (size_t i = 0; i < COUNT_OF(model->follows); i++)
        model->follows[i] = ODDS(FOLLOWS_PERCENT[i], 4);
    ODDS_FILL(model->recounted, ODDS(40, 1));
    model->recounted[0] = ODDS(8, 3);
    ODDS_FILL(model->more, ODDS(50, 1));
    model->unusual[0] = ODDS(1, 8);
    model->unusual[1] = ODDS(60, 1);
    model->widened = ODDS(10, 1);
    ODDS_FILL(model->measured, ODDS(50, 0));
    ODDS_FILL(model->invalid, ODDS(50, 0));
    return self;
}

void sample_model_free(sample_model *self)
{
    if (self)
        free(self->tracks);
    free(self);
}

void sample_model_note_hot(const sample_model *self, hot_set *hot)
{
    hot_set_add(hot, self, sizeof *self);
    hot_set_add(hot, self->tracks, self->track_count * sizeof *self->tracks);
}

void sample_model_assign(sample_model *self, const sample_model *source)
{
    track *tracks = memory_resize(self->tracks, source->track_count, sizeof *tracks);
    if (source->track_count > 0)
        memcpy(tracks, source->tracks, source->track_count * sizeof *tracks);
    *self = *source;
    self->tracks = tracks;
}

/* Most samples have no sender, so that is the one that counts as 0. */
static uint32_t key_of(const sample *item)
{
    return (uint32_t)(item->sender ^ SENDER_NONE) << 16 | item->signal;
}

static int32_t max_ticks(const sample_model *self)
{
    return (int32_t)(SAMPLE_MAX_OFFSET_US / self->tick_us);
}

static track track_start(const sample_model *self, uint32_t key)
{
    const signal_def *signal = &self->signals->items[key & 0xFFFF];
    int64_t period_us = CLAMP(signal->period_us, 0, SAMPLE_MAX_OFFSET_US);
    return (track){.key = key,
                   .values = value_series_start(signal),
                   .times = time_series_start((int32_t)((uint32_t)period_us / self->tick_us))};
}

/* `keys` are the writer's, rising. */
static bool code_new_tracks(batch *self, const uint32_t *keys, size_t count)
{
    sample_model *model = self->model;
    count = (size_t)code_number(&self->coder, &model->odds.new_tracks, 3, COUNT_BITS, count);
    if (count == 0)
        return true;
    size_t old_count = model->track_count, old = 0, filled = 0;
    if (old_count + count > SAMPLE_MAX_TRACKS)
        return false;
    track *tracks = memory_new(old_count + count, sizeof *tracks);
    bool valid = true;
    for (uint64_t i = 0, key = 0; i < count; i++, key++) {
        key +=
            code_number(&self->coder, &model->odds.key_gap, 2, KEY_BITS, keys ? keys[i] - key : 0);
        while (old < old_count && model->tracks[old].key < key)
            tracks[filled++] = model->tracks[old++];
        valid = key <= UINT32_MAX && (key & 0xFFFF) < model->signals->count &&
                (old == old_count || model->tracks[old].key != key);
        if (!valid)
            break;
        tracks[filled++] = track_start(model, (uint32_t)key);
    }
    while (old < old_count)
        tracks[filled++] = model->tracks[old++];
    free(model->tracks);
    model->tracks = tracks;
    model->track_count = filled;
    return valid;
}

static size_t code_count(batch *self, track *current, size_t count)
{
    batch_odds *model = &self->model->odds;
    size_t last = current->is_old ? current->last_count : self->leader_count;
    bool differs = code_bit(&self->coder, &model->recounted[current->recounts], count != last);
    current->recounts = (uint8_t)((current->recounts & 1) << 1 | differs);
    if (!differs)
        return last;
    bool more = last == 0 || code_bit(&self->coder, &model->more[last > 1], count > last);
    size_t distance = (more ? count - last : last - count) - 1;
    distance = 1 + (size_t)code_number(&self->coder, &model->count, 1, COUNT_BITS, distance);
    return more ? last + distance : last - distance;
}

static bool has_leaders_times(const batch *self, size_t count)
{
    const sample *own = self->samples->items + self->next, *leaders = own - self->leader_count;
    if (count != self->leader_count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (own[i].time_us != leaders[i].time_us)
            return false;
    return true;
}

/* Also settles how many samples the track has, and gives the reader room for them. */
static bool code_times(batch *self, track *current, size_t *count)
{
    sample_model *model = self->model;
    bool reading = self->coder.reading, follows = false;
    if (current != model->tracks) {
        odds *chance = &model->odds.follows[current->is_old ? current->follows & 7 : 8];
        follows = code_bit(&self->coder, chance, !reading && has_leaders_times(self, *count));
        current->follows =
            (uint8_t)(current->is_old ? current->follows << 1 | follows : (follows ? 7 : 0));
    }
    *count = follows ? self->leader_count : code_count(self, current, *count);
    if (*count > self->end - self->next)
        return false;
    if (reading && self->next + *count > self->samples->capacity)
        array_reserve(self->samples, self->next + *count);

    sample *own = self->samples->items + self->next;
    for (size_t i = 0; i < *count; i++) {
        int32_t time = follows   ? (int32_t)(own - *count)[i].time_us
                       : reading ? 0
                                 : (int32_t)own[i].time_us;
        if (!follows && !code_time(&self->coder, &model->odds.times, &current->times, model->nearby,
                                   max_ticks(model), &time))
            return false;
        if (reading)
            own[i] = (sample){.time_us = time,
                              .signal = current->key & 0xFFFF,
                              .sender = (uint16_t)(current->key >> 16 ^ SENDER_NONE)};
    }
    if (*count > 0 && follows)
        time_series_follow(&current->times, &current[-1].times);
    else if (*count > 0)
        model->nearby = (int32_t)own->time_us;
    return true;
}

/* Gives whether the samples' qualities follow. */
static bool code_unusual(batch *self, track *current, const sample *own, size_t count)
{
    batch_odds *model = &self->model->odds;
    bool judged = false, wide = false;
    for (size_t i = 0; i < count && !self->coder.reading; i++) {
        judged |= own[i].quality != QUALITY_MEASURED;
        wide |= !value_series_fits(&current->values, own[i].raw);
    }
    bool unusual = code_bit(&self->coder, &model->unusual[current->was_unusual], judged || wide);
    if (unusual && code_bit(&self->coder, &model->widened, wide))
        current->values.bits = 64;
    current->was_unusual = unusual;
    return unusual;
}

static uint8_t code_quality(batch *self, track *current, uint8_t quality)
{
    batch_odds *model = &self->model->odds;
    unsigned last = current->last_quality;
    if (code_bit(&self->coder, &model->measured[last], quality == QUALITY_MEASURED))
        quality = QUALITY_MEASURED;
    else if (code_bit(&self->coder, &model->invalid[last], quality == QUALITY_INVALID))
        quality = QUALITY_INVALID;
    else
        quality = QUALITY_OUTLIER;
    current->last_quality = quality;
    return quality;
}

static void code_values(batch *self, track *current, size_t count)
{
    sample *own = self->samples->items + self->next;
    bool has_qualities = code_unusual(self, current, own, count);
    for (size_t i = 0; i < count; i++) {
        if (has_qualities)
            own[i].quality = code_quality(self, current, own[i].quality);
        int64_t neighbour_step = i < self->neighbour_count ? self->neighbour_steps[i] : 0;
        if (own[i].quality != QUALITY_INVALID)
            own[i].raw = code_value(&self->coder, &self->model->odds.values, &current->values,
                                    neighbour_step, own[i].raw);
        if (i < NEIGHBOUR_STEPS)
            self->neighbour_steps[i] = current->values.last_step;
    }
    self->neighbour_count = MIN(count, NEIGHBOUR_STEPS);
}

static bool code_tracks(batch *self)
{
    for (size_t i = 0; i < self->model->track_count; i++) {
        track *current = &self->model->tracks[i];
        size_t count = 0;
        while (!self->coder.reading && self->next + count < self->end &&
               key_of(&self->samples->items[self->next + count]) == current->key)
            count++;
        if (!code_times(self, current, &count))
            return false;
        if (count > 0)
            code_values(self, current, count);
        current->last_count = (uint16_t)count;
        current->is_old = true;
        self->leader_count = count;
        self->next += count;
    }
    return true;
}

static void sort_short_run(sample *samples, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sample moved = samples[i];
        size_t at = i;
        for (; at > 0 && samples[at - 1].time_us > moved.time_us; at--)
            samples[at] = samples[at - 1];
        samples[at] = moved;
    }
}

/* Stable, by `time_us`. `spare` has room for half of them. */
static void merge_sort(sample *samples, size_t count, sample *spare)
{
    if (count <= SHORT_RUN) {
        sort_short_run(samples, count);
        return;
    }
    size_t half = count / 2;
    merge_sort(samples, half, spare);
    merge_sort(samples + half, count - half, spare);
    memcpy(spare, samples, half * sizeof *samples);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool from_right = right < count && samples[right].time_us < spare[left].time_us;
        samples[out] = from_right ? samples[right++] : spare[left++];
    }
}

/* Sorts as merge_sort would where all tracks have the same `rows` rising times, as is usual. Else
 * it changes nothing. `spare` has room for all. */
static bool interleave(sample *samples, size_t count, size_t rows, sample *spare)
{
    bool is_regular = rows > 0 && count % rows == 0;
    for (size_t i = 1; is_regular && i < count; i++)
        is_regular = i < rows ? samples[i].time_us > samples[i - 1].time_us
                              : samples[i].time_us == samples[i - rows].time_us;
    if (!is_regular)
        return false;
    memcpy(spare, samples, count * sizeof *samples);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = row; i < count; i += rows)
            *samples++ = spare[i];
    return true;
}

/* The samples by track, with times in ticks. The caller frees them. */
static sample *arrange_by_track(const sample_model *self, const sample *samples, size_t count)
{
    sample *arranged = memory_resize(NULL, count + count / 2, sizeof *arranged);
    for (size_t i = 0; i < count; i++)
        arranged[i] = (sample){.time_us = key_of(&samples[i]), .raw = i};
    merge_sort(arranged, count, arranged + count);
    for (size_t i = 0; i < count; i++) {
        arranged[i] = samples[arranged[i].raw];
        arranged[i].time_us =
            (int32_t)(arranged[i].time_us - self->origin_us) / (int32_t)self->tick_us;
    }
    return arranged;
}

bool samples_encode(sample_model *self, const sample *samples, size_t count, buffer *coded)
{
    sample_list arranged = {arrange_by_track(self, samples, count), count, count};
    ARRAY(uint32_t) new_keys = {0};
    for (size_t i = 0, old = 0; i < count; i++) {
        uint32_t key = key_of(&arranged.items[i]);
        while (old < self->track_count && self->tracks[old].key < key)
            old++;
        bool known = old < self->track_count && self->tracks[old].key == key;
        if (!known && (i == 0 || key != key_of(&arranged.items[i - 1])))
            array_push(&new_keys, key);
    }
    batch job = {.coder = range_writer(coded), .model = self, .samples = &arranged, .end = count};
    bool done = self->track_count + new_keys.count <= SAMPLE_MAX_TRACKS &&
                code_new_tracks(&job, new_keys.items, new_keys.count) && code_tracks(&job);
    if (done)
        range_finish(&job.coder);
    free(new_keys.items);
    free(arranged.items);
    return done;
}

bool samples_decode(sample_model *self, bytes coded, sample_list *samples)
{
    size_t first = samples->count;
    array_reserve(samples, first + 1);
    batch job = {.coder = range_reader(coded),
                 .model = self,
                 .samples = samples,
                 .next = first,
                 .end = first + SAMPLE_MAX_BATCH};
    if (!code_new_tracks(&job, NULL, 0) || !code_tracks(&job) || !range_read_all(&job.coder))
        return false;
    size_t count = job.next - first;
    array_reserve(samples, job.next + count);
    sample *added = samples->items + first;
    if (!interleave(added, count, job.leader_count, added + count))
        merge_sort(added, count, added + count);
    for (size_t i = 0; i < count; i++)
        added[i].time_us = self->origin_us + added[i].time_us * self->tick_us;
    samples->count = job.next;
    return true;
}
