/* Tells each vehicle's pipeline what the setting withhold_off_duty is for it. */
#pragma once

#include "server/people/directory.h"
#include "server/stream/stream.h"

typedef struct withholding withholding;

/* Borrows them all. It also finishes a change that a crash cut off. */
withholding *withholding_open(directory *people, registry *fleet, stream *pipelines, journal *log,
                              error *err);
void withholding_close(withholding *self);

/* After the directory was reloaded, or vehicles were added. Safe from any thread. */
bool withholding_update(withholding *self, error *err);
