/* What to ask a vehicle next: discovery, then PIDs, VIN, trouble codes and UDS values, each when it
 * is due. One request is open at a time. Does no I/O and reads no clock.
 */
#pragma once

#include "agent/poll/poller.h"
#include "common/base/buffer.h"

enum { QUESTION_MAX_SIZE = 7 }; /* a service and six PIDs: one frame */

typedef struct {
    uint32_t id;
    uint32_t response_id; /* 0 where it goes to all OBD-II ECUs */
    uint8_t data[QUESTION_MAX_SIZE];
    uint8_t size;
} question;

typedef struct agenda agenda;

/* Copies the settings. */
agenda *agenda_new(const poller_settings *settings);
void agenda_free(agenda *self);

/* Starts again with discovery. Only the addressing that answered last is remembered. */
void agenda_forget(agenda *self);

int64_t agenda_due_us(const agenda *self);
/* For when it is due. */
question agenda_open(agenda *self, int64_t now_us);
/* A whole answer to the open question, or its refusal. True where it shows the vehicle running. */
bool agenda_answer(agenda *self, uint32_t sender_id, bytes message);
/* Whether all who should answer it have. */
bool agenda_is_answered(const agenda *self);
/* False where nobody answered. */
bool agenda_close(agenda *self, int64_t now_us);
