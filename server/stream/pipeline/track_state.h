/* A vehicle's tracks, and what repair knows of it, in its checkpoint. */
#pragma once

#include "proto/checkpoint.pb-c.h"
#include "server/stream/pipeline/tracks.h"

/* `saved` borrows from the table and from `scratch`. */
void tracks_save(const track_table *table, Saved__Vehicle *saved, arena *scratch);
/* False if it is damaged. Repair's state from another version is taken from history instead. */
bool tracks_load(track_table *table, pipeline_host *host, const Saved__Vehicle *saved);
