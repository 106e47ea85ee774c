/* The samples and events that wait to become views, in an order that depends only on what they are.
 */
#pragma once

#include "common/base/buffer.h"
#include "server/apps/fusion.h"

/* Starts zeroed. */
typedef struct {
    ARRAY(fusion_input) inputs;
    ARRAY(vehicle_event) events; /* each owns its text, in one block that starts with its type */
} inbox;

void inbox_free(inbox *self);

/* Each drops what it has already, and is quick for what comes nearly in order. */
void inbox_add_input(inbox *self, const fusion_input *input);
void inbox_add_event(inbox *self, const vehicle_event *event);

/* How far it has been read. Starts zeroed. */
typedef struct {
    size_t inputs, events;
} inbox_place;

/* The start of the next second that holds anything, or INT64_MAX. */
int64_t inbox_next_us(const inbox *self, inbox_place place);
/* That second's samples and events. */
fusion_second inbox_read(const inbox *self, inbox_place *place);
/* Drops all before the place. */
void inbox_drop(inbox *self, inbox_place place);
/* Gives back the memory that a burst took. */
void inbox_shrink(inbox *self);

/* Saving replaces what `saved` holds. Loading adds as much as makes sense. */
void inbox_save(const inbox *self, buffer *saved);
void inbox_load(inbox *self, bytes saved);
