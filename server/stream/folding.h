/* The thread that folds the write-ahead log of a history in SQLite into its file. It mostly waits
 * for the disk, which neither the pipelines nor compaction should do. */
#pragma once

#include "common/base/error.h"

typedef struct folding folding;

folding *folding_start(const char *location, error *err);
/* Takes NULL. */
void folding_stop(folding *self);
