/* Where a pipeline and its worker call on the data quality counts. */
#pragma once

#include "server/stream/pipeline/pipeline.h"
#include "server/stream/pipeline/reorder.h"

typedef struct vehicle_quality vehicle_quality;
typedef struct quality_desk quality_desk;

/* Takes the host's repaired samples, which came of that batch, or of none. */
void quality_take(pipeline *self, const batch *from);
void quality_take_health(pipeline *self, uint64_t epoch, int64_t time_us, const char *version);
void quality_take_event(pipeline *self, const Wire__Event *event, int64_t time_us);
/* An import is being removed. */
void quality_lose_samples(pipeline *self);

bool quality_wants_saving(const pipeline *self);
/* While saving, once history has all the samples and the revised stretches are known. */
void quality_settle(pipeline *self);
/* For the checkpoint; valid until the host's next. */
bytes quality_state(pipeline *self);
bool quality_restore(pipeline *self, bytes state);
void quality_note_hot(const pipeline *self, hot_set *hot);
void quality_free(pipeline *self);

/* The first before each commit of saved pipelines, and the second where there will be none. */
void quality_flush(pipeline_host *host);
void quality_discard(pipeline_host *host);
