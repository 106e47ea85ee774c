/* Which stream a frame is of: asks of the one that came next last time, then of the others in the
 * order in which they fall due. */
#include "common/codec/frame_model.h"

#include <string.h>

enum { MAX_ASKS = 40, GRACE_US = 4000, USUAL_PERIOD_US = 100000 };

/* The contexts of this file's flags and fields. */
enum { IS_NEW = 0x100, PLACE, SAME_INTERFACE, INTERFACE, FLAGS, LENGTH, WIDE_ID, ID };

static stream *in_queue(frame_model *self, unsigned place)
{
    return &self->streams[self->queue[place]];
}

static bool is_of(const stream *candidate, const bus_frame *frame)
{
    return candidate->id == frame->id && candidate->flags == frame->flags &&
           candidate->length == frame->length &&
           strncmp(candidate->interface, frame->interface, INTERFACE_NAME_SIZE) == 0;
}

/* `rival` is the stream that is due first among those not yet asked of. */
static bool ask(range_coder *coder, frame_model *self, const stream *candidate, const stream *rival,
                unsigned rank, bool is_it)
{
    const uint32_t key = candidate->key, *recent = self->recent_keys;
    const rhythm *beat = &candidate->beat;
    int64_t wait = interval(self->time, beat->due),
            spread = candidate->spreads_16ths[GUESS_DUE] / 16 + 1;
    int64_t lead = interval(beat->due, rival->asked_from);
    uint32_t distance = self->frame_number - candidate->last_number;
    uint32_t turn = MIN(rank, 3), pair = join(key, recent[0]);
    uint32_t followed = candidate->predecessor_key == recent[0];
    uint32_t standing = turn * 4 + followed * 2 + (candidate->id < rival->id);
    question asked = {
        TOPIC_STREAM,
        .variant = MIN(rank, 7) * 2 + followed,
        .subject = join(key, rank == 0),
    };
    asked.contexts[0] = join(pair, turn);
    asked.contexts[1] = join(join3(pair, recent[1], recent[2]), recent[3]);
    asked.contexts[2] = join3(rough(lead * 2 / spread), coarse(wait * 2 / spread), standing);
    asked.contexts[3] = join3(key, rival->key, coarse(lead));
    asked.contexts[4] = join3(pair, rough(self->recent_gaps[0]), coarse(wait / spread));
    asked.contexts[5] = join3(key, distance, turn);
    return code_answer(coder, self->mixer, &asked, is_it);
}

static stream *ask_in_turn(range_coder *coder, frame_model *self, const bus_frame *frame)
{
    stream *first = &self->streams[self->previous->successor], *candidate = first;
    unsigned at = 0;
    for (unsigned rank = 0; rank < MIN(self->stream_count, MAX_ASKS); rank++) {
        at += at < self->stream_count && in_queue(self, at) == first;
        stream *rival = at < self->stream_count ? in_queue(self, at++) : candidate;
        if (ask(coder, self, candidate, rival, rank, !coder->reading && is_of(candidate, frame)))
            return candidate;
        candidate = rival;
    }
    return NULL;
}

static void code_interface(range_coder *coder, frame_model *self, char *name)
{
    static const char USUAL[INTERFACE_NAME_SIZE] = "can0";
    const char *last = self->previous ? self->previous->interface : USUAL;
    bool same = strncmp(name, last, INTERFACE_NAME_SIZE) == 0;
    if (code_flag(coder, self->mixer, SAME_INTERFACE, same)) {
        memcpy(name, last, INTERFACE_NAME_SIZE - 1);
        return;
    }
    uint32_t context = INTERFACE;
    for (unsigned i = 0; i < INTERFACE_NAME_SIZE - 1; i++) {
        uint32_t letter = code_field(coder, self->mixer, context, 8, (uint8_t)name[i]);
        name[i] = (char)letter;
        if (letter == 0)
            break;
        context = join(context, letter);
    }
}

/* When the table is full, each stream gives way in turn. */
static stream *code_new_stream(range_coder *coder, frame_model *self, bus_frame *frame)
{
    mixer *model = self->mixer;
    code_interface(coder, self, frame->interface);
    frame->flags = (uint8_t)code_field(coder, model, FLAGS, 8, frame->flags);
    frame->length = (uint8_t)code_field(coder, model, LENGTH, 7, frame->length);
    bool wide = code_flag(coder, model, WIDE_ID, frame->id > 0x7FF);
    frame->id = code_field(coder, model, join(ID, wide), wide ? 32 : 11, frame->id);
    if (frame->length > FRAME_MAX_LENGTH)
        return NULL;

    unsigned index = self->stream_count;
    if (index < MAX_STREAMS)
        self->queue[self->stream_count++] = (uint16_t)index;
    else
        index = self->next_replaced++ % MAX_STREAMS;
    stream *added = &self->streams[index];
    *added = (stream){.id = frame->id,
                      .flags = frame->flags,
                      .length = frame->length,
                      .key = join(self->frame_number, 0),
                      .successor = self->queue[0],
                      .first_lane = (uint16_t)self->lanes_used};
    memcpy(added->interface, frame->interface, INTERFACE_NAME_SIZE - 1);
    memset(&self->lanes[added->first_lane], 0, frame->length * sizeof(lane));
    self->lanes_used = (self->lanes_used + frame->length) % MAX_LANES;
    return added;
}

stream *code_stream(range_coder *coder, frame_model *self, bus_frame *frame)
{
    unsigned place = 0;
    while (!coder->reading && place < self->stream_count && !is_of(in_queue(self, place), frame))
        place++;
    uint32_t novelty = join(IS_NEW, self->previous ? MIN(self->previous->seen, 2) : 0);
    if (!self->previous || code_flag(coder, self->mixer, novelty, place == self->stream_count))
        return code_new_stream(coder, self, frame);
    stream *own = ask_in_turn(coder, self, frame);
    if (!own) {
        place = code_field(coder, self->mixer, PLACE, bit_length(self->stream_count), place);
        if (place >= self->stream_count)
            return NULL;
        own = in_queue(self, place);
    }
    frame->id = own->id;
    frame->flags = own->flags;
    frame->length = own->length;
    memcpy(frame->interface, own->interface, INTERFACE_NAME_SIZE);
    return own;
}

static void requeue(frame_model *self, stream *moved, uint64_t asked_from)
{
    uint16_t *queue = self->queue, index = (uint16_t)(moved - self->streams);
    unsigned at = 0;
    while (queue[at] != index)
        at++;
    moved->asked_from = asked_from;
    for (; at + 1 < self->stream_count &&
           interval(asked_from, in_queue(self, at + 1)->asked_from) <= 0;
         at++)
        queue[at] = queue[at + 1];
    for (; at > 0 && interval(asked_from, in_queue(self, at - 1)->asked_from) > 0; at--)
        queue[at] = queue[at - 1];
    queue[at] = index;
}

/* A stream that stays away is asked of ever less often. */
static void postpone_absent(frame_model *self)
{
    for (unsigned i = 0; i < 2; i++) {
        stream *head = in_queue(self, 0);
        int64_t period = rhythm_period(&head->beat), away = interval(head->beat.last, self->time);
        int64_t spread = head->spreads_16ths[GUESS_DUE] / 16;
        int64_t overdue = interval(head->asked_from, self->time);
        if (overdue <= MIN(6 * spread, period / 2) + self->grid.tick + GRACE_US)
            return;
        if (away < 4 * period)
            requeue(self, head, head->asked_from + (uint64_t)period);
        else
            requeue(self, head, self->time + (uint64_t)(away / 2));
    }
}

void note_stream(frame_model *self, stream *own)
{
    if (self->previous)
        self->previous->successor = (uint16_t)(own - self->streams);
    own->predecessor_key = self->recent_keys[0];
    own->last_number = self->frame_number++;
    own->seen = (uint8_t)(own->seen + (own->seen < UINT8_MAX));
    memmove(self->recent_keys + 1, self->recent_keys, sizeof self->recent_keys - sizeof(uint32_t));
    self->recent_keys[0] = own->key;
    self->previous = own;
    requeue(self, own, own->seen > 1 ? own->beat.due : self->time + USUAL_PERIOD_US);
    postpone_absent(self);
}
