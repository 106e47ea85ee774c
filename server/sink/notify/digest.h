/* Groups events into few messages. Does no I/O and reads no clock.
 *
 * The first event of a type from a vehicle is due at once. Its repeats are counted, and are due
 * together once `repeat_us` has passed. All that is due shares one message, and messages are at
 * least `repeat_us` or half a minute apart, so a storm across the fleet stays a few messages too.
 *
 * All it knows is in `state`, a JSON object that starts empty and stays bounded.
 */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>

typedef struct {
    uint32_t vehicle_id;
    const char *vehicle, *type;
    uint64_t id; /* one that came shortly before is dropped, unless it has been retracted since */
    bool is_retracted, is_late;
    const char *line; /* all about it, in UTF-8 */
} digest_event;

void digest_take(json_t *state, const digest_event *event);

/* Appends the message that is due, if there is one. Changes nothing, since sending it may fail. */
bool digest_compose(json_t *state, int64_t repeat_us, int64_t now_us, buffer *subject,
                    buffer *text);
/* After that was sent; with the same times. */
void digest_sent(json_t *state, int64_t repeat_us, int64_t now_us);

void digest_forget(json_t *state, uint32_t vehicle);

/* A number in an object of the state; 0 where there is none. */
int64_t state_number(const json_t *object, const char *key);
void state_set_number(json_t *object, const char *key, int64_t number);
