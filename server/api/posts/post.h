/* Samples and events that came over HTTP, on their way into the journal; see
 * server/stream/posted.h. As request.h's helpers, those that take a request have answered where
 * they give false. */
#pragma once

#include "common/record/catalog.h"
#include "common/signal/event.h"
#include "server/api/request.h"
#include "server/journal/group.h"
#include "server/journal/receipts.h"

enum { POST_MAX_SIGNALS = 256, POST_MAX_NAME = 64 };

/* Gathers one post after another. Starts zeroed. */
typedef struct {
    ARRAY(delivery) deliveries;
    entry_list entries; /* which own their payloads */

    uint32_t vehicle; /* these are of the post that is open */
    size_t first_entry;
    sample_list samples;
    ARRAY(char *) other_names; /* of signals that the usual catalog lacks */
} post_batch;

void post_batch_free(post_batch *self);

void post_begin(post_batch *self, uint32_t vehicle);
/* NAN is an invalid sample. */
bool post_add_sample(post_batch *self, int64_t time_us, const char *signal, double value,
                     error *err);
void post_add_event(post_batch *self, const vehicle_event *event);
/* `key` may be NULL; else `content` is what a repeat must have too. */
bool post_end(post_batch *self, request *call, const char *key, bytes content);

/* Returns once all is synced, with each delivery's outcome set. */
bool post_batch_store(post_batch *self, request *call);

/* Unix seconds or milliseconds, or ISO 8601, which is UTC unless it has a zone. */
bool post_time_of_number(double number, int64_t *time_us, error *err);
bool post_time_of_text(const char *text, int64_t *time_us, error *err);
