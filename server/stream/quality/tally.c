#include "server/stream/quality/tally.h"

#include "server/stream/quality/coding.h"

#include <math.h>
#include <string.h>

#define PATIENCE_US (2 * MINUTE_US)
#define ASLEEP_AFTER_US MINUTE_US
#define TURN_SLACK_US (10 * SECOND_US) /* by which one track may trail the others */
#define PICK_BLOCK_US (10 * SECOND_US)
#define UNKNOWN_US UINT32_MAX

enum { FORMAT_VERSION = 1, MAX_TALLY_TRACKS = UINT16_MAX - 1, FIRST_SLOTS = 64, MANY_TRACKS = 256 };

void tally_clear(tally *self)
{
    for (size_t i = 0; i < self->names.count; i++)
        free(self->names.items[i].name);
    free(self->names.items);
    free(self->counts.items);
    free(self->picks.items);
    free(self->dirty);
    memset(&self->names, 0, sizeof self->names);
    memset(&self->counts, 0, sizeof self->counts);
    memset(&self->picks, 0, sizeof self->picks);
    self->dirty = NULL;
}

void tally_free(tally *self)
{
    tally_clear(self);
    free(self->tracks.items);
    free(self->slots);
    *self = (tally){0};
}

/* The track's slot, or the empty one where it belongs. Keys are hashes already. */
static uint16_t *slot_of(const tally *self, uint64_t key, uint16_t sender)
{
    for (uint64_t place = key + sender;; place++) {
        uint16_t *slot = &self->slots[place & (self->slot_count - 1)];
        const tally_track *found = *slot ? &self->tracks.items[*slot - 1] : NULL;
        if (!found || (found->key == key && found->sender == sender))
            return slot;
    }
}

static tally_track *add_track(tally *self, uint64_t key, uint16_t sender)
{
    size_t count = self->tracks.count;
    if (count == MAX_TALLY_TRACKS)
        return NULL;
    if (!self->tracks.items ||
        count == self->tracks.capacity) { /* in small steps, as every vehicle has this */
        self->tracks.capacity += count / 8 + 4;
        self->tracks.items =
            memory_resize(self->tracks.items, self->tracks.capacity, sizeof(tally_track));
    }
    self->tracks.items[self->tracks.count++] = (tally_track){.key = key, .sender = sender};
    size_t first = count;
    if (2 * count >= self->slot_count) {
        free(self->slots);
        self->slot_count = MAX(2 * self->slot_count, FIRST_SLOTS);
        self->slots = memory_new(self->slot_count, sizeof *self->slots);
        first = 0;
    }
    for (size_t i = first; i <= count; i++)
        *slot_of(self, self->tracks.items[i].key, self->tracks.items[i].sender) = (uint16_t)(i + 1);
    return &self->tracks.items[count];
}

static tally_track *find_track(const tally *self, uint64_t key, uint16_t sender)
{
    uint16_t number = self->slots ? *slot_of(self, key, sender) : 0;
    return number ? &self->tracks.items[number - 1] : NULL;
}

static void note(tally *self, const tally_track *track, int32_t minute, count_kind kind,
                 uint32_t count)
{
    count_note next = {minute, (uint16_t)(track - self->tracks.items), (uint16_t)kind, count};
    /* Tracks take turns, so a note of the same kind lies about that many back. */
    size_t reach = kind == COUNT_RECEIVED ? 0 : MIN(self->counts.count, 64);
    for (size_t back = 1; back <= reach; back++) {
        count_note *known = &self->counts.items[self->counts.count - back];
        if (known->track == next.track && known->minute == minute && known->kind == kind) {
            known->count += count;
            return;
        }
    }
    if (self->counts.count == self->counts.capacity)
        array_reserve(&self->counts, self->counts.count + self->tracks.count);
    array_push(&self->counts, next);
}

static void note_received(tally *self, tally_track *track)
{
    if (track->received > 0)
        note(self, track, minute_of(track->last_us), COUNT_RECEIVED, track->received);
    track->received = 0;
}

void tally_mark_dirty(tally *self, int64_t from_us, int64_t to_us)
{
    if (!self->dirty)
        self->dirty = memory_new(1, sizeof *self->dirty);
    stretch_set_include(self->dirty, time_floor(from_us, MINUTE_US),
                        time_floor(to_us, MINUTE_US) + MINUTE_US - 1);
}

/* 0 where it has none. */
static int64_t beat_of(const tally_track *track)
{
    uint32_t seen_us = MIN(track->shortest_us[0], track->shortest_us[1]);
    if (seen_us == UNKNOWN_US || track->promised_us == 0)
        return track->has_dead_band ? track->promised_us : 0;
    return MAX(track->promised_us, seen_us);
}

/* Notes the beats that are overdue at `end_us`. False if more than those have been. */
static bool count_beats(tally *self, tally_track *track, int64_t end_us)
{
    int64_t beat_us = beat_of(track), silence_us = MIN(end_us - track->last_us, 2 * PATIENCE_US);
    if (beat_us == 0 || 5 * silence_us < 9 * beat_us)
        return track->beats_counted == 0;
    int64_t due = MIN((5 * silence_us - 4 * beat_us) / (5 * beat_us), PATIENCE_US / beat_us);
    while (track->beats_counted < due) {
        int32_t minute = minute_of(track->last_us + (track->beats_counted + 1) * beat_us);
        int64_t through = MIN(due, ((minute + 1) * MINUTE_US - 1 - track->last_us) / beat_us);
        note(self, track, minute, track->is_invalid ? COUNT_STILL_INVALID : COUNT_MISSING,
             (uint32_t)through - track->beats_counted);
        track->beats_counted = (uint32_t)through;
    }
    return track->beats_counted == due;
}

static void catch_up(tally *self)
{
    for (size_t i = 0; i < self->tracks.count; i++) {
        tally_track *track = &self->tracks.items[i];
        note_received(self, track);
        if (track->is_followed)
            count_beats(self, track, self->newest_us - TURN_SLACK_US);
    }
}

static void stop_following(tally *self)
{
    for (size_t i = 0; i < self->tracks.count; i++)
        self->tracks.items[i].is_followed = false;
}

static void reach_time(tally *self, int64_t time_us)
{
    if (!self->has_samples || time_us - self->newest_us > ASLEEP_AFTER_US) {
        catch_up(self);
        stop_following(self);
        self->trusted_from_us = self->has_samples ? MAX(self->trusted_from_us, time_us) : time_us;
    }
    self->has_samples = true;
    self->newest_us = time_us;
}

static void learn_interval(tally *self, tally_track *track, int64_t time_us)
{
    int64_t interval_us = time_us - track->last_us;
    if (interval_us > 0 && interval_us < track->shortest_us[0])
        track->shortest_us[0] = (uint32_t)interval_us;
    int32_t minutes = minute_of(time_us) - minute_of(track->last_us);
    if (minutes == 0)
        return;
    note_received(self, track);
    track->shortest_us[1] = minutes == 1 ? track->shortest_us[0] : UNKNOWN_US;
    track->shortest_us[0] = UNKNOWN_US;
}

/* False if that changes what was counted. */
static bool follow(tally *self, tally_track *track, const tally_input *next)
{
    const sample *item = next->sample;
    bool fits = item->time_us >= self->trusted_from_us;
    if (track->is_followed) {
        fits &= count_beats(self, track, item->time_us);
        /* Only history can tell whether an outlier came before. */
        fits &= item->time_us > track->last_us || item->quality != QUALITY_OUTLIER;
        learn_interval(self, track, item->time_us);
    } else {
        track->shortest_us[0] = track->shortest_us[1] = UNKNOWN_US;
    }
    const signal_def *signal = next->signal;
    track->has_dead_band = signal->deadband > 0 || signal->longest_silence_us > 0;
    int64_t promised_us = track->has_dead_band ? signal->longest_silence_us : signal->period_us;
    track->promised_us = promised_us > 0 && promised_us <= PATIENCE_US ? (uint32_t)promised_us : 0;
    track->is_followed = true;
    track->is_invalid = item->quality == QUALITY_INVALID;
    track->last_us = item->time_us;
    track->beats_counted = 0;
    track->received++;
    return fits;
}

/* One second in every ten, which moves about so that no rhythm of a bus can keep step with it. */
static bool is_picked(const signal_def *signal, int64_t time_us)
{
    if (signal->period_us >= PICK_BLOCK_US || signal->longest_silence_us > 0)
        return true;
    uint64_t second = (uint64_t)time_us / SECOND_US, seconds = PICK_BLOCK_US / SECOND_US;
    return second % seconds == (second / seconds * UINT64_C(0x9E3779B97F4A7C15) >> 40) % seconds;
}

static void pick(tally *self, const tally_track *track, const tally_input *next)
{
    const sample *item = next->sample;
    signal_kind kind = next->signal->kind;
    sketch_note picked = {minute_of(item->time_us), (uint16_t)(track - self->tracks.items),
                          NO_BUCKET, NO_BUCKET};
    bool was_measured = item->quality == QUALITY_MEASURED || item->flaw != FLAW_NONE;
    double value = signal_value(next->signal, item->raw);
    if (was_measured && isfinite(value) && kind != SIGNAL_LATITUDE && kind != SIGNAL_LONGITUDE)
        picked.value = sketch_bucket_of(value);
    int64_t delay_ms = MAX(next->received_us - item->time_us, 0) / MILLISECOND_US;
    if (!next->is_imported)
        picked.delay_s = sketch_bucket_of((double)delay_ms / 1000);
    if (self->picks.count == self->picks.capacity) /* all tracks are picked in the same second */
        array_reserve(&self->picks, self->picks.count + 2 * self->tracks.count);
    array_push(&self->picks, picked);
}

static count_kind fault_of(const signal_def *signal, const sample *item)
{
    if (item->quality == QUALITY_INVALID ||
        (signal->type >= SIGNAL_FLOAT32 && !isfinite(signal_value(signal, item->raw))))
        return COUNT_INVALID;
    /* A standing vehicle's fix always drifts: that is no fault. */
    return item->quality == QUALITY_OUTLIER && item->flaw != FLAW_DRIFT ? COUNT_OUTLIER
                                                                        : COUNT_RECEIVED;
}

static tally_track *open_track(tally *self, const tally_input *next)
{
    tally_track *track = self->tracks.count ? &self->tracks.items[self->likely_track] : NULL;
    if (track && (track->key != next->key || track->sender != next->sample->sender))
        track = find_track(self, next->key, next->sample->sender);
    if (track) {
        size_t after = (size_t)(track - self->tracks.items) + 1;
        self->likely_track = after < self->tracks.count ? (uint16_t)after : 0;
        return track;
    }
    track = add_track(self, next->key, next->sample->sender);
    if (track)
        array_push(&self->names, (signal_name){next->key, text_copy(next->signal->name)});
    return track;
}

void tally_take(tally *self, const tally_input *next)
{
    const sample *item = next->sample;
    tally_track *track = open_track(self, next);
    if (!track)
        return;
    if (item->quality == QUALITY_FILLED) {
        note(self, track, minute_of(item->time_us), COUNT_FILLED, 1);
        return;
    }
    if (next->is_new && next->arrival != ARRIVAL_ASIDE && is_picked(next->signal, item->time_us))
        pick(self, track, next);
    if (next->arrival != ARRIVAL_IN_TURN ||
        (track->is_followed && item->time_us < track->last_us)) {
        bool is_late = next->arrival != ARRIVAL_ASIDE && !next->is_imported;
        note(self, track, minute_of(item->time_us), is_late ? COUNT_LATE : COUNT_DUPLICATE, 1);
        tally_mark_dirty(self, item->time_us, item->time_us);
        return;
    }
    if (!self->has_samples || item->time_us > self->newest_us)
        reach_time(self, item->time_us);
    if (!follow(self, track, next) && next->is_new)
        tally_mark_dirty(self, item->time_us, item->time_us);
    count_kind fault = fault_of(next->signal, item);
    if (fault != COUNT_RECEIVED)
        note(self, track, minute_of(item->time_us), fault, 1);
}

/* How both kinds of note start. */
typedef struct {
    int32_t minute;
    uint16_t track;
} note_head;

/* Many tracks also go by key, since a roll-up moves its rows for each that comes out of turn. */
static int compare_notes(const void *a, const void *b, void *context)
{
    const tally *self = context;
    note_head left, right;
    memcpy(&left, a, sizeof left);
    memcpy(&right, b, sizeof right);
    if (left.minute != right.minute || self->tracks.count < MANY_TRACKS)
        return (left.minute > right.minute) - (left.minute < right.minute);
    const tally_track *tracks = self->tracks.items;
    return (tracks[left.track].key > tracks[right.track].key) -
           (tracks[left.track].key < tracks[right.track].key);
}

static void sort_notes(tally *self, void *notes, size_t count, size_t size)
{
    const char *at = notes;
    for (size_t i = 1; i < count; i++, at += size) {
        if (compare_notes(at, at + size, self) > 0) {
            qsort_r(notes, count, size, compare_notes, self);
            return;
        }
    }
}

void tally_close(tally *self)
{
    catch_up(self);
    sort_notes(self, self->counts.items, self->counts.count, sizeof(count_note));
    sort_notes(self, self->picks.items, self->picks.count, sizeof(sketch_note));
}

void tally_drop_counts(tally *self, int32_t minute)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->counts.count; i++)
        if (self->counts.items[i].minute >= minute)
            self->counts.items[kept++] = self->counts.items[i];
    self->counts.count = kept;
}

void tally_adopt(tally *self, const tally *recount)
{
    if (recount->has_samples && recount->newest_us > self->newest_us) {
        /* Samples dated in the future lie ahead, which only recounts will see. */
        self->trusted_from_us = recount->newest_us + (TALLY_REACH_MINUTES + 1) * MINUTE_US;
        return;
    }
    stop_following(self);
    for (size_t i = 0; i < recount->tracks.count; i++) {
        const tally_track *source = &recount->tracks.items[i];
        tally_track *track = find_track(self, source->key, source->sender);
        track = track ? track : add_track(self, source->key, source->sender);
        if (track)
            *track = *source;
    }
    bool has_lost_newest = !recount->has_samples || recount->newest_us < self->newest_us;
    self->trusted_from_us = has_lost_newest ? self->newest_us + 1 : recount->trusted_from_us;
    self->newest_us = recount->has_samples ? recount->newest_us : self->newest_us;
}

/* After the version, the two times, and then each track that is followed. */
void tally_write(const tally *self, buffer *out)
{
    buffer_clear(out);
    if (!self->has_samples)
        return;
    buffer_append_varint(out, FORMAT_VERSION);
    buffer_append_varint(out, zigzag(self->newest_us));
    buffer_append_varint(out, zigzag(self->newest_us - self->trusted_from_us));
    for (size_t i = 0; i < self->tracks.count; i++) {
        const tally_track *track = &self->tracks.items[i];
        if (!track->is_followed)
            continue;
        put_key(out, track->key);
        const uint64_t fields[] = {
            (uint64_t)(track->sender ^ SENDER_NONE) << 2 | (uint64_t)track->is_invalid << 1 |
                track->has_dead_band,
            zigzag(self->newest_us - track->last_us),
            track->promised_us,
            track->shortest_us[0] ^ track->promised_us,
            track->shortest_us[1] ^ track->promised_us,
            track->beats_counted,
        };
        put_varints(out, fields, COUNT_OF(fields));
    }
}

bool tally_read(tally *self, bytes saved)
{
    uint64_t head[3], key, fields[6];
    if (saved.size == 0)
        return true;
    if (!take_varints(&saved, head, COUNT_OF(head)) || head[0] != FORMAT_VERSION)
        return false;
    self->has_samples = true;
    self->newest_us = unzigzag(head[1]);
    self->trusted_from_us = self->newest_us - unzigzag(head[2]);
    while (take_key(&saved, &key) && take_varints(&saved, fields, COUNT_OF(fields))) {
        tally_track *track = add_track(self, key, (uint16_t)(fields[0] >> 2 ^ SENDER_NONE));
        if (!track)
            return false;
        track->is_followed = true;
        track->is_invalid = fields[0] & 2;
        track->has_dead_band = fields[0] & 1;
        track->last_us = self->newest_us - unzigzag(fields[1]);
        track->promised_us = (uint32_t)fields[2];
        track->shortest_us[0] = (uint32_t)(fields[3] ^ fields[2]);
        track->shortest_us[1] = (uint32_t)(fields[4] ^ fields[2]);
        track->beats_counted = (uint32_t)fields[5];
    }
    return saved.size == 0;
}
