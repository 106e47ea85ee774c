/* What `caravan decode` is asked to print: signals, times, interfaces and senders. */
#pragma once

#include "common/cli/options.h"
#include "common/decode/decoder.h"

/* The options fill the first five; an empty list selects everything. */
typedef struct {
    word_list signals, interfaces, senders;
    const char *from, *to;

    int64_t from_us, to_us;
    bool has_sender[SENDER_NONE + 1];
} decode_selection;

/* Reads times and senders. */
bool decode_selection_read(decode_selection *self, error *err);
void decode_selection_free(decode_selection *self);

/* Fails where a pattern matches none of the decoder's signals. */
bool decode_selection_apply(const decode_selection *self, decoder *decoding, error *err);

bool decode_selection_has_signal(const decode_selection *self, const char *name);
bool decode_selection_has_source(const decode_selection *self, const reading *input);

static inline bool decode_selection_has_time(const decode_selection *self, int64_t time_us)
{
    return time_us >= self->from_us && time_us < self->to_us;
}
