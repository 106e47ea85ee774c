/* Runs the learners that the stream feeds, and keeps them in history: the fleet's style groups, and
 * each vehicle's drift detector, whose alarms it journals as events. It has a thread of its own;
 * every call is safe from any thread. A crash loses the last seconds of learning.
 */
#pragma once

#include "server/apps/learning.h"
#include "server/journal/journal.h"

typedef struct learners learners;

/* Before the stream starts. */
learners *learners_start(const char *folder, journal *events, error *err);
/* After the stream has stopped, and before the journal is closed. May be NULL. */
void learners_stop(learners *self);

/* LEARNING_APP's shared object. */
learner_feed *learners_feed(learners *self);
void learners_copy_styles(learners *self, kmeans *styles);
/* Erases what was learned of the vehicle alone, and its trips that wait. */
bool learners_forget(learners *self, uint32_t vehicle, error *err);
