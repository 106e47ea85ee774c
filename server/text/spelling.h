/* Samples and events as text. Numbers are spelled by hand, since JSON libraries round them. */
#pragma once

#include "common/base/buffer.h"
#include "proto/record.pb-c.h"
#include "server/stream/archive/selection.h"

#include <jansson.h>

void put_text(buffer *out, const char *text);
/* Takes `value`. */
void put_json(buffer *out, json_t *value);
/* Unix seconds, or ISO 8601. */
void put_time(buffer *out, int64_t time_us, bool as_iso);
void put_json_time(buffer *out, int64_t time_us, bool as_iso);
/* What was formatted, or null for nothing. */
void put_json_number(buffer *out, const char *number);

typedef struct {
    buffer csv;  /* its name, as a cell */
    buffer json; /* the members that all its samples share */
} signal_spelling;

/* For the signals of one selection, each spelled once. Starts zeroed. */
typedef ARRAY(signal_spelling) spelling_list;

const signal_spelling *spelling_of(spelling_list *self, const selection *signals, uint32_t number);
void spelling_list_free(spelling_list *self);

/* Members, without braces: time, signal, value and quality; unit, interface, sender and label where
 * there are any. */
void put_sample_members(buffer *out, spelling_list *spellings, const selection *signals,
                        const sample *item, bool as_iso);

/* Members: time, type and fields. */
void put_event_members(buffer *out, const Wire__Event *event, int64_t time_us, bool as_iso);
