/* What a runner hands on to be stored and published. */
#pragma once

#include "common/base/buffer.h"
#include "proto/record.pb-c.h"
#include "server/apps/app.h"

typedef enum {
    OUTPUT_EVENT,  /* the body is an Event */
    OUTPUT_RESULT, /* the same */
    OUTPUT_TOTALS, /* the sums that one slice of time added to the bucket at `start_us` */
    OUTPUT_STATE,  /* the runner's, at the start of a slice */
} output_kind;

typedef struct {
    output_kind kind;
    int64_t made_us; /* the second whose view emitted it; or the slice */
    int64_t start_us, end_us;
    int64_t lapses_us; /* of a result under way; else 0 */
    const char *type;  /* of a result: as its application lists it */
    char driver[VIEW_NAME_SIZE];
    buffer body;
    uint64_t id; /* 0 until the pipeline names it */
} app_output;

/* In order of `made_us`, but that a slice's totals follow all else of it. */
typedef ARRAY(app_output) output_list;

/* Frees them all, and the list. */
void outputs_clear(output_list *self);

/* Appends an Event with those fields, and "driver" and "under_way" where they apply. */
void output_encode(const app_result *result, buffer *body);

/* Borrows the message's text. */
vehicle_event event_of_message(const Wire__Event *message, int64_t time_us);
