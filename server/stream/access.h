/* How routes get at a running stream's data. Every call is safe from any thread. */
#pragma once

#include "server/stream/pipeline/pipeline.h"
#include "server/stream/stream.h"

/* These first wait until all that is in the journal now has been processed, and fail, saying
 * how far behind that is, after a minute. */

/* As far as the vehicle and those of its thread go. */
bool stream_catch_up(stream *self, uint32_t vehicle, error *err);
bool stream_latest(stream *self, uint32_t vehicle, latest_list *latest, error *err);
/* A connection to history, in which the vehicle is saved up to now. Close it before the stream. */
history *stream_history(stream *self, uint32_t vehicle, error *err);
/* The same for all vehicles of a fleet of up to 2,000. A larger one is as its checkpoints are. */
history *stream_fleet_history(stream *self, error *err);
/* Saves every vehicle, so that nothing received so far is processed again after a crash. */
bool stream_save_all(stream *self, error *err);
/* Deletes the vehicle's samples, captures, events and state from every file and from the feed. */
bool stream_erase(stream *self, uint32_t vehicle, error *err);

const stream_settings *stream_get_settings(const stream *self);
shelf *stream_catalogs(stream *self);
feed *stream_feed(stream *self);
/* For decoding what the feed holds: history as it is, with no wait. */
history *stream_connect(stream *self, error *err);
void stream_count_expired_cursor(stream *self);
